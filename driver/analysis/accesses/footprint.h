/* Records which bytes of each data object were accessed, in a bitmap for each page. */
#pragma once

#include "driver/util/slabs.h"
#include "reports/profile/profile.h"

enum { FOOTPRINT_PAGE_BYTES = 4096, FOOTPRINT_WORD_BYTES = 64, FOOTPRINT_RECENT = 1 << 14 };

/* An entry in the cache of recent pages. It repeats the key, so that checking it need not read the
 * page. */
typedef struct {
    uint64_t number;
    uint32_t object;
    uint64_t *words; /* The page's bitmap. */
} RecentPage;

typedef struct {
    GHashTable *pages;
    Slabs slabs;
    RecentPage recent[FOOTPRINT_RECENT];
} Footprint;

Footprint *footprint_new(void);
void footprint_free(Footprint *footprint);

static inline RecentPage *footprint_recent(Footprint *footprint, uint32_t object, uint64_t number)
{
    return &footprint->recent[(number + (uint64_t)object * 1237) % FOOTPRINT_RECENT];
}

/* The slow path of footprint_mark(). */
void footprint_mark_any(Footprint *footprint, uint32_t object, uint64_t address, uint64_t size);

static inline void footprint_mark(Footprint *footprint, uint32_t object, uint64_t address,
                                  uint64_t size)
{
    const uint64_t number = address / FOOTPRINT_PAGE_BYTES;
    const uint64_t bit = address % FOOTPRINT_WORD_BYTES;
    const RecentPage *recent = footprint_recent(footprint, object, number);
    if (G_LIKELY(recent->number == number && recent->object == object &&
                 size - 1 < FOOTPRINT_WORD_BYTES - bit))
        recent->words[address % FOOTPRINT_PAGE_BYTES / FOOTPRINT_WORD_BYTES] |=
            UINT64_MAX >> (FOOTPRINT_WORD_BYTES - size) << bit;
    else
        footprint_mark_any(footprint, object, address, size);
}

/* Writes the bytes and cache lines that each data object touched, and the working set of all. */
void footprint_write(const Footprint *footprint, Profile *profile, uint64_t line_size);
