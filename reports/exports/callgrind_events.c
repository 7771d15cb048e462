#include "reports/exports/callgrind_events.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name, *title;
    EventChoice needs;
} events[EVENT_COLUMNS] = {
    {"Ir", "Instructions"},
    {"Dr", "Loads"},
    {"Dw", "Stores"},
    {"I1mr", "I1 misses", {.cache = true}},
    {"D1mr", "D1 load misses", {.cache = true}},
    {"D1mw", "D1 store misses", {.cache = true}},
    {"ILmr", "LL fetch misses", {.cache = true}},
    {"DLmr", "LL load misses", {.cache = true}},
    {"DLmw", "LL store misses", {.cache = true}},
    {"Bc", "Conditional branches"},
    {"Bcm", "Conditional branches mispredicted", {.branch = true}},
    {"Bi", "Indirect branches", {.branch = true}},
    {"Bim", "Indirect branches mispredicted", {.branch = true}},
    {"Taken", "Conditional branches taken"},
    {"BytesRead", "Bytes read"},
    {"BytesWritten", "Bytes written"},
    {"Flops", "Floating-point operations"},
};

static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole - MIN(whole, part);
}

EventCounts events_count(const Cost *cost, const Counters *misses)
{
    return (EventCounts){{
        cost->instructions,
        cost->traffic.loads,
        cost->traffic.stores,
        misses->cache.i1,
        less(misses->cache.d1, misses->cache.d1_stores),
        misses->cache.d1_stores,
        misses->cache.ll_fetches,
        less(misses->cache.ll, misses->cache.ll_fetches + misses->cache.ll_stores),
        misses->cache.ll_stores,
        cost->branches,
        misses->branch.mispredicts,
        misses->branch.indirect_branches,
        misses->branch.indirect_mispredicts,
        cost->branches_taken,
        cost->traffic.bytes_read,
        cost->traffic.bytes_written,
        cost->flops,
    }};
}

void events_add(EventCounts *sum, const EventCounts *part)
{
    for (size_t i = 0; i < EVENT_COLUMNS; i++)
        sum->of[i] += part->of[i];
}

void events_subtract(EventCounts *sum, const EventCounts *part)
{
    for (size_t i = 0; i < EVENT_COLUMNS; i++)
        sum->of[i] = less(sum->of[i], part->of[i]);
}

bool events_are_zero(const EventCounts *counts)
{
    return memcmp(counts, &(EventCounts){0}, sizeof *counts) == 0;
}

static bool is_chosen(size_t event, EventChoice choice)
{
    return events[event].needs.cache <= choice.cache && events[event].needs.branch <= choice.branch;
}

void events_append_names(GString *out, EventChoice choice)
{
    for (size_t i = 0; i < EVENT_COLUMNS; i++)
        if (is_chosen(i, choice))
            g_string_append_printf(out, "event: %s : %s\n", events[i].name, events[i].title);
    g_string_append(out, "events:");
    for (size_t i = 0; i < EVENT_COLUMNS; i++)
        if (is_chosen(i, choice))
            g_string_append(g_string_append_c(out, ' '), events[i].name);
    g_string_append_c(out, '\n');
}

/* The format lets zeros at the end be left out, but callgrind_annotate then shows no number. */
void events_append_counts(GString *out, EventChoice choice, const EventCounts *counts)
{
    for (size_t i = 0; i < EVENT_COLUMNS; i++) {
        if (is_chosen(i, choice) && counts->of[i])
            g_string_append_printf(out, " %" PRIu64, counts->of[i]);
        else if (is_chosen(i, choice))
            g_string_append(out, " 0");
    }
    g_string_append_c(out, '\n');
}
