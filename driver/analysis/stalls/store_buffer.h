/* A processor gives a load the bytes of a store that has not reached the cache yet, but only if
 * that one store has them all. Otherwise the load waits until the store is in the cache. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A store is taken to be in the cache after so many further stores, or instructions. */
enum { BUFFERED_STORES = 8, BUFFERED_INSTRUCTIONS = 32 };

typedef struct {
    uint64_t start, end;
    uint64_t leaves_at; /* It is in the cache from this instruction on. */
} BufferedStore;

/* All zeros is an empty buffer. */
typedef struct {
    BufferedStore ring[BUFFERED_STORES];
    uint32_t count;
} StoreBuffer;

/* `time` counts the thread's instructions. */
static inline void store_buffer_add(StoreBuffer *buffer, uint64_t address, uint32_t size,
                                    uint64_t time)
{
    buffer->ring[buffer->count++ % BUFFERED_STORES] =
        (BufferedStore){address, address + size, time + BUFFERED_INSTRUCTIONS + 1};
}

/* Returns whether a load has to wait. The store that it waits for is then in the cache, and so are
 * all earlier ones. */
static inline bool store_buffer_blocks(StoreBuffer *buffer, uint64_t address, uint32_t size,
                                       uint64_t time)
{
    for (uint32_t age = 1; age <= BUFFERED_STORES; age++) {
        BufferedStore *store = &buffer->ring[(buffer->count - age) % BUFFERED_STORES];
        if (store->leaves_at <= time)
            return false;
        if (store->start >= address + size || store->end <= address)
            continue;
        if (store->start <= address && store->end >= address + size)
            return false;
        store->leaves_at = 0;
        return true;
    }
    return false;
}
