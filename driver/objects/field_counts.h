/* Counts the accesses to each field of each struct type. All data objects of a type add to the same
 * counts. */
#pragma once

#include "driver/record/profile_builder.h"
#include "driver/symbols/types/types.h"

/* Part of an access: `size` bytes at an offset in a data object. */
typedef struct {
    uint64_t offset, size;
    uint64_t byte_mask; /* A bit for each byte that was accessed, or 0 if all were. */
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
/* Adds `heat` to each field that the access covers. The struct lies at offset `start` in its data
 * object, and `repeats` says that an array of them begins there. */
void struct_counts_count(StructCounts *struct_counts, uint64_t start, bool repeats,
                         const ByteRange *accessed, const Heat *heat);

/* Writes the layouts and their fields. */
void field_counts_write(const FieldCounts *field_counts, ProfileBuilder *builder);
