/* What is known of the value in each byte of memory that has been written. A page has one
 * ShadowValue for each eight bytes, or for fewer once a narrower store has come. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { BY_COUNT, BY_LATENCY, MEASURES };

/* All zeros for one that came from outside. */
typedef struct {
    uint32_t nodes[MEASURES];
    uint32_t source; /* see roles.h */
} ShadowValue;

enum { SHADOW_PAGE = 4096, SHADOW_RECENT = 1024 };

typedef struct {
    uint32_t grain_bits;
    uint64_t changed;    /* a bit for each 64th of it that has been written lately */
    ShadowValue *values; /* NULL until the page is written */
} ShadowPage;

typedef struct {
    GHashTable *pages; /* number → ShadowPage */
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
/* Visits them all, or at least those that have been written since shadow_forget_changes(). */
void shadow_visit(Shadow *shadow, bool all, ValueVisitor *visit, void *context);
void shadow_forget_changes(Shadow *shadow);
