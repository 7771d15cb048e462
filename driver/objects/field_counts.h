/* The counts of each struct's fields, which all the objects of that type add to. */
#pragma once

#include "driver/record/profile_builder.h"
#include "driver/symbols/types/types.h"

/* Part of an access: `size` bytes at an offset in a data object, or those of them in a mask. */
typedef struct {
    uint64_t offset, size;
    uint64_t byte_mask; /* 0 for all */
} ByteRange;

/* Whether it has any byte from `start` up to `end`. */
bool byte_range_covers(const ByteRange *accessed, uint64_t start, uint64_t end);

typedef struct FieldCounts FieldCounts;
typedef struct StructCounts StructCounts;

FieldCounts *field_counts_new(void);
void field_counts_free(FieldCounts *field_counts);

/* The StructCounts of a type that has members. */
StructCounts *field_counts_find(FieldCounts *field_counts, const Type *type);
void struct_counts_add_instances(StructCounts *struct_counts, uint64_t count);
/* Adds `heat` to each field that is covered, in each element if the object `repeats` the type.
 * The first is at offset `start`. */
void struct_counts_count(StructCounts *struct_counts, uint64_t start, bool repeats,
                         const ByteRange *accessed, const Heat *heat);

/* Writes the layouts and their fields. */
void field_counts_write(const FieldCounts *field_counts, ProfileBuilder *builder);
