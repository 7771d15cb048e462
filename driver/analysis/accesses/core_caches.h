/* The simulated caches. Each thread runs on a simulated core with its own first-level caches for
 * instructions (I1) and data (D1), and all cores share the last level (LL). */
#pragma once

#include "driver/analysis/accesses/block_probes.h"

/* One thread's core. If caches are not simulated, `i1` and `d1` have no lines and `ll` is NULL. */
typedef struct {
    CacheLevel i1, d1;
    CacheLevel *ll;
    uint32_t core_id; /* A small number that no other live thread has. */
    /* Two InstrumentedBlock pointers for each basic block id. The second is used when an allocator
     * runs the basic block. */
    GArray *instrumented_blocks;
} Core;

typedef struct Cores Cores;

/* `caches` is NULL if they are not to be simulated. */
Cores *cores_new(const ProfileCaches *caches);
void cores_free(Cores *cores);

void cores_event(Cores *cores, const Event *event);
Core *cores_find(Cores *cores, uint32_t thread);

/* Simulates the fetch of one instruction, and adds any misses to the site's counts and to `sum`. */
void cores_fetch(Cores *cores, Core *core, const Site *site, Counters *sum);

/* Writes the caches' geometry, and each instruction's fetch misses. */
void cores_write(const Cores *cores, ProfileBuilder *builder);
