/* An extent is a range of the program's memory that accesses are charged to, such as a heap block,
 * a stack or a variable. An inline cache entry remembers the extent that some operands keep
 * touching, so that most accesses are charged without a lookup. */
#pragma once

#include "reports/profile/profile.h"

typedef enum { AREA_STACK, AREA_HEAP, AREA_ALLOCATOR, AREA_GLOBALS, AREA_OTHER, AREA_COUNT } Area;

extern const char *const area_names[AREA_COUNT];

/* A Traffic in four fields of 16 bits, so that adding one takes one instruction. Each field is at
 * most SMALL_TRAFFIC_MAX, so the sum of two cannot overflow. */
typedef uint64_t SmallTraffic;
enum { SMALL_TRAFFIC_MAX = 0x7fff };

/* An extent is never freed during a recording, because caches may still point to it. When its range
 * stops being valid it is closed instead, which sets its size to 0. */
typedef struct {
    uint64_t start, size;
    SmallTraffic pending; /* This is added to `traffic` when it is full, or the extent is closed. */
    /* Its data object, or NULL until the analysis of single accesses has seen it accessed. */
    struct DataObject *object;
    struct InlineCacheEntry *entries; /* The list of the cache entries that remember it. */
    Traffic traffic; /* This lacks `pending` and the entries' hits until the extent is closed. */
    DataMisses misses;
    Area area;
    uint32_t group; /* A heap block is in this group of its data object. */
} Extent;

/* Memory operands of one basic block that are a fixed distance apart, and the extent that they are
 * expected in. It fills one cache line, and what a hit needs comes first. */
typedef struct InlineCacheEntry {
    /* All the operands are within the extent if the first one's address is in this range. */
    uint64_t start;
    uint64_t hits;
    uint32_t span;
    uint16_t size;  /* The distance from the lowest operand to the end of the highest. */
    uint8_t value;  /* The index of the first operand's address among a run's values. */
    bool has_next;  /* The basic block has another entry, just after this one. */
    uint16_t below; /* The distance from the first operand's address down to the lowest. */
    /* The last `streak` + 1 misses were in one extent, and these are the low bits of its address.
     */
    uint16_t streak;
    uint32_t last_missed;
    /* The traffic of one hit. If it is 0, the operands are always charged one by one. */
    SmallTraffic traffic;
    Extent *extent;
    struct InlineCacheEntry *next, **previous;
} InlineCacheEntry;

static inline Traffic traffic_of(bool reads, bool writes, uint64_t accesses, uint64_t bytes)
{
    return (Traffic){reads * accesses, writes * accesses, reads * bytes, writes * bytes};
}

/* Returns 0 if the traffic is too large. */
static inline SmallTraffic traffic_pack(const Traffic *traffic)
{
    if (MAX(traffic->bytes_read, traffic->bytes_written) > SMALL_TRAFFIC_MAX)
        return 0;
    return traffic->loads | traffic->stores << 16 | traffic->bytes_read << 32 |
           traffic->bytes_written << 48;
}

static inline Traffic traffic_unpack(SmallTraffic traffic)
{
    return (Traffic){(uint16_t)traffic, (uint16_t)(traffic >> 16), (uint16_t)(traffic >> 32),
                     traffic >> 48};
}

static inline void extent_flush(Extent *extent)
{
    const Traffic pending = traffic_unpack(extent->pending);
    traffic_add(&extent->traffic, &pending);
    extent->pending = 0;
}

static inline void extent_charge(Extent *extent, SmallTraffic traffic)
{
    /* An access has at least one byte, so the fields of the bytes fill up first. */
    if (G_UNLIKELY((extent->pending += traffic) & UINT64_C(0x8000800000000000)))
        extent_flush(extent);
}

static inline bool extent_is_accessed(const Extent *extent)
{
    return extent->pending || extent->entries || traffic_accesses(&extent->traffic) > 0;
}

/* Returns whether all of `size` bytes, at least one, are in the extent. This has no branch. */
static inline bool extent_holds(const Extent *extent, uint64_t address, uint64_t size)
{
    const uint64_t offset = address - extent->start;
    return MAX(offset, offset + size - 1) < extent->size;
}

/* Adds the entry's hits to its extent, and empties the entry. */
void inline_cache_flush(InlineCacheEntry *entry);
/* Flushes the entry, and makes it remember an extent that holds its operands when the first is at
 * `address`. */
void inline_cache_fill(InlineCacheEntry *entry, Extent *extent, uint64_t address);

/* Charges operands that missed their entry to the extent that holds them. Returns whether the entry
 * should now be filled. Filling costs more than charging, and is wasted on operands that go from
 * one heap block to the next, so it waits until one extent has been missed several times in a row.
 */
static inline bool inline_cache_miss(InlineCacheEntry *entry, Extent *extent)
{
    enum { MISSES_BEFORE_FILLING = 4 };
    extent_charge(extent, entry->traffic);
    const uint32_t bits = (uint32_t)(uintptr_t)extent;
    entry->streak = (uint16_t)((entry->streak + 1) & -(entry->last_missed == bits));
    entry->last_missed = bits;
    return entry->streak == MISSES_BEFORE_FILLING && entry->extent != extent;
}

static inline void extent_close(Extent *extent)
{
    while (extent->entries)
        inline_cache_flush(extent->entries);
    extent_flush(extent);
    extent->size = 0;
}
