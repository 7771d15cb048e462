/* What each memory operand did to each data object. */
#pragma once

#include "driver/analysis/accesses/strides.h"
#include "driver/objects/objects.h"

/* A thread takes over the walks of one that has ended, by taking its seat. */
typedef struct {
    const Site *site;
    uint32_t operand, seat;
    Object *object;
} WalkKey;

typedef struct {
    WalkKey key;
    uint32_t thread; /* the last that had the seat */
    bool is_store;   /* an update misses as a load */
    Strides strides;
    Sighting *sighting; /* of its typed pointer, or NULL */
    bool has_given_clue;
    uint64_t uneven; /* how many of the accesses are already in the object's traffic */
} Walk;

typedef struct Walks Walks;

Walks *walks_new(void);
void walks_free(Walks *walks);

/* A new one has thread 0. */
Walk *walks_find(Walks *walks, const WalkKey *key);

/* Writes the strides, and adds the walks to their objects and instructions. */
void walks_write(const Walks *walks, ProfileBuilder *builder);
