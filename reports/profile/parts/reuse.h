/* The part of a profile that --reuse records. An access's reuse distance is the number of other
 * cache lines that its thread has touched since it last touched the access's own. The access misses
 * in a fully associative LRU cache exactly if that has no more lines than the distance. */
#pragma once

#include "reports/profile/schema/schema.h"

/* The accesses whose distances lie from `distance` to `longest`. Every power of two begins a row's
 * range, and no two ranges overlap. */
typedef struct {
    uint64_t distance, longest, count;
} ProfileReuseRange;

typedef struct {
    uint64_t line_size;
    GArray *ranges; /* Each is a ProfileReuseRange, the shortest distances first. */
} ProfileReuse;

/* No access counts twice here. The sizes are those of the caches in which it misses and hits. */
typedef struct {
    uint64_t from_4k_to_32k, from_32k_to_1m, past_1m;
    uint64_t first_touches; /* These have no distance, and miss in every cache. */
} ReuseCounters;

extern const ProfilePart reuse_part;

/* Counts the accesses whose distance is at least `lines`, which must begin a range or lie outside
 * all. */
uint64_t reuse_count_from(const ProfileReuse *reuse, uint64_t lines);
