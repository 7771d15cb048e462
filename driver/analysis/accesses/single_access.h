/* The state of the loops over accesses, and their slow path, which takes any access. */
#pragma once

#include "driver/analysis/accesses/access_streams.h"
#include "driver/analysis/accesses/cache_simulation.h"
#include "driver/analysis/accesses/offset_cache.h"
#include "driver/analysis/accesses/stream_queue.h"

enum { BATCH_MAX_ACCESSES = BATCH_MAX_RUNS * BLOCK_MAX_VALUES, LISTED_AHEAD = 4 };

/* One execution of a probe. */
typedef struct {
    Probe *probe;
    const uint64_t *address;
} ListedAccess;

typedef struct {
    const RecorderOptions *options;
    bool has_fields;
    AddressMap *address_map;
    Objects *objects;
    AccessStreams *streams;
    OffsetCache *offset_cache; /* This is NULL without --fields. */
    StreamQueue *queue;
    BlockShapes shapes;
    GArray *pieces; /* The pieces of the access in hand, which lie in different data objects. */
    GArray *bytes;  /* The QueuedAccesses with QUEUED_BYTES_ONLY that wait to be queued. */

    /* The rest belongs to the runs that are being taken. */
    const EventContext *context;
    uint32_t user; /* This is the thread, or THREADS_NONE if it is known to run alone. */
    Core *core;
    CacheSimulation simulation;
    ListedAccess listed[BATCH_MAX_ACCESSES + LISTED_AHEAD];
    uint16_t run_of[BATCH_MAX_ACCESSES + LISTED_AHEAD]; /* The index of each one's run. */
    OffsetLookup lookups[BATCH_MAX_ACCESSES];
    uint32_t misses[BATCH_MAX_ACCESSES]; /* These are indices in `listed`. */
} AccessLoop;

/* Makes a data object's stream the probe's last. Returns QUEUED_FIRST if this is the thread's first
 * access in it, and otherwise 0. */
uint32_t single_access_retarget(AccessLoop *loop, Probe *probe, const Run *run, DataObject *object);

/* Takes any access that has been through the caches, even one that is masked or spans several data
 * objects. Returns its QueuedAccess.target, and adds its bytes to `loop->bytes`. */
uint64_t single_access_take(AccessLoop *loop, Probe *probe, const Run *run, const Access *access,
                            Missed missed);

static inline const Site *probe_site(const Probe *probe, const Run *run)
{
    return run->block->sites[probe->position];
}
