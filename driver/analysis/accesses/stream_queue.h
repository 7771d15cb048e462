/* Nothing during a run depends on strides or footprints. So the accesses are queued, and another
 * thread counts those from them, in order. */
#pragma once

#include "driver/analysis/accesses/footprint.h"
#include "driver/analysis/accesses/strides.h"
#include "driver/objects/cache_model.h"
#include "driver/util/pipeline.h"

/* These are added to the address of a Strides, beside a Missed. */
enum {
    QUEUED_MISSED = 3,
    QUEUED_FIRST = 4,       /* It is a thread's first in the stream, so it has no stride. */
    QUEUED_STRIDE_ONLY = 8, /* The access's bytes are queued separately. */
    QUEUED_BYTES_ONLY = 16, /* In place of a Strides, there are a data object's id and a size. */
    QUEUED_FLAGS = STRIDES_ALIGNMENT - 1,
};

typedef struct {
    uint64_t address, target;
} QueuedAccess;

/* Its thread owns the footprint and all Strides until pipeline_finish(). */
typedef struct {
    Pipeline pipeline; /* It takes QueuedAccesses. */
    Footprint *footprint;
    Slabs misses;
} StreamQueue;

StreamQueue *stream_queue_new(Footprint *footprint);
/* This frees the misses that the Strides point to. */
void stream_queue_free(StreamQueue *queue);

static inline void stream_queue_add(StreamQueue *queue, QueuedAccess access)
{
    *(QueuedAccess *)pipeline_add(&queue->pipeline, sizeof access) = access;
}

static inline QueuedAccess queued_bytes(uint32_t object, uint64_t address, uint16_t size)
{
    return (QueuedAccess){address,
                          (uint64_t)object << 32 | (uint32_t)size << 16 | QUEUED_BYTES_ONLY};
}
