#include "driver/analysis/accesses/stream_queue.h"

enum { PREFETCHED = 12 };

G_STATIC_ASSERT(PREFETCHED * sizeof(QueuedAccess) <= PIPELINE_SLACK);

static inline Strides *strides_of(const QueuedAccess *access)
{
    return (Strides *)(uintptr_t)(access->target & ~(uint64_t)QUEUED_FLAGS);
}

static inline __attribute__((always_inline)) void
take(Footprint *footprint, Slabs *misses, Strides *strides, uint64_t address, uint32_t flags)
{
    if (flags & QUEUED_FIRST)
        strides_restart(strides, address);
    const uint32_t slot = strides_step(strides, address);
    if (flags & QUEUED_MISSED)
        strides_add_miss(strides, slot, (flags & QUEUED_MISSED) == MISSED_BOTH, misses);
    if (!(flags & QUEUED_STRIDE_ONLY))
        footprint_mark(footprint, strides->object, address, strides->size);
}

static void take_accesses(void *context, const uint8_t *start, const uint8_t *end)
{
    StreamQueue *queue = context;
    Footprint *footprint = queue->footprint;
    for (const QueuedAccess *access = (const void *)start; access != (const void *)end; access++) {
        __builtin_prefetch(strides_of(access + PREFETCHED));
        const uint64_t target = access->target;
        if (G_LIKELY(!(target & QUEUED_FLAGS)))
            take(footprint, NULL, (Strides *)(uintptr_t)target, access->address, 0);
        else if (!(target & QUEUED_BYTES_ONLY))
            take(footprint, &queue->misses, strides_of(access), access->address,
                 target & QUEUED_FLAGS);
        else
            footprint_mark(footprint, target >> 32, access->address, (uint16_t)(target >> 16));
    }
}

StreamQueue *stream_queue_new(Footprint *footprint)
{
    StreamQueue *queue = g_new(StreamQueue, 1);
    *queue = (StreamQueue){pipeline_make("strides", take_accesses, queue), footprint};
    return queue;
}

void stream_queue_free(StreamQueue *queue)
{
    pipeline_finish(&queue->pipeline);
    slabs_clear(&queue->misses);
    g_free(queue);
}
