/* The part of a profile that --cache records: the misses in the simulated caches. */
#pragma once

#include "reports/profile/schema/schema.h"

typedef struct {
    uint64_t size, ways, line;
} CacheGeometry;

typedef struct {
    CacheGeometry i1, d1, ll;
} ProfileCaches;

/* The misses that some code caused. A read-modify-write misses as a load. */
typedef struct {
    uint64_t i1, d1, ll;
    /* These are included in the three above. */
    uint64_t d1_stores, ll_stores, ll_fetches;
} CacheCounters;

/* The misses that the accesses to some data caused. */
typedef struct {
    uint64_t d1, ll;
} DataMisses;

extern const ProfilePart cache_part;
/* Other parts have these keys in their rows, if the profile has PART_CACHE. */
extern const Schema data_misses_schema;

static inline void data_misses_add(DataMisses *sum, const DataMisses *part)
{
    sum->d1 += part->d1;
    sum->ll += part->ll;
}
