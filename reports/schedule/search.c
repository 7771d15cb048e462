/* A search starts from lower bounds, which often meet the target already. Otherwise it raises the
 * counts that made the schedule late, and then lowers each by bisection. To find the smallest
 * design, branch and bound then trades one resource against the others. */
#include "reports/schedule/search.h"

#include "reports/profile/schema/order.h"

#include <math.h>
#include <string.h>

enum {
    WORK_ALLOWED = 128000000, /* So many tasks and edges are scheduled in about two seconds. */
    /* A graph with few tasks in each cycle takes much longer for its size, so each cycle of its
     * critical path counts as this many tasks. */
    WORK_PER_CYCLE = 16,
    LEAST_ALLOWANCE = 4,
    MOST_ALLOWANCE = 2000,
    FIRST_GROWTH = 8,   /* A count is first raised by this fraction of itself. */
    AIMING_ROUNDS = 3,  /* In these, all counts may be raised together. */
    BLAMING_ROUNDS = 8, /* After these, every resource that a task waited for is raised. */
    QUICK_PRECISION = 32,
};

/* The search for one target. */
typedef struct {
    Search *search;
    CycleTarget target;
    uint32_t size;   /* This is the number of resources. */
    GArray *chosen;  /* These resources (uint32_t) are to be chosen, the largest first. */
    uint32_t *least; /* No design with fewer of any resource meets the target. */
    uint32_t *best;
} Attempt;

static uint64_t work_of(const TaskGraph *graph)
{
    uint64_t cycles = 0;
    for (uint32_t i = 0; i < graph->calls->len; i++)
        cycles += task_graph_height(graph, &g_array_index(graph->calls, TaskCall, i));
    /* The scheduler skips idle cycles, so long latencies add only so much. */
    return graph->count + graph->tasks[graph->count].first_successor +
           MIN(WORK_PER_CYCLE * cycles, UINT64_C(4) * graph->count);
}

Search search_begin(const TaskGraph *graph, ListScheduler *scheduler, const uint32_t *limits,
                    uint32_t effort)
{
    const uint32_t schedules = (uint32_t)(WORK_ALLOWED / MAX(work_of(graph), 1));
    return (Search){graph, scheduler, limits, g_hash_table_new(NULL, NULL),
                    effort * CLAMP(schedules, LEAST_ALLOWANCE, MOST_ALLOWANCE)};
}

void search_clear(Search *search)
{
    g_hash_table_unref(search->tried);
}

static const Schedule *run(Attempt *attempt, const uint32_t *counts)
{
    const Schedule *schedule = list_scheduler_run(attempt->search->scheduler, counts);
    g_hash_table_add(attempt->search->tried, (gpointer)schedule);
    return schedule;
}

static bool meets(const Attempt *attempt, const Schedule *schedule)
{
    return schedule->total <= attempt->target.total && schedule->worst <= attempt->target.worst;
}

static uint32_t chosen_at(const Attempt *attempt, uint32_t index)
{
    return g_array_index(attempt->chosen, uint32_t, index);
}

static double size_of_one(const Attempt *attempt, uint32_t resource)
{
    return resource_at(attempt->search->graph->resources, resource)->size;
}

static double size_of(const Attempt *attempt, const uint32_t *counts)
{
    double size = 0;
    for (uint32_t i = 0; i < attempt->chosen->len; i++)
        size += counts[chosen_at(attempt, i)] * size_of_one(attempt, chosen_at(attempt, i));
    return size;
}

static uint32_t *copy_counts(const Attempt *attempt, const uint32_t *counts)
{
    uint32_t *copy = g_new0(uint32_t, attempt->size + 1);
    memcpy(copy, counts, attempt->size * sizeof *counts);
    return copy;
}

/* Sets the counts to what a schedule really uses. */
static void take_peaks(const Attempt *attempt, const Schedule *schedule, uint32_t *counts)
{
    for (uint32_t i = 0; i < attempt->chosen->len; i++)
        counts[chosen_at(attempt, i)] = schedule->uses[chosen_at(attempt, i)].peak;
}

/* Raises the counts of the resources whose delay is above `late`. Each is raised by twice as large
 * a fraction as the last time. Returns false if there was none. */
static bool raise_late(Attempt *attempt, const Schedule *schedule, uint64_t late, uint8_t *raises)
{
    bool has_raised = false;
    for (uint32_t i = 0; i < attempt->chosen->len; i++) {
        const uint32_t resource = chosen_at(attempt, i);
        if (schedule->uses[resource].delay <= late)
            continue;
        uint32_t *count = &attempt->best[resource];
        const double step = ceil(ldexp(*count, raises[resource]++) / FIRST_GROWTH);
        *count = (uint32_t)MIN(*count + step, GRAPH_MAX_NODES);
        has_raised = true;
    }
    return has_raised;
}

/* Raises the counts to the lower bounds of a target that is earlier by as many cycles as the
 * schedule was late, which keeps them in proportion. Returns false if that raises none, or if the
 * schedule is so late that the bounds say little. */
static bool aim_earlier(Attempt *attempt, const Schedule *schedule, uint64_t *aim)
{
    const uint64_t late = schedule->worst - MIN(schedule->worst, attempt->target.worst);
    if (2 * late > *aim - run(attempt, attempt->search->limits)->worst)
        return false;
    *aim -= late;
    g_autofree uint32_t *bounds = copy_counts(attempt, attempt->best);
    task_graph_least_counts(attempt->search->graph, *aim, bounds);
    bool has_raised = false;
    for (uint32_t i = 0; i < attempt->chosen->len; i++) {
        const uint32_t resource = chosen_at(attempt, i);
        has_raised |= bounds[resource] > attempt->best[resource];
        attempt->best[resource] = MAX(attempt->best[resource], bounds[resource]);
    }
    return has_raised;
}

/* This ends, because once no task waits for a chosen resource, the schedule is the unlimited one.
 */
static void grow(Attempt *attempt)
{
    uint8_t *raises = g_new0(uint8_t, attempt->size);
    const Schedule *schedule;
    uint64_t aim = attempt->target.worst;
    for (uint32_t round = 0; !meets(attempt, schedule = run(attempt, attempt->best)); round++) {
        if (round < AIMING_ROUNDS && aim_earlier(attempt, schedule, &aim))
            continue;
        if (round >= BLAMING_ROUNDS ||
            !raise_late(attempt, schedule, attempt->target.worst, raises))
            raise_late(attempt, schedule, 0, raises);
    }
    take_peaks(attempt, schedule, attempt->best);
    g_free(raises);
}

/* Lowers one of the counts, which meet the target, until one less would not. With a `precision`, it
 * stops within that fraction of the count. Returns the least count that has not been ruled out. */
static uint32_t lower(Attempt *attempt, uint32_t *counts, uint32_t resource, uint32_t low,
                      uint32_t precision)
{
    uint32_t high = counts[resource];
    for (uint32_t guess = low;
         high > low + (precision ? high / precision : 0) && !search_is_spent(attempt->search);
         guess = low + (high - low) / 2) {
        counts[resource] = guess;
        if (meets(attempt, run(attempt, counts)))
            high = guess;
        else
            low = guess + 1;
    }
    counts[resource] = high;
    return low;
}

static double excess(const Attempt *attempt, uint32_t resource)
{
    return ((double)attempt->best[resource] - attempt->least[resource]) *
           size_of_one(attempt, resource);
}

static int most_excess_first(gconstpointer left, gconstpointer right, gpointer attempt)
{
    return ORDER(excess(attempt, *(const uint32_t *)right),
                 excess(attempt, *(const uint32_t *)left));
}

static void shrink(Attempt *attempt, uint32_t precision)
{
    g_autoptr(GArray) order = g_array_copy(attempt->chosen);
    g_array_sort_with_data(order, most_excess_first, attempt);
    for (uint32_t i = 0; i < order->len; i++) {
        const uint32_t resource = g_array_index(order, uint32_t, i);
        lower(attempt, attempt->best, resource, attempt->least[resource], precision);
    }
    take_peaks(attempt, run(attempt, attempt->best), attempt->best);
}

/* A resource needs at least the count that it needs when the others are unlimited. */
static void tighten_bounds(Attempt *attempt)
{
    for (uint32_t i = 0; i < attempt->chosen->len; i++) {
        const uint32_t resource = chosen_at(attempt, i);
        uint32_t *counts = copy_counts(attempt, attempt->search->limits);
        counts[resource] = attempt->best[resource];
        attempt->least[resource] = lower(attempt, counts, resource, attempt->least[resource], 0);
        g_free(counts);
    }
}

/* Gives each resource from `level` on as many more as `room` would pay for. */
static const Schedule *run_generously(Attempt *attempt, const uint32_t *counts, uint32_t level,
                                      double room)
{
    uint32_t *generous = copy_counts(attempt, counts);
    for (uint32_t i = level; i < attempt->chosen->len; i++) {
        const uint32_t resource = chosen_at(attempt, i);
        const double each = size_of_one(attempt, resource);
        generous[resource] +=
            (uint32_t)(each > 0 ? MIN(room / each, GRAPH_MAX_NODES) : GRAPH_MAX_NODES);
    }
    const Schedule *schedule = run(attempt, generous);
    g_free(generous);
    return schedule;
}

/* Tries each count of the resource at `level` that leaves the design smaller than the best. The
 * earlier resources have their counts, and the later ones their lower bounds. */
static void branch(Attempt *attempt, uint32_t *counts, uint32_t level)
{
    const uint32_t resource = chosen_at(attempt, level);
    const bool is_last = level + 1 == attempt->chosen->len ||
                         size_of_one(attempt, chosen_at(attempt, level + 1)) == 0;
    for (bool is_short = true; is_short && !search_is_spent(attempt->search); counts[resource]++) {
        const double room = size_of(attempt, attempt->best) * (1 - 1e-9) - size_of(attempt, counts);
        if (room <= 0)
            break;
        const Schedule *schedule = run_generously(attempt, counts, level + 1, room);
        if (meets(attempt, schedule) && is_last)
            take_peaks(attempt, schedule, attempt->best);
        else if (meets(attempt, schedule))
            branch(attempt, counts, level + 1);
        is_short = schedule->uses[resource].delay > 0;
    }
    counts[resource] = attempt->least[resource];
}

static int largest_first(gconstpointer left, gconstpointer right, gpointer attempt)
{
    return ORDER(size_of_one(attempt, *(const uint32_t *)right),
                 size_of_one(attempt, *(const uint32_t *)left));
}

static uint32_t *find(Search *search, CycleTarget target, bool is_thorough)
{
    Attempt attempt = {search, target, search->graph->resources->len};
    if (!meets(&attempt, run(&attempt, search->limits)))
        return NULL;
    attempt.chosen = g_array_new(false, false, sizeof(uint32_t));
    attempt.least = copy_counts(&attempt, search->limits);
    task_graph_least_counts(search->graph, target.worst, attempt.least);
    for (uint32_t i = 0; i < attempt.size; i++) {
        if (search->limits[i] == UNLIMITED)
            g_array_append_val(attempt.chosen, i);
        else
            attempt.least[i] = search->limits[i];
    }
    g_array_sort_with_data(attempt.chosen, largest_first, &attempt);
    attempt.best = copy_counts(&attempt, attempt.least);
    grow(&attempt);
    shrink(&attempt, QUICK_PRECISION);
    if (is_thorough && attempt.chosen->len) {
        shrink(&attempt, 0);
        tighten_bounds(&attempt);
        uint32_t *counts = copy_counts(&attempt, attempt.least);
        branch(&attempt, counts, 0);
        g_free(counts);
        shrink(&attempt, 0);
    }
    g_array_unref(attempt.chosen);
    g_free(attempt.least);
    return attempt.best;
}

uint32_t *search_small(Search *search, CycleTarget target)
{
    return find(search, target, false);
}

uint32_t *search_smallest(Search *search, CycleTarget target)
{
    return find(search, target, true);
}
