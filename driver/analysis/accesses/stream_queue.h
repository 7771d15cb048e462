/* Nothing during a run depends on strides or footprints. So the accesses are queued, and a second
 * thread counts those from them, in order. A short run never starts that thread. */
#pragma once

#include "driver/analysis/accesses/footprint.h"
#include "driver/analysis/accesses/strides.h"
#include "driver/objects/cache_model.h"
#include "driver/record/frame_log.h"

/* These are added to the address of a Strides, beside a Missed. */
enum {
    QUEUED_MISSED = 3,
    QUEUED_FIRST = 4,       /* It is a thread's first in the stream, so it has no stride. */
    QUEUED_STRIDE_ONLY = 8, /* The access's bytes are queued separately. */
    QUEUED_BYTES_ONLY = 16, /* In place of a Strides, there are a data object's id and a size. */
    QUEUED_FLAGS = STRIDES_ALIGNMENT - 1,
};

enum { BATCH_MAX_ACCESSES = BATCH_MAX_RUNS * BLOCK_MAX_VALUES };

typedef struct {
    uint64_t address, target;
} QueuedAccess;

typedef struct {
    /* A hot loop may write from `next` up to `end` itself. */
    QueuedAccess *next, *end;
    struct StreamWorker *worker;
} StreamQueue;

/* The queue's thread owns the footprint and all Strides until stream_queue_finish(). */
StreamQueue stream_queue_make(Footprint *footprint);
/* Returns when everything has been counted. Nothing can be queued after that. */
void stream_queue_finish(StreamQueue *queue);
/* This frees the misses that the Strides point to. */
void stream_queue_clear(StreamQueue *queue);

/* Hands over what has been queued, which makes room for BATCH_MAX_ACCESSES more. */
void stream_queue_send(StreamQueue *queue);

static inline void stream_queue_reserve(StreamQueue *queue, size_t count)
{
    if (G_UNLIKELY((size_t)(queue->end - queue->next) < count))
        stream_queue_send(queue);
}

static inline void stream_queue_add(StreamQueue *queue, QueuedAccess access)
{
    stream_queue_reserve(queue, 1);
    *queue->next++ = access;
}

static inline QueuedAccess queued_bytes(uint32_t object, uint64_t address, uint16_t size)
{
    return (QueuedAccess){address,
                          (uint64_t)object << 32 | (uint32_t)size << 16 | QUEUED_BYTES_ONLY};
}
