/* A range of the program's memory that accesses are charged to, and the taps through which single
 * loads and stores do that without looking it up. */
#pragma once

#include "reports/profile.h"

typedef enum { AREA_STACK, AREA_HEAP, AREA_ALLOCATOR, AREA_GLOBALS, AREA_OTHER, AREA_COUNT } Area;

/* An extent is never freed while recording goes on: it is closed when it stops holding. */
typedef struct {
    uint64_t start, size;
    Traffic traffic; /* whole only once it is closed */
    struct Tap *taps;
} Extent;

/* One memory operand, and the extent that it last touched. */
typedef struct Tap {
    uint64_t start, span; /* an access is within the extent if it begins in this range */
    uint64_t hits;
    uint32_t size;
    bool reads, writes;
    Extent *extent;
    struct Tap *next, **previous;
} Tap;

static inline void tap_close(Tap *tap)
{
    if (!tap->extent)
        return;
    const uint64_t loads = tap->reads * tap->hits;
    const uint64_t stores = tap->writes * tap->hits;
    traffic_add(&tap->extent->traffic,
                &(Traffic){loads, stores, loads * tap->size, stores * tap->size});
    *tap->previous = tap->next;
    if (tap->next)
        tap->next->previous = tap->previous;
    tap->extent = NULL;
    tap->span = tap->hits = 0;
}

static inline void tap_open(Tap *tap, Extent *extent)
{
    tap_close(tap);
    if (extent->size < tap->size)
        return;
    tap->start = extent->start;
    tap->span = extent->size - tap->size + 1;
    tap->extent = extent;
    tap->next = extent->taps;
    tap->previous = &extent->taps;
    if (tap->next)
        tap->next->previous = &tap->next;
    extent->taps = tap;
}

static inline void extent_close(Extent *extent)
{
    while (extent->taps)
        tap_close(extent->taps);
    extent->size = 0;
}
