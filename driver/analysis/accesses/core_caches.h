/* The simulated caches. Each thread runs on a simulated core with its own first-level caches for
 * instructions (I1) and data (D1), and all cores share the last level (LL). */
#pragma once

#include "driver/analysis/accesses/block_probes.h"

/* One thread's core. If caches are not simulated, `i1` and `d1` have no lines and `ll` is NULL. */
typedef struct {
    CacheLevel i1, d1;
    CacheLevel *ll;
    uint32_t id; /* A small number that no other live thread has. */
    ProbeSet probes;
} Core;

typedef struct Cores Cores;

/* `caches` is NULL if they are not to be simulated. */
Cores *cores_new(const ProfileCaches *caches, const BlockShapes *shapes);
void cores_free(Cores *cores);

void cores_event(Cores *cores, const Event *event);
Core *cores_find(Cores *cores, uint32_t thread);
