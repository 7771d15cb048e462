/* Time runs backwards here. A task's lead is the number of cycles from its start to the end of the
 * call, and the call takes as long as the greatest lead. */
#include "reports/schedule/justification.h"

#include <string.h>

/* The reservation tables have a cell for each resource and cycle. These limits keep their memory
 * and time in proportion to the call's tasks, whatever latencies a model has. */
enum { MOST_CELLS = 1 << 25, CELLS_PER_TASK = 256 };

/* The reservation table of one resource. It is indexed by lead. */
typedef struct {
    uint32_t count, interval;
    uint16_t *busy;
    uint64_t *blocked; /* A bit is set for each lead at which no further task can start. */
    uint32_t *skips;   /* From each word of `blocked` on, at least this many words are all ones. */
    uint64_t least_lead; /* A task with a lower lead would keep the next call waiting. */
    uint64_t delay;
} Reservations;

struct Justifier {
    const TaskGraph *graph;
    uint32_t *leads;
    Reservations *tables;
    GByteArray *storage; /* The arrays of all tables are in here. */
};

static inline uint64_t first_free(Reservations *table, uint64_t lead)
{
    const uint64_t free = ~table->blocked[lead / 64] >> lead % 64;
    if (free)
        return lead + (uint64_t)__builtin_ctzll(free);
    uint32_t *skips = table->skips;
    uint64_t word = lead / 64 + 1;
    while (skips[word]) {
        skips[word] += skips[word + skips[word]];
        word += skips[word];
    }
    return 64 * word + (uint64_t)__builtin_ctzll(~table->blocked[word]);
}

static inline void reserve(Reservations *table, uint64_t lead)
{
    uint64_t start = 0;
    for (uint64_t cell = lead; cell < lead + table->interval; cell++) {
        if (table->count > 1 && ++table->busy[cell] < table->count)
            continue;
        for (start = MAX(start + table->interval, cell + 1) - table->interval; start <= cell;
             start++)
            if ((table->blocked[start / 64] |= UINT64_C(1) << start % 64) == UINT64_MAX)
                table->skips[start / 64] = MAX(table->skips[start / 64], 1);
    }
}

/* Returns the length of a table, in words of 64 cells. No task has a lead as high as the call's
 * cycles, and the last word stays empty so that each search ends. */
static uint64_t table_words(const CallSchedule *call, const Resource *resource)
{
    return (call->cycles + resource->interval) / 64 + 2;
}

/* Returns false if the tables would be too large. */
static bool clear_tables(Justifier *justifier, const CallSchedule *call, const uint32_t *counts)
{
    const TaskGraph *graph = justifier->graph;
    uint64_t words = 0;
    for (uint32_t i = 0; i < graph->resources->len; i++) {
        if (resource_at(graph->resources, i)->interval > CELLS_PER_TASK)
            return false;
        words += table_words(call, resource_at(graph->resources, i));
    }
    if (64 * words > MOST_CELLS ||
        call->cycles * graph->resources->len > (uint64_t)CELLS_PER_TASK * call->count)
        return false;
    const size_t bytes = words * (sizeof(uint64_t) + sizeof(uint32_t) + 64 * sizeof(uint16_t));
    g_byte_array_set_size(justifier->storage, (guint)bytes);
    uint64_t *blocked = memset(justifier->storage->data, 0, bytes);
    uint32_t *skips = (uint32_t *)(blocked + words);
    uint16_t *busy = (uint16_t *)(skips + words);
    for (uint64_t i = 0, word = 0; i < graph->resources->len; i++) {
        const Resource *resource = resource_at(graph->resources, (uint32_t)i);
        justifier->tables[i] =
            (Reservations){MIN(counts[i], UINT16_MAX),
                           resource->interval,
                           busy + 64 * word,
                           blocked + word,
                           skips + word,
                           resource->interval - MIN(resource->interval, graph->earliest[i])};
        word += table_words(call, resource);
    }
    return true;
}

/* Returns the least lead with which a task's result is in time for all that read it. */
static inline uint64_t needed_lead(const Justifier *justifier, const CallSchedule *call,
                                   uint32_t task)
{
    const TaskGraph *graph = justifier->graph;
    uint32_t lead = 0;
    for (uint32_t i = graph->tasks[task].first_successor;
         i < graph->tasks[task + 1].first_successor; i++)
        lead = MAX(lead, justifier->leads[call->readers[i]]);
    return lead + g_array_index(graph->latencies, uint64_t, graph->tasks[task].latency);
}

uint64_t justifier_run(Justifier *justifier, const CallSchedule *call, const uint32_t *counts)
{
    const TaskGraph *graph = justifier->graph;
    if (!clear_tables(justifier, call, counts))
        return call->cycles;
    uint64_t cycles = 0;
    for (uint32_t i = call->count; i-- > 0;) {
        const uint32_t task = call->order[i], resource = graph->tasks[task].resource;
        Reservations *table = &justifier->tables[resource];
        const uint64_t needed = MAX(needed_lead(justifier, call, task), table->least_lead);
        const bool is_join = resource == graph->resources->len;
        const uint64_t lead =
            is_join || needed >= call->cycles ? needed : first_free(table, needed);
        if (lead >= call->cycles)
            return call->cycles;
        if (!is_join)
            reserve(table, lead);
        if (lead > needed)
            table->delay = MAX(table->delay, lead + graph->depths[task]);
        justifier->leads[task] = (uint32_t)lead;
        cycles = MAX(cycles, lead);
    }
    return cycles;
}

uint64_t justifier_delay(const Justifier *justifier, uint32_t resource)
{
    return justifier->tables[resource].delay;
}

Justifier *justifier_new(const TaskGraph *graph)
{
    Justifier *justifier = g_new(Justifier, 1);
    *justifier = (Justifier){graph, g_new(uint32_t, graph->count),
                             g_new0(Reservations, graph->resources->len + 1), g_byte_array_new()};
    return justifier;
}

void justifier_free(Justifier *justifier)
{
    g_free(justifier->leads);
    g_free(justifier->tables);
    g_byte_array_unref(justifier->storage);
    g_free(justifier);
}
