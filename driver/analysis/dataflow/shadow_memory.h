/* Shadow memory, which keeps a ShadowValue for each byte that the program has written. A page
 * starts with one ShadowValue for each eight bytes, and gets finer when a narrower store comes. It
 * has values only for those of its lines that have been written. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The length of a chain is measured in instructions, and optionally in cycles too. */
enum { BY_COUNT, BY_LATENCY, MEASURES };

/* What is known of one value. It is all zeros for a value that came from outside the region. */
typedef struct {
    /* The node at the end of its longest chain, in each measure. */
    uint32_t nodes[MEASURES];
    uint32_t source; /* The value's source, as source_graph.h defines it. */
} ShadowValue;

enum { SHADOW_PAGE = 4096, SHADOW_LINE = 64, SHADOW_RECENT = 1024 };

typedef struct {
    uint32_t grain_bits, line_count;
    /* A bit for each line of `values` that was written since shadow_forget_changes(). */
    uint64_t changed;
    ShadowValue *values; /* The lines' values, in the order in which they were first written. */
    /* For each line of the page, its position in `values` plus one, or 0 until it is written. */
    uint8_t positions[SHADOW_PAGE / SHADOW_LINE];
} ShadowPage;

typedef struct {
    GHashTable *pages; /* This maps a page's number to its ShadowPage. */
    GPtrArray *changed;
    uint64_t value_count;
    ShadowPage blank;
    struct {
        uint64_t number;
        ShadowPage *page;
    } recent[SHADOW_RECENT];
} Shadow;

Shadow *shadow_new(void);
void shadow_free(Shadow *shadow);

ShadowPage *shadow_look_up(Shadow *shadow, uint64_t number);

static inline ShadowPage *shadow_page(Shadow *shadow, uint64_t address)
{
    const uint64_t number = address / SHADOW_PAGE;
    const __auto_type recent = &shadow->recent[number % SHADOW_RECENT];
    return G_LIKELY(recent->number == number) ? recent->page : shadow_look_up(shadow, number);
}

/* Returns the value at an address in the page, or NULL if its line has never been written. */
static inline ShadowValue *shadow_value(const ShadowPage *page, uint64_t address)
{
    const size_t position = page->positions[address % SHADOW_PAGE / SHADOW_LINE];
    if (position == 0)
        return NULL;
    return &page->values[((position - 1) * SHADOW_LINE + address % SHADOW_LINE) >>
                         page->grain_bits];
}

/* Does the same as shadow_write(), without its short cut. */
void shadow_write_range(Shadow *shadow, uint64_t address, uint64_t size, ShadowValue value);

/* Most stores replace whole values within a line that is already marked as changed. */
static inline void shadow_write(Shadow *shadow, uint64_t address, uint64_t size, ShadowValue value)
{
    const ShadowPage *page = shadow_page(shadow, address);
    const uint32_t position = page->positions[address % SHADOW_PAGE / SHADOW_LINE];
    if (G_UNLIKELY(!position || !(page->changed >> (position - 1) & 1) ||
                   (address | size) % (1U << page->grain_bits) ||
                   size > SHADOW_LINE - address % SHADOW_LINE)) {
        shadow_write_range(shadow, address, size, value);
        return;
    }
    ShadowValue *values = shadow_value(page, address);
    for (size_t i = 0, count = size >> page->grain_bits; i < count; i++)
        values[i] = value;
}

typedef void ValueVisitor(ShadowValue *values, size_t count, void *context);
/* Visits `all` values, or else at least those that were written since shadow_forget_changes(). */
void shadow_visit(Shadow *shadow, bool all, ValueVisitor *visit, void *context);
void shadow_forget_changes(Shadow *shadow);
