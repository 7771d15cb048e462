#include "driver/analysis/accesses/stream_queue.h"

enum { BUFFERS = 6, PREFETCHED = 12 };

typedef struct {
    const QueuedAccess *end;
    QueuedAccess accesses[BATCH_MAX_ACCESSES + PREFETCHED];
} Buffer;

typedef struct StreamWorker {
    GThreadPool *pool; /* It has one thread, so the buffers are taken in order. */
    GAsyncQueue *spare;
    Buffer *filling;
    Footprint *footprint;
    Slabs misses;
} StreamWorker;

static inline Strides *strides_of(const QueuedAccess *access)
{
    return (Strides *)(uintptr_t)(access->target & ~(uint64_t)QUEUED_FLAGS);
}

static inline __attribute__((always_inline)) void take(StreamWorker *worker, Strides *strides,
                                                       uint64_t address, uint32_t flags)
{
    if (flags & QUEUED_FIRST)
        strides_restart(strides, address);
    const uint32_t slot = strides_step(strides, address);
    if (flags & QUEUED_MISSED)
        strides_add_miss(strides, slot, (flags & QUEUED_MISSED) == MISSED_BOTH, &worker->misses);
    if (!(flags & QUEUED_STRIDE_ONLY))
        footprint_mark(worker->footprint, strides->object, address, strides->size);
}

static void take_buffer(void *data, void *context)
{
    StreamWorker *worker = context;
    const Buffer *buffer = data;
    for (const QueuedAccess *access = buffer->accesses, *end = buffer->end; access < end;
         access++) {
        __builtin_prefetch(strides_of(access + PREFETCHED));
        const uint64_t target = access->target;
        if (G_LIKELY(!(target & QUEUED_FLAGS)))
            take(worker, (Strides *)(uintptr_t)target, access->address, 0);
        else if (!(target & QUEUED_BYTES_ONLY))
            take(worker, strides_of(access), access->address, target & QUEUED_FLAGS);
        else
            footprint_mark(worker->footprint, target >> 32, access->address,
                           (uint16_t)(target >> 16));
    }
    g_async_queue_push(worker->spare, data);
}

static void begin_buffer(StreamQueue *queue)
{
    Buffer *buffer = queue->worker->filling = g_async_queue_pop(queue->worker->spare);
    queue->next = buffer->accesses;
    queue->end = buffer->accesses + BATCH_MAX_ACCESSES;
}

StreamQueue stream_queue_make(Footprint *footprint)
{
    StreamWorker *worker = g_new(StreamWorker, 1);
    *worker = (StreamWorker){.spare = g_async_queue_new_full(g_free), .footprint = footprint};
    for (int i = 0; i < BUFFERS; i++)
        g_async_queue_push(worker->spare, g_new0(Buffer, 1));
    StreamQueue queue = {.worker = worker};
    begin_buffer(&queue);
    return queue;
}

void stream_queue_send(StreamQueue *queue)
{
    StreamWorker *worker = queue->worker;
    if (!worker->pool)
        worker->pool = g_thread_pool_new(take_buffer, worker, 1, TRUE, NULL);
    worker->filling->end = queue->next;
    g_thread_pool_push(worker->pool, worker->filling, NULL);
    begin_buffer(queue);
}

void stream_queue_finish(StreamQueue *queue)
{
    StreamWorker *worker = queue->worker;
    if (worker->pool)
        g_thread_pool_free(g_steal_pointer(&worker->pool), FALSE, TRUE);
    if (!worker->filling)
        return;
    worker->filling->end = queue->next;
    take_buffer(g_steal_pointer(&worker->filling), worker);
}

void stream_queue_clear(StreamQueue *queue)
{
    stream_queue_finish(queue);
    g_async_queue_unref(queue->worker->spare);
    slabs_clear(&queue->worker->misses);
    g_free(queue->worker);
}
