#include "driver/objects/cache_model.h"

#include <inttypes.h>
#include <string.h>

/* These bound the simulator's memory, and the time that one miss takes. */
enum { MIN_LINE = 4, MAX_LINE = 4096, MAX_WAYS = 1024, MAX_LINES = 1 << 24 };

static bool is_power_of_two(uint64_t number)
{
    return __builtin_popcountll(number) == 1;
}

char *cache_geometry_fault(const CacheGeometry *geometry)
{
    const uint64_t line = geometry->line;
    if (!is_power_of_two(line) || line < MIN_LINE || line > MAX_LINE)
        return g_strdup_printf("a line must be a power of two from %d to %d bytes, such as 64",
                               MIN_LINE, MAX_LINE);
    if (geometry->ways == 0 || geometry->ways > MAX_WAYS)
        return g_strdup_printf("the ways must number from 1 to %d", MAX_WAYS);
    if (geometry->size / line > MAX_LINES)
        return g_strdup_printf("at most 2^24 lines can be simulated, which is %" PRIu64 " MiB",
                               line * MAX_LINES >> 20);
    const uint64_t set = geometry->ways * line;
    if (geometry->size % set == 0 && is_power_of_two(geometry->size / set))
        return NULL;
    const uint64_t below = set << (g_bit_storage(geometry->size / set) - 1);
    return g_strdup_printf("size / (ways * line) is the number of sets, and must be a power of "
                           "two; try a size of %" PRIu64 " or %" PRIu64,
                           below, 2 * below);
}

CacheLevel cache_level_make(const CacheGeometry *geometry)
{
    const size_t count = geometry->size / geometry->line;
    /* All ones marks an empty way, since no address has that line number. */
    return (CacheLevel){memset(g_new(uint64_t, count), 0xff, count * sizeof(uint64_t)),
                        count / geometry->ways - 1, geometry->ways,
                        (uint32_t)__builtin_ctzll(geometry->line)};
}

void cache_level_clear(CacheLevel *level)
{
    g_clear_pointer(&level->lines, g_free);
}

bool cache_misses_lines(CacheLevel level, uint64_t first, uint64_t last)
{
    bool missed = false;
    for (uint64_t line = first; line <= last; line++)
        missed |= cache_misses_line(&level, line);
    return missed;
}
