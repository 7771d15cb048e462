/* The accesses to one data object, by offset and by field.
 *
 * The last hint to a type may come long after the first access, so accesses are kept by their exact
 * offsets for as long as there are not too many, and only then given to fields. */
#pragma once

#include "driver/objects/field_counts.h"
#include "driver/objects/typing.h"

/* What all usages share. */
typedef struct {
    FieldCounts *field_counts;
    uint64_t waiting; /* offsets that are being kept */
} SharedUsage;

/* It starts as all zeros. */
typedef struct {
    GArray *hints; /* TypeHint */
    GPtrArray *observations;
    Sizes sizes;
    bool has_good_hint; /* one for more than bytes */
    bool is_decided;
    InferredType inferred;
    StructCounts *struct_counts; /* if that names a struct */
    StructCounts *header_struct_counts;
    GHashTable *waiting; /* ByteRange, and its Heat */
    GArray *ranges;      /* Heat, for each 2^range_bits bytes */
    uint32_t range_bits;
} ObjectUsage;

void usage_clear(ObjectUsage *usage);

void usage_add_hint(ObjectUsage *usage, const TypeHint *hint);
/* A new PointerObservation, which the usage owns and the caller keeps up. */
PointerObservation *usage_observe(ObjectUsage *usage, const PointerUse *use);
void usage_count(SharedUsage *shared_usage, ObjectUsage *usage, const ByteRange *accessed,
                 const Heat *heat);

/* Whether fields were counted for a type that later accesses or blocks went against. */
bool usage_is_outdated(const ObjectUsage *usage);

/* Decides on the type, and describes it in the object's row. If there are `shared_usage`, also
 * writes the counts that belong to no StructCounts; `is_whole` is false for the later pieces of a
 * split variable.
 */
void usage_write(SharedUsage *shared_usage, ObjectUsage *usage, Profile *profile, uint32_t object,
                 bool is_whole);
