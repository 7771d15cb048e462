/* The types of a Binary's variables, from DWARF, with typedefs and qualifiers seen through.
 *
 * All of this belongs to the Binary. Each compilation unit may have its own Type for one type of
 * the source, so compare them with type_same(). */
#pragma once

#include "driver/symbols/binary.h"

typedef enum {
    KIND_SCALAR,  /* numbers, enumerations, and all else that has no fields */
    KIND_POINTER, /* references too */
    KIND_ARRAY,   /* several dimensions make an array of arrays */
    KIND_STRUCT,  /* classes too */
    KIND_UNION,
} TypeKind;

typedef struct Type Type;

typedef struct {
    const char *name; /* NULL for a base class, and for an anonymous struct or union */
    const Type *type;
    const char *type_name; /* as the source spells it, typedefs kept: "size_t", "node_t *" */
    uint64_t offset, size; /* the bytes that it lies in; a flexible array has size 0 */
    uint32_t alignment;
    uint8_t bit_offset; /* within the byte at `offset` */
    uint16_t bit_size;  /* 0 unless it is a bit-field */
    bool is_base;
    bool is_artificial; /* the compiler's own, such as the pointer to a virtual table */
} Member;

struct Type {
    TypeKind kind;
    /* "struct node", "class geo::Shape<float>", "double", "char[16]", "struct node *". A struct
     * without a tag has the name of its typedef, or else "struct (anonymous at file.c:12)". */
    const char *name;
    uint64_t size; /* 0 for an array of unknown length */
    uint32_t alignment;
    const char *file; /* where a struct or union is declared; NULL if unknown */
    uint32_t line;
    /* It is an array of unknown or zero length, a struct whose last member is flexible, or a union
     * with such a member. */
    bool is_flexible;
    bool is_empty;       /* a struct or union whose members, if it has any, are all empty */
    const Type *element; /* of an array */
    /* By offset. Static members, empty bases and virtual bases, whose place DWARF does not fix, are
     * left out. */
    const Member *members;
    uint32_t member_count;
};

bool type_same(const Type *a, const Type *b);

static inline bool type_has_members(const Type *type)
{
    return type->kind == KIND_STRUCT || type->kind == KIND_UNION;
}

/* What an array holds, through all its dimensions; any other type itself. */
static inline const Type *type_innermost(const Type *type)
{
    while (type->kind == KIND_ARRAY)
        type = type->element;
    return type;
}
