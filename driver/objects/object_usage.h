/* Counts the accesses to one data object, by offset and by field.
 *
 * The last hint to the object's type may come long after its first access. So the accesses wait, by
 * exact offset, until the run ends or there are too many offsets. Only then is the type decided,
 * and are the accesses counted by field. */
#pragma once

#include "driver/objects/field_counts.h"
#include "driver/objects/type_choice.h"

/* The state that the usages of all data objects share. */
typedef struct {
    FieldCounts *field_counts;
    uint64_t waiting; /* The number of offsets that are waiting for a type, in all data objects. */
} SharedUsage;

/* An ObjectUsage starts as all zeros. */
typedef struct {
    GArray *hints; /* The TypeHints so far, or NULL. */
    GPtrArray *observations;
    ObjectSizes sizes;
    bool has_good_hint; /* Some hint names a type that is larger than a byte. */
    bool is_decided;
    InferredType inferred;
    StructCounts *struct_counts; /* The counts of the inferred type, if that is a struct. */
    StructCounts *header_struct_counts;
    GHashTable *waiting; /* The accesses that wait for a type, summed by ByteRange. */
    GArray *ranges;      /* The Heat of each 2^range_bits bytes of the data object. */
    uint32_t range_bits;
} ObjectUsage;

void usage_clear(ObjectUsage *usage);

void usage_add_hint(ObjectUsage *usage, const TypeHint *hint);
/* Returns a new PointerObservation, which the usage owns and the caller adds accesses to. */
PointerObservation *usage_observe(ObjectUsage *usage, const PointerUse *use);
void usage_count(SharedUsage *shared_usage, ObjectUsage *usage, const ByteRange *accessed,
                 const Heat *heat);

/* Returns whether fields were counted for a type that later accesses or heap blocks contradict. */
bool usage_is_outdated(const ObjectUsage *usage);

/* Decides on the type, and describes it in the data object's row. `shared_usage` is NULL if fields
 * are not counted; otherwise the counts that belong to no struct are written too. `is_whole` is
 * false for the later pieces of a split variable. */
void usage_write(SharedUsage *shared_usage, ObjectUsage *usage, Profile *profile, uint32_t object,
                 bool is_whole);
