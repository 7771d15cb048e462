/* Counts the accesses to one data object, by offset and by field.
 *
 * The last hint to the object's type may come long after its first access. So the accesses wait, by
 * exact offset, until the run ends or there are too many offsets. Only then is the type decided,
 * and are the accesses counted by field. That happens for each group of blocks by itself. */
#pragma once

#include "driver/objects/block_groups.h"
#include "driver/objects/field_counts.h"

/* The state that the usages of all data objects share. */
typedef struct {
    FieldCounts *field_counts;
    uint64_t waiting; /* The number of offsets that are waiting for a type, in all data objects. */
    bool are_stacks_shared; /* Some thread has accessed another's stack. */
} SharedUsage;

/* An ObjectUsage starts as all zeros. */
typedef struct {
    BlockGroups groups;
    GArray *counts; /* The counts of each group, or NULL. */
} ObjectUsage;

void usage_clear(ObjectUsage *usage);

/* Counts accesses to a block that is in `group`. */
void usage_count(SharedUsage *shared_usage, ObjectUsage *usage, uint32_t group,
                 const ByteRange *accessed, const Heat *heat);

typedef struct {
    uint32_t thread;
    uint64_t address;
    bool writes, misses;
} AccessOrigin;

/* Takes what layout advice needs to know of an access, besides its count. It must be given each
 * miss in order, but may be spared the accesses that repeat an earlier one's thread and offset. */
void usage_note(ObjectUsage *usage, uint32_t group, uint64_t offset, const AccessOrigin *origin);

/* Returns the name of a type for which fields were counted, but which later accesses or heap blocks
 * contradict. Returns NULL if there is none. */
const char *usage_outdated_type(const ObjectUsage *usage);

/* Decides on the type, and describes it in the data object's row. `shared_usage` is NULL if fields
 * are not counted; otherwise the counts that belong to no struct are written too. `is_whole` is
 * false for the later pieces of a split variable. */
void usage_write(SharedUsage *shared_usage, ObjectUsage *usage, Profile *profile, uint32_t object,
                 bool is_whole);
