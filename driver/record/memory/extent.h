/* An extent is a range of the program's memory that accesses are charged to, such as a heap block,
 * a stack or a variable. An inline cache entry remembers the extent that some operands last
 * touched, so that most accesses are charged without a lookup. */
#pragma once

#include "reports/profile/profile.h"

typedef enum { AREA_STACK, AREA_HEAP, AREA_ALLOCATOR, AREA_GLOBALS, AREA_OTHER, AREA_COUNT } Area;

extern const char *const area_names[AREA_COUNT];

/* An extent is never freed during a recording, because caches may still point to it. When its range
 * stops being valid it is closed instead, which sets its size to 0. */
typedef struct {
    uint64_t start, size;
    Traffic traffic; /* This lacks the hits of its cache entries until the extent is closed. */
    struct InlineCacheEntry *entries; /* The list of the cache entries that remember it. */
    Area area;
    /* The remaining members belong to the analysis of single accesses. */
    struct DataObject *object; /* Its data object, or NULL until it is first accessed. */
    DataMisses misses;
    uint64_t marked_from, marked_to; /* All of this range is in that object's footprint already. */
} Extent;

/* Memory operands of one basic block that are a fixed distance apart, and the extent that they last
 * touched. */
typedef struct InlineCacheEntry {
    /* All the operands are within the extent if the first one's address is in this range. */
    uint64_t start, span;
    uint64_t hits;
    uint16_t value;  /* The index of the first operand's address among a run's values. */
    uint16_t below;  /* The distance from that address down to the lowest operand. */
    uint32_t size;   /* The distance from the lowest operand to the end of the highest. */
    Traffic traffic; /* The traffic of one hit. */
    Extent *extent;
    const Extent *last_missed;  /* The extent of the last access that was outside `extent`. */
    uint64_t last_missed_count; /* How many accesses before that one had the same extent. */
    struct InlineCacheEntry *next, **previous;
} InlineCacheEntry;

/* Adds the entry's hits to its extent, and empties the entry. */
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

/* Flushes the entry, and makes it remember `extent` if its operands fit in that. */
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
