#include "driver/analysis/accesses/stream_queue.h"

enum { PREFETCHED = 12 };

G_STATIC_ASSERT(PREFETCHED * sizeof(QueuedAccess) <= PIPELINE_SLACK);

static inline Strides *strides_of(const QueuedAccess *access)
{
    return (Strides *)(uintptr_t)(access->target & ~(uint64_t)QUEUED_FLAGS);
}

/* Returns the access's slot. */
static inline __attribute__((always_inline)) uint32_t
take(Footprint *footprint, Slabs *misses, Strides *strides, uint64_t address, uint32_t flags)
{
    if (flags & QUEUED_FIRST)
        strides_restart(strides, address);
    const uint32_t slot = strides_step(strides, address);
    if (flags & QUEUED_MISSED)
        strides_add_miss(strides, slot, (flags & QUEUED_MISSED) == MISSED_BOTH, misses);
    if (flags & QUEUED_STRIDE_ONLY)
        strides->repeats = NULL;
    else
        footprint_mark(footprint, strides->object, address, strides->size);
    return slot;
}

/* Half of a real program's accesses repeat their stream's last address. While Strides.repeats is
 * set, that last access was of the whole operand, so its bytes are in the footprint already. */
static inline void take_plain(Footprint *footprint, Strides *strides, uint64_t address)
{
    if (address != strides->last) {
        take(footprint, NULL, strides, address, 0);
    } else if (G_LIKELY(strides->repeats)) {
        ++*strides->repeats;
    } else {
        const uint32_t slot = take(footprint, NULL, strides, address, 0);
        strides->repeats = slot == STRIDES_IRREGULAR ? NULL : &strides->slots[slot].count;
    }
}

static void take_accesses(void *context, const uint8_t *start, const uint8_t *end)
{
    StreamQueue *queue = context;
    Footprint *footprint = queue->footprint;
    for (const QueuedAccess *access = (const void *)start; access != (const void *)end; access++) {
        __builtin_prefetch(strides_of(access + PREFETCHED));
        const uint64_t target = access->target;
        if (G_LIKELY(!(target & QUEUED_FLAGS)))
            take_plain(footprint, (Strides *)(uintptr_t)target, access->address);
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
