#include "driver/record/memory/extent.h"

const char *const area_names[AREA_COUNT] = {"stack", "heap", "allocator", "globals", "other"};

G_STATIC_ASSERT(sizeof(InlineCacheEntry) == 64);

void inline_cache_flush(InlineCacheEntry *entry)
{
    if (!entry->extent)
        return;
    const Traffic one = traffic_unpack(entry->traffic);
    const uint64_t hits = entry->hits;
    traffic_add(&entry->extent->traffic,
                &(Traffic){one.loads * hits, one.stores * hits, one.bytes_read * hits,
                           one.bytes_written * hits});
    *entry->previous = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    entry->extent = NULL;
    entry->streak = 0;
    entry->hits = entry->span = 0;
}

/* A span has 32 bits, so the entry of a larger extent covers the part around `address`. */
void inline_cache_fill(InlineCacheEntry *entry, Extent *extent, uint64_t address)
{
    inline_cache_flush(entry);
    const uint64_t lowest = extent->start + entry->below;
    const uint64_t skipped = address - lowest - MIN(address - lowest, INT32_MAX);
    entry->start = lowest + skipped;
    entry->span = (uint32_t)MIN(extent->size - entry->size + 1 - skipped, UINT32_MAX);
    entry->extent = extent;
    entry->next = extent->entries;
    entry->previous = &extent->entries;
    if (entry->next)
        entry->next->previous = &entry->next;
    extent->entries = entry;
}
