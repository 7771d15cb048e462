/* The part of a profile that --fields records: the layouts of structs, and the accesses to each
 * field. */
#pragma once

#include "reports/profile/parts/objects.h"

/* What a declaration of a struct lists, and so what can be reordered. */
typedef struct {
    const char *name; /* "(base)" for a base class, "(anonymous)" for a nameless struct or union */
    const char *type;
    uint64_t offset, size; /* the bytes that it lies in */
    uint32_t alignment, bit_offset, bit_size;
    bool fixed;    /* a base class or the compiler's own: it stays in front */
    bool flexible; /* it stays last, and its size is 0 or that of its declaration */
} ProfileMember;

/* A struct, class or union that a data object is, or is an array of. */
typedef struct {
    const char *name;
    bool is_union;
    uint64_t size;
    uint32_t alignment, file, line;
    uint64_t instances; /* in all the blocks and variables that were accessed */
    GArray *members;    /* ProfileMember, by offset */
} ProfileLayout;

/* An innermost field, summed over all objects of its type; cold ones have rows too. Or some bytes
 * of one object that has no type. An access counts for each field that it covers. */
typedef struct {
    const char *type;  /* "struct node"; "(no type)" */
    const char *field; /* "next", "pos.x", "points[].x", "Base::id", "(no field)"; "+16" */
    const char *field_type;
    uint32_t layout;       /* PROFILE_NONE with no type */
    uint32_t member;       /* of the layout, or PROFILE_NONE; a loaded one may be out of range */
    uint32_t object;       /* only with no type */
    uint64_t offset, size; /* in an array of structs, those in the first */
    uint32_t bit_offset, bit_size;
    Heat heat;
} ProfileField;

typedef struct {
    GArray *layouts; /* ProfileLayout */
    GArray *rows;    /* ProfileField: those of a layout or object together, by offset */
} ProfileFields;

extern const ProfilePart fields_part;
