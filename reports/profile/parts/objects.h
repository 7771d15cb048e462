/* The part of a profile that describes data objects, the strides through them and the working set.
 *
 * Each process has its own memory, so a merge sums touched bytes and lines too. */
#pragma once

#include "reports/profile/parts/cache.h"
#include "reports/profile/parts/common.h"

/* How much some bytes were used. */
typedef struct {
    uint64_t loads, stores;
    DataMisses misses;
} Heat;

/* The accesses that began in `size` bytes of a data object, or of any of its blocks. */
typedef struct {
    uint64_t offset, size;
    Heat heat;
} ProfileRange;

/* A data object: the heap blocks that one place in the code made for one purpose, a variable, or
 * the rest of an area. An access counts for each that it overlaps, and its misses for the one that
 * decides its area. */
typedef struct {
    const char *area; /* as in ProfileArea */
    const char *name; /* of the variable, or of the pointer that holds the blocks; NULL if none */
    /* Where the blocks were asked for, or the variable declared. `module` is PROFILE_NONE for the
     * rest of an area, though each module has its own rest of "globals". */
    ProfileFrame frame;
    uint32_t site;         /* of heap blocks */
    uint64_t blocks, size; /* how many were accessed (1 for a variable), and the largest */
    const char *type;      /* NULL if unknown */
    const char *typed_by;  /* "declared", "received by nodes at list.c:12", "--type" */
    Traffic traffic;
    DataMisses misses;
    uint64_t touched_bytes, touched_lines; /* distinct addresses */
    GArray
        *ranges; /* ProfileRange, with PART_FIELDS: ascending, equal in size, none cold; or NULL */
} ProfileObject;

/* The accesses of one memory operand to one object that came a fixed distance after the last. */
typedef struct {
    uint32_t instruction, object;
    const char *kind; /* "load", "store", or "update" for one that is both and counts once */
    bool regular;     /* if not, the row sums all the rest: first accesses and rare strides */
    int64_t stride;
    uint64_t count;
    DataMisses misses;
} ProfileStride;

typedef struct {
    uint64_t bytes, lines, line_size; /* distinct addresses of data */
} ProfileWorkingSet;

typedef struct {
    ProfileWorkingSet working_set;
    GArray *rows;    /* ProfileObject */
    GArray *strides; /* ProfileStride, by instruction, object and kind; the irregular last */
} ProfileObjects;

extern const ProfilePart objects_part;
extern const Schema heat_schema;

static inline uint64_t heat_accesses(const Heat *heat)
{
    return heat->loads + heat->stores;
}

static inline void heat_add(Heat *sum, const Heat *part)
{
    sum->loads += part->loads;
    sum->stores += part->stores;
    data_misses_add(&sum->misses, &part->misses);
}
