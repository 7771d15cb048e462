#include "driver/objects/miss_sample.h"

#include <string.h>

/* A visit is over once OPEN_VISITS others have begun. After a gap in the sample, the first WARM_UP
 * misses only show which visits are open. */
enum { STRETCH = 64, MAX_STRETCHES = 64, OPEN_VISITS = 8, WARM_UP = 16 };

typedef struct {
    uint64_t address, offset;
} Miss;

typedef struct {
    uint64_t address; /* The struct's address, or 0. */
    uint64_t lines;   /* A bit for each cache line that has missed, modulo 64. */
} OpenVisit;

void miss_sample_clear(MissSample *sample)
{
    g_clear_pointer(&sample->misses, g_array_unref);
}

static void thin_out(MissSample *sample)
{
    Miss *misses = (Miss *)(void *)sample->misses->data;
    for (size_t i = 1; i < MAX_STRETCHES / 2; i++)
        memcpy(&misses[i * STRETCH], &misses[2 * i * STRETCH], STRETCH * sizeof *misses);
    g_array_set_size(sample->misses, MAX_STRETCHES / 2 * STRETCH);
    sample->gap_bits++;
}

void miss_sample_add(MissSample *sample, uint64_t address, uint64_t offset)
{
    if (sample->count++ / STRETCH & ((UINT64_C(1) << sample->gap_bits) - 1))
        return;
    if (!sample->misses)
        sample->misses = g_array_new(FALSE, FALSE, sizeof(Miss));
    if (sample->misses->len == MAX_STRETCHES * STRETCH)
        thin_out(sample);
    g_array_append_vals(sample->misses, &(Miss){address, offset}, 1);
}

static uint64_t struct_address(const Miss *miss, const StructPositions *positions)
{
    const uint64_t first = miss->address - miss->offset + positions->start;
    if (!positions->period || miss->offset < positions->start)
        return first;
    return miss->address - (miss->offset - positions->start) % positions->period;
}

MissVisits miss_sample_visits(const MissSample *sample, const StructPositions *positions,
                              uint64_t line_size)
{
    const Miss *misses = (const Miss *)(void *)sample->misses->data;
    OpenVisit open[OPEN_VISITS] = {0};
    uint64_t counted = 0, visits = 0, ordered = 0;
    for (uint32_t i = 0, next = 0; i < sample->misses->len; i++) {
        const uint64_t address = struct_address(&misses[i], positions);
        const uint64_t line = UINT64_C(1) << (misses[i].address / line_size % 64);
        OpenVisit *own = NULL;
        bool has_neighbour = false;
        for (OpenVisit *visit = open; visit < open + OPEN_VISITS; visit++) {
            const uint64_t distance = MAX(address, visit->address) - MIN(address, visit->address);
            own = distance == 0 ? visit : own;
            has_neighbour |= distance > 0 && distance < positions->pitch + line_size;
        }
        /* A cache line that misses again was evicted in between. */
        const bool is_new = !own || own->lines & line;
        own = own ? own : &open[next++ % OPEN_VISITS];
        *own = (OpenVisit){address, is_new ? line : own->lines | line};
        if (sample->gap_bits > 0 && i % STRETCH < WARM_UP)
            continue;
        counted++;
        visits += is_new;
        ordered += is_new && has_neighbour;
    }
    const double scale = (double)sample->count / (double)counted;
    return (MissVisits){(uint64_t)((double)visits * scale), (uint64_t)((double)ordered * scale),
                        misses->address - misses->offset + positions->start};
}
