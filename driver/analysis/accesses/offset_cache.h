/* Counting an access by offset and by field takes several lookups, but most accesses of a stream
 * repeat the offset of an earlier one. This direct-mapped cache only counts those, and passes them
 * on together later. The first is passed on at once, so no result depends on what the cache holds.
 */
#pragma once

#include "driver/analysis/accesses/block_probes.h"

enum { OFFSET_CACHE_BITS = 15 };

typedef struct {
    const Strides *stream; /* This is NULL in an empty entry. */
    uint64_t offset;
    uint64_t count;  /* So many such accesses have not been passed on. */
    uint32_t object; /* The data object's id. */
    uint16_t size;
    bool reads, writes;
} OffsetEntry;

/* An access's offset, and the entry that has the same if the access is a repeat. */
typedef struct {
    OffsetEntry *entry;
    uint64_t offset;
} OffsetLookup;

/* An OffsetCache starts as all zeros. */
typedef struct {
    OffsetEntry entries[1 << OFFSET_CACHE_BITS];
} OffsetCache;

static inline OffsetEntry *offset_cache_find(OffsetCache *cache, const Strides *stream,
                                             uint64_t offset)
{
    const uint64_t key = ((uintptr_t)stream << 16) + offset;
    return &cache->entries[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - OFFSET_CACHE_BITS)];
}

/* Counts an unmasked access in the stream that the probe looked up last. */
void offset_cache_count(OffsetCache *cache, Objects *objects, Probe *probe, uint32_t thread,
                        uint64_t address, uint64_t offset, Missed missed);
/* Does the same without the cache, for an access that is unlikely to be repeated. */
void offset_cache_bypass(Objects *objects, Probe *probe, uint32_t thread, uint64_t address,
                         uint64_t offset, Missed missed);
/* Passes on all that the cache has counted, and empties it. */
void offset_cache_flush(OffsetCache *cache, Objects *objects);
