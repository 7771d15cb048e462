/* The types of a Binary's variables, from DWARF, with typedefs and qualifiers resolved.
 *
 * Types belong to their Binary. Each compilation unit may have its own Type for one type of the
 * source, so compare them with type_same(). */
#pragma once

#include "driver/symbols/binary.h"

typedef enum {
    KIND_SCALAR,  /* This covers numbers, enumerations, and all else that has no fields. */
    KIND_POINTER, /* References count as pointers. */
    KIND_ARRAY,   /* Several dimensions make an array of arrays. */
    KIND_STRUCT,  /* Classes count as structs. */
    KIND_UNION,   /* Rust's enums count as unions, whose members need not start at 0. */
} TypeKind;

typedef struct Type Type;

typedef struct Member {
    const char *name; /* The name is NULL for a base class, and for an anonymous struct or union. */
    const Type *type;
    /* This is spelt as in the source, with typedefs: "size_t", "node_t *". */
    const char *type_name;
    uint64_t offset, size; /* The member lies in these bytes. A flexible array has size 0. */
    uint32_t alignment;
    uint8_t bit_offset; /* This counts within the byte at `offset`. */
    uint16_t bit_size;  /* This is 0 unless the member is a bit-field. */
    bool is_base;
    /* The compiler added the member, as it does a pointer to a virtual table. */
    bool is_artificial;
    /* The member is a virtual base. It lies here only in a complete object, and not where the class
     * is itself a base. */
    bool is_virtual;
    const Type *variant; /* In a Rust enum, this is the struct of the field's variant. */
    /* If several variants have a field in these bytes, the member stands for all, and these are the
     * fields. */
    const struct Member *alternatives;
    uint32_t alternative_count;
} Member;

/* One variant of a Rust enum. */
typedef struct {
    const Type *type;
    uint64_t tag;
    bool is_default; /* It has every tag that no other variant has. */
} Variant;

typedef struct {
    const Type *type; /* The type is NULL if it is defined nowhere. */
    bool is_primary;  /* It shares the virtual table pointer of a class that derives from it. */
} VirtualBase;

struct Type {
    TypeKind kind;
    /* Examples are "struct node", "class geo::Shape<float>", "double", "char[16]" and "struct node
     * *". A struct without a tag has the name of its typedef, or else "struct (anonymous at
     * file.c:12)". */
    const char *name;
    uint64_t size; /* The size is 0 for an array of unknown length. */
    uint32_t alignment;
    const char *file; /* A struct or union is declared in this file, which is NULL if unknown. */
    uint32_t line;
    /* A flexible type is an array of unknown or zero length, a struct whose last member is
     * flexible, or a union with a flexible member. */
    bool is_flexible;
    bool is_floating;    /* The type is a real or complex floating-point number. */
    bool is_empty;       /* The type is a struct or union whose members, if any, are all empty. */
    const Type *element; /* Only an array has an element type. */
    /* The members are sorted by offset. Static members and empty bases are left out. */
    const Member *members;
    uint32_t member_count;
    /* The type is the system's, a standard library's or the compiler's, so the user cannot change
     * it. */
    bool is_library;
    /* The compiler chooses the members' order, as Rust's does by default. */
    bool has_free_order;
    const VirtualBase *virtual_bases; /* These are the direct and the indirect ones. */
    uint32_t virtual_base_count;
    const Variant
        *variants; /* Only a Rust enum in which some member has alternatives lists these. */
    uint32_t variant_count;
};

bool type_same(const Type *a, const Type *b);

static inline bool type_has_members(const Type *type)
{
    return type->kind == KIND_STRUCT || type->kind == KIND_UNION;
}

/* Returns an array's element type, through all its dimensions. Any other type is returned as it
 * is. */
static inline const Type *type_innermost(const Type *type)
{
    while (type->kind == KIND_ARRAY)
        type = type->element;
    return type;
}
