/* Shadow memory, which keeps a ShadowValue for each byte that the program has written. A page
 * starts with one ShadowValue for each eight bytes, and gets finer when a narrower store comes. */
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
    uint32_t source; /* The value's source, as operation_roles.h defines it. */
} ShadowValue;

enum { SHADOW_PAGE = 4096, SHADOW_RECENT = 1024 };

typedef struct {
    uint32_t grain_bits;
    /* A bit for each 64th of the page that was written since shadow_forget_changes(). */
    uint64_t changed;
    ShadowValue *values; /* This is NULL until the page is written. */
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

void shadow_write(Shadow *shadow, uint64_t address, uint64_t size, ShadowValue value);

typedef void ValueVisitor(ShadowValue *values, size_t count, void *context);
/* Visits `all` values, or else at least those that were written since shadow_forget_changes(). */
void shadow_visit(Shadow *shadow, bool all, ValueVisitor *visit, void *context);
void shadow_forget_changes(Shadow *shadow);
