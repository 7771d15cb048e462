/* The part of a profile that describes data objects, the strides through them and the working set.
 *
 * Each process has its own memory, so a merge sums touched bytes and lines too. */
#pragma once

#include "reports/profile/parts/cache.h"
#include "reports/profile/parts/common.h"
#include "reports/profile/parts/reuse.h"
#include "reports/profile/parts/sharing.h"
#include "reports/profile/parts/tlb.h"

/* The counters of other parts that data objects and fields have, as instructions do. */
typedef struct {
    TlbCounters tlb;
    SharingCounters sharing;
    ReuseCounters reuse;
} DataCounters;

/* The accesses to some bytes, and the misses that they caused. */
typedef struct {
    uint64_t loads, stores;
    DataMisses misses;
    DataCounters counters;
} Heat;

/* The accesses that began in `size` bytes of a data object, or of any of its blocks. */
typedef struct {
    uint64_t offset, size;
    Heat heat;
} ProfileRange;

/* A data object is a variable, the heap blocks that one place in the code allocated for one
 * purpose, or the rest of an area. An access counts for each object that it overlaps, but its
 * misses count only for the object that decides its area. */
typedef struct {
    const char *area; /* This is the name of a ProfileArea. */
    /* This names the variable, or the pointer that holds the heap blocks. It may be NULL. */
    const char *name;
    /* The blocks were allocated here, or the variable was declared here. `module` is PROFILE_NONE
     * for the rest of an area, except that each module has its own rest of "globals". */
    ProfileFrame frame;
    uint32_t site; /* Only heap blocks have a site. */
    /* `blocks` counts the accessed blocks, and is 1 for a variable. `size` is that of the
     * largest. */
    uint64_t blocks, size;
    const char *type; /* The type is NULL if it is unknown. */
    /* This is the evidence for the type: "declared", "--type", "received by nodes at list.c:12" or
     * the like. */
    const char *typed_by;
    Traffic traffic;
    DataMisses misses;
    uint64_t touched_bytes, touched_lines; /* These count distinct bytes and cache lines. */
    /* With PART_FIELDS, each accessed range has a ProfileRange. They ascend, and are equal in size.
     * The array may be NULL. */
    GArray *ranges;
    DataCounters counters;
} ProfileObject;

/* The accesses of one memory operand to one object that lay `stride` bytes after the previous
 * access. */
typedef struct {
    uint32_t instruction, object;
    /* The kind is "load", "store" or "update". An update is both, and counts once. */
    const char *kind;
    /* A row that is not regular sums all other accesses: first ones, and those with rare
     * strides. */
    bool regular;
    int64_t stride;
    uint64_t count;
    DataMisses misses;
} ProfileStride;

typedef struct {
    uint64_t bytes, lines, line_size; /* These count the distinct bytes and cache lines of data. */
} ProfileWorkingSet;

typedef struct {
    ProfileWorkingSet working_set;
    GArray *rows; /* ProfileObject */
    /* Each is a ProfileStride, ordered by instruction, object and kind, with the irregular row
     * last. */
    GArray *strides;
} ProfileObjects;

extern const ProfilePart objects_part;
extern const Schema heat_schema;

static inline uint64_t heat_accesses(const Heat *heat)
{
    return heat->loads + heat->stores;
}

/* DataCounters hold nothing but uint64_t, so they are added as an array of those. */
static inline void data_counters_add(DataCounters *sum, const DataCounters *part)
{
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)part)[i];
}

static inline void heat_add(Heat *sum, const Heat *part)
{
    sum->loads += part->loads;
    sum->stores += part->stores;
    data_misses_add(&sum->misses, &part->misses);
    data_counters_add(&sum->counters, &part->counters);
}
