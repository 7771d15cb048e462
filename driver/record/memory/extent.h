/* A range of the program's memory that accesses are charged to, and the cache entries through which
 * single loads and stores do that without looking it up. */
#pragma once

#include "reports/profile/profile.h"

typedef enum { AREA_STACK, AREA_HEAP, AREA_ALLOCATOR, AREA_GLOBALS, AREA_OTHER, AREA_COUNT } Area;

extern const char *const area_names[AREA_COUNT];

/* An extent is never freed while recording goes on: it is closed when it stops holding. */
typedef struct {
    uint64_t start, size;
    Traffic traffic; /* whole only once it is closed */
    struct InlineCacheEntry *entries;
    /* For the analysis of single accesses. */
    struct Object *object; /* NULL until it is first touched */
    DataMisses misses;
    uint64_t marked_from, marked_to; /* these addresses are all in that object's footprint */
} Extent;

/* Memory operands of one block that move together, and the extent that they last touched. */
typedef struct InlineCacheEntry {
    uint64_t start, span; /* they are within the extent if the first begins in this range */
    uint64_t hits;
    uint16_t value;  /* which of a run's is the address of the first */
    uint16_t below;  /* from there down to the lowest */
    uint32_t size;   /* from the lowest to the end of the highest */
    Traffic traffic; /* of one hit */
    Extent *extent;
    struct InlineCacheEntry *next, **previous;
} InlineCacheEntry;

static inline void inline_cache_flush(InlineCacheEntry *entry)
{
    if (!entry->extent)
        return;
    const Traffic *one = &entry->traffic;
    const uint64_t hits = entry->hits;
    traffic_add(&entry->extent->traffic,
                &(Traffic){one->loads * hits, one->stores * hits, one->bytes_read * hits,
                           one->bytes_written * hits});
    *entry->previous = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    entry->extent = NULL;
    entry->span = entry->hits = 0;
}

static inline void inline_cache_fill(InlineCacheEntry *entry, Extent *extent)
{
    inline_cache_flush(entry);
    if (extent->size < entry->size)
        return;
    entry->start = extent->start + entry->below;
    entry->span = extent->size - entry->size + 1;
    entry->extent = extent;
    entry->next = extent->entries;
    entry->previous = &extent->entries;
    if (entry->next)
        entry->next->previous = &entry->next;
    extent->entries = entry;
}

static inline void extent_close(Extent *extent)
{
    while (extent->entries)
        inline_cache_flush(extent->entries);
    extent->size = 0;
}
