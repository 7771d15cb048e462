/* The simulated caches. Each thread has an I1 and a D1 of its own, and all share the last level. */
#pragma once

#include "driver/analysis/accesses/instrumented_block.h"

/* Without a simulation its caches have no lines. */
typedef struct {
    CacheLevel i1, d1;
    CacheLevel *ll;
    uint32_t core_id;            /* small, and no other live thread's */
    GArray *instrumented_blocks; /* InstrumentedBlock *: two for each block id, the second for when
                                    an allocator runs it */
} Core;

typedef struct Cores Cores;

/* `caches` is NULL for no simulation. */
Cores *cores_new(const ProfileCaches *caches);
void cores_free(Cores *cores);

void cores_event(Cores *cores, const Event *event);
Core *cores_find(Cores *cores, uint32_t thread);

/* Adds its misses to `sum` too. */
void cores_fetch(Cores *cores, Core *core, const Site *site, Counters *sum);

/* Writes the geometry and the misses of fetches. */
void cores_write(const Cores *cores, ProfileBuilder *builder);
