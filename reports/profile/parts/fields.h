/* The part of a profile that --fields records: the layouts of structs, and the accesses to each
 * field. */
#pragma once

#include "reports/profile/parts/objects.h"

/* A member is what a struct's declaration lists, and so what can be reordered. */
typedef struct {
    /* A base class is named "(base)", and a nameless struct or union "(anonymous)". */
    const char *name;
    const char *type;
    uint64_t offset, size; /* These give the bytes that the member lies in. */
    uint32_t alignment, bit_offset, bit_size;
    bool fixed;      /* A base class, or a member that the compiler added, must stay in front. */
    bool flexible;   /* A flexible array must stay last. Its size is 0, or the declared one. */
    bool is_virtual; /* A virtual base comes after all other members. */
} ProfileMember;

/* A struct, class or union that a data object is, or is an array of. */
typedef struct {
    const char *name;
    bool is_union;
    uint64_t size;
    uint32_t alignment, file, line;
    /* This counts the instances in all the heap blocks and variables that were accessed. */
    uint64_t instances;
    GArray *members; /* Each is a ProfileMember, in order of offset. */
    /* An access counts here once for each instance in which it covers a field. */
    Heat heat;
    uint64_t header_size; /* These first bytes were also used as another struct. */
    bool is_library;      /* The type is the system's, a standard library's or the compiler's. */
    bool has_free_order;  /* The compiler chooses the members' order. */
    bool is_shared;       /* Several threads access the type, and it is written. */
    bool has_own_blocks;  /* Instances have a heap block each, and so no index in an array. */
} ProfileLayout;

/* The accesses to an innermost field, summed over all objects of its type. Fields that were never
 * accessed have rows too. For an object that has no type, a row is a range of its bytes instead. An
 * access counts for each field that it covers. */
typedef struct {
    const char *type; /* Examples are "struct node" and "(no type)". */
    /* Examples are "next", "pos.x", "points[].x", "Base::id", "(no field)" and, with no type,
     * "+16". */
    const char *field;
    const char *field_type;
    uint32_t layout; /* The layout is PROFILE_NONE if there is no type. */
    /* This indexes the layout's members, or is PROFILE_NONE. In a loaded profile it may be out of
     * range. */
    uint32_t member;
    uint32_t object; /* The object is set only if there is no type. */
    /* For a field inside an array of structs, these are for the first element. */
    uint64_t offset, size;
    uint32_t bit_offset, bit_size;
    Heat heat;
    Heat repeated; /* This part of `heat` has already counted for the same member of the layout. */
    bool in_union; /* Other members of a union have its bytes too, and count the same accesses. */
    bool is_payload; /* The field is a user's struct in a library's, and has a layout of its own. */
    bool in_variant; /* The field belongs to a variant of a Rust enum. */
    /* Accesses that may be to this field were counted as "(no field)", so `heat` is a lower bound.
     */
    bool is_incomplete;
} ProfileField;

/* How one data object holds a struct, and how it missed in D1. Only --cache records these. */
typedef struct {
    uint32_t layout, object;
    uint64_t instances, d1_misses;
    /* A visit is a series of misses in one instance, close in time and each in another cache line.
     * An ordered visit comes soon after one to a neighbour in memory. */
    uint64_t visits, ordered_visits;
    uint64_t page_offset; /* The address of a first instance, modulo 4,096. */
    uint64_t lead;        /* So many bytes before each instance are hot, as a node's links are. */
    uint64_t extra;       /* The other bytes in each heap block or array element. */
    bool is_separate;     /* Each instance has a heap block of its own. */
} ProfilePlacement;

typedef struct {
    GArray *layouts; /* ProfileLayout */
    /* Each is a ProfileField. Those of one layout or object are adjacent, in order of offset. */
    GArray *rows;
    GArray *placements; /* ProfilePlacement */
} ProfileFields;

extern const ProfilePart fields_part;
