/* Counts the accesses to each field of each struct type. All data objects of a type add to the same
 * counts. A user's struct inside a library's, such as the element in a node of std::list, is a
 * payload, and is counted as a type of its own. */
#pragma once

#include "driver/record/profile_builder.h"
#include "driver/symbols/types/types.h"

/* Part of an access: `size` bytes at an offset in a data object. */
typedef struct {
    uint64_t offset, size;
    uint64_t byte_mask; /* A bit for each byte that was accessed, or 0 if all were. */
    /* If this is set, the access has been counted already, and the enum at `enum_offset` has been
     * found to have this variant. Counting it again moves it from a member to its alternative. */
    const Type *variant;
    uint64_t enum_offset;
} ByteRange;

/* Returns whether any accessed byte lies from `start` up to `end`. */
bool byte_range_covers(const ByteRange *accessed, uint64_t start, uint64_t end);

typedef struct FieldCounts FieldCounts;
typedef struct StructCounts StructCounts;

FieldCounts *field_counts_new(void);
void field_counts_free(FieldCounts *field_counts);

/* Returns the counts of a type, which must have members, and makes them if they are new. */
StructCounts *field_counts_find(FieldCounts *field_counts, const Type *type);
void struct_counts_add_instances(StructCounts *struct_counts, uint64_t count);
/* Notes that instances have a heap block each. */
void struct_counts_mark_own_blocks(StructCounts *struct_counts);
/* Records who accessed a data object of the type. `user` is as from thread_spans_user(). */
void struct_counts_add_user(StructCounts *struct_counts, int64_t user, bool writes);
/* Records that the struct's first bytes were also used as another struct. */
void struct_counts_add_header(StructCounts *struct_counts, uint64_t size);
/* Adds `heat` to each field that the access covers. The struct lies at offset `start` in its data
 * object, and `repeats` says that an array of them begins there. */
void struct_counts_count(StructCounts *struct_counts, uint64_t start, bool repeats,
                         const ByteRange *accessed, const Heat *heat);

/* Records that the bytes from `start` up to `end` were accessed in an instance where they may hold
 * something else. The counts of the fields there are then incomplete. */
void struct_counts_mark_incomplete(StructCounts *struct_counts, uint64_t start, uint64_t end);

/* The user's struct in a type: the type itself, or its only payload. */
typedef struct {
    StructCounts *counts; /* This is NULL if there is none. */
    uint64_t offset, size;
    uint64_t copies; /* If there are several, they fill the type. */
    uint64_t lead;   /* This is as in ProfilePlacement. */
} Element;

Element struct_counts_element(StructCounts *struct_counts);
/* The placement's `layout` need not be set. */
void struct_counts_add_placement(StructCounts *struct_counts, const ProfilePlacement *placement);

/* Returns whether `outer` is a library's type that has `payload` inside it. */
bool field_counts_has_payload(const Type *outer, const Type *payload);

/* Writes the layouts and their fields. */
void field_counts_write(const FieldCounts *field_counts, ProfileBuilder *builder);
