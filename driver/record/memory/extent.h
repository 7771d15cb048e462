/* A range of the program's memory that accesses are charged to, and the taps through which single
 * loads and stores do that without looking it up. */
#pragma once

#include "reports/profile/profile.h"

typedef enum { AREA_STACK, AREA_HEAP, AREA_ALLOCATOR, AREA_GLOBALS, AREA_OTHER, AREA_COUNT } Area;

extern const char *const area_names[AREA_COUNT];

/* An extent is never freed while recording goes on: it is closed when it stops holding. */
typedef struct {
    uint64_t start, size;
    Traffic traffic; /* whole only once it is closed */
    struct Tap *taps;
    /* For the analysis of single accesses. */
    struct Object *object; /* NULL until it is first touched */
    DataMisses misses;
    uint64_t marked_from, marked_to; /* these addresses are all in that object's footprint */
} Extent;

/* Memory operands of one block that move together, and the extent that they last touched. */
typedef struct Tap {
    uint64_t start, span; /* they are within the extent if the first begins in this range */
    uint64_t hits;
    uint16_t value;  /* which of a run's is the address of the first */
    uint16_t below;  /* from there down to the lowest */
    uint32_t size;   /* from the lowest to the end of the highest */
    Traffic traffic; /* of one hit */
    Extent *extent;
    struct Tap *next, **previous;
} Tap;

static inline void tap_close(Tap *tap)
{
    if (!tap->extent)
        return;
    const Traffic *one = &tap->traffic;
    const uint64_t hits = tap->hits;
    traffic_add(&tap->extent->traffic,
                &(Traffic){one->loads * hits, one->stores * hits, one->bytes_read * hits,
                           one->bytes_written * hits});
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
    tap->start = extent->start + tap->below;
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
