/* Simulates a cache as Cachegrind does: with virtual addresses, true LRU, and stores that allocate
 * as loads do. There is no prefetching, no write-back traffic and no timing.
 *
 * An access counts once however many lines it spans: it touches them all, and misses if any of them
 * does. A first-level miss passes the whole access on to the last level. */
#pragma once

#include "reports/profile/profile.h"

typedef struct {
    uint64_t *lines; /* The line numbers that each set holds, the most recently used first. */
    uint64_t set_mask;
    uint64_t ways;
    uint32_t line_bits;
} CacheLevel;

/* The levels in which an access missed. */
typedef enum { MISSED_NONE, MISSED_FIRST, MISSED_BOTH } Missed;

/* Returns what is wrong with a geometry and what would do instead, or NULL. The caller frees it. */
char *cache_geometry_fault(const CacheGeometry *geometry);

/* Returns an empty cache. The geometry must have passed cache_geometry_fault(). */
CacheLevel cache_level_make(const CacheGeometry *geometry);
void cache_level_clear(CacheLevel *level);

static inline uint64_t *cache_set(const CacheLevel *level, uint64_t line)
{
    return &level->lines[(line & level->set_mask) * level->ways];
}

/* One step of an LRU update: puts `*newer` into `way`, and leaves the line that was there in
 * `*newer`. Returns whether that was `line`. */
static inline __attribute__((always_inline)) bool cache_pass_down(uint64_t *way, uint64_t *newer,
                                                                  uint64_t line)
{
    const uint64_t held = *way;
    *way = *newer;
    *newer = held;
    return held == line;
}

static inline __attribute__((always_inline)) bool cache_misses_line(CacheLevel *level,
                                                                    uint64_t line)
{
    enum { UNROLLED = 8 };
    uint64_t *way = cache_set(level, line);
    uint64_t newer = *way;
    if (G_LIKELY(newer == line))
        return false;
    *way++ = line;
    uint64_t left = level->ways - 1;
    /* The first eight ways are unrolled, so that the usual caches need no loop counter. */
    if (G_LIKELY(left >= UNROLLED - 1)) {
        left -= UNROLLED - 1;
#pragma GCC unroll 8
        for (int i = 1; i < UNROLLED; i++)
            if (cache_pass_down(way++, &newer, line))
                return false;
    }
    while (left-- > 0)
        if (cache_pass_down(way++, &newer, line))
            return false;
    return true;
}

bool cache_misses_lines(CacheLevel level, uint64_t first, uint64_t last);

static inline __attribute__((always_inline)) bool cache_misses(CacheLevel *level, uint64_t address,
                                                               uint32_t size)
{
    const uint64_t line = address >> level->line_bits;
    const uint64_t last = (address + size - 1) >> level->line_bits;
    return G_LIKELY(line == last) ? cache_misses_line(level, line)
                                  : cache_misses_lines(*level, line, last);
}

static inline DataMisses missed_counts(Missed missed)
{
    return (DataMisses){missed != MISSED_NONE, missed == MISSED_BOTH};
}
