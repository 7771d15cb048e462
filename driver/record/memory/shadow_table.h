/* A shadow table that finds the extent of an address with a shift and a load.
 *
 * It is direct-mapped, and each entry is only a hint that is checked against the extent's bounds.
 * A closed extent has none, so nothing ever has to be removed. Its size is fixed, and the parts
 * that a program never needs are never touched. */
#pragma once

#include "driver/record/memory/extent.h"

enum {
    SHADOW_PAGE_BITS = 12,
    SHADOW_PAGES = 1 << 16,
    SHADOW_GRANULE_BITS = 4, /* Allocators align heap blocks to this many bits. */
    SHADOW_GRANULES = 1 << 21,
};

typedef struct {
    Extent *pages[SHADOW_PAGES]; /* An extent that covers a whole page is only entered here. */
    Extent *granules[SHADOW_GRANULES];
} ShadowTable;

static inline size_t shadow_page(uint64_t address)
{
    return (address >> SHADOW_PAGE_BITS) % SHADOW_PAGES;
}

static inline size_t shadow_granule(uint64_t address)
{
    return (address >> SHADOW_GRANULE_BITS) % SHADOW_GRANULES;
}

/* Returns the extent that is likeliest to hold an address, or NULL. This has no branch. */
static inline Extent *shadow_table_guess(const ShadowTable *table, uint64_t address)
{
    static const Extent none;
    Extent *const found[] = {table->granules[shadow_granule(address)],
                             table->pages[shadow_page(address)]};
    const Extent *const pages[] = {&none, found[1]};
    return found[extent_holds(pages[found[1] != NULL], address, 1)];
}

/* Returns the extent that holds all of an access, or NULL if the table does not know it. */
static inline Extent *shadow_table_find(const ShadowTable *table, uint64_t address, uint64_t size)
{
    Extent *extent = shadow_table_guess(table, address);
    return extent && extent_holds(extent, address, size) ? extent : NULL;
}

/* The extent has to own all the addresses within its bounds, `address` among them. */
static inline void shadow_table_enter(ShadowTable *table, Extent *extent, uint64_t address)
{
    const uint64_t page = address >> SHADOW_PAGE_BITS << SHADOW_PAGE_BITS;
    if (extent_holds(extent, page, 1 << SHADOW_PAGE_BITS))
        table->pages[shadow_page(address)] = extent;
    else
        table->granules[shadow_granule(address)] = extent;
}

/* Enters the first bytes of a new heap block, which are likely to be accessed soon. */
static inline void shadow_table_enter_start(ShadowTable *table, Extent *extent)
{
    enum { ENTERED_BYTES = 256 };
    for (uint64_t at = 0; at < MIN(extent->size, ENTERED_BYTES); at += 1 << SHADOW_GRANULE_BITS)
        table->granules[shadow_granule(extent->start + at)] = extent;
}
