/* Time jumps from one event to the next, so the work does not depend on the number of cycles. No
 * heap is needed: events with the same delay happen in the order in which they were queued, and the
 * ready tasks are a tree of bitmaps. */
#include "reports/schedule/list_scheduler.h"

#include "reports/schedule/justification.h"

#include <string.h>

enum { LEVELS = 4 };
/* A call is not justified if that could save no more than one in this many of its cycles. */
enum { NEGLIGIBLE_GAIN = 1000 };
G_STATIC_ASSERT(GRAPH_MAX_NODES < 1 << 6 * LEVELS);

typedef struct {
    uint64_t time;
    uint32_t subject; /* This task ends, or this resource gets a unit back. */
} Event;

/* The events that come a fixed number of cycles after their cause. */
typedef struct {
    Event *events;
    uint32_t head, tail;
    uint64_t delay;
    bool frees_unit;
} Queue;

/* The units or ports of one resource. */
typedef struct {
    uint32_t limit, busy, peak;
    uint64_t cycle; /* The latest use started in this cycle. */
    /* This queue gives the units back. If each use takes one cycle there is none, and `busy` counts
     * the uses in `cycle`. */
    Queue *frees;
    uint32_t ready, first_ready; /* No ready task has a lower number than `first_ready`. */
    bool is_behind;              /* The most urgent ready task has had to wait. */
    /* These two are of the current call alone. */
    uint32_t uses;
    uint64_t delay;
} Pool;

struct ListScheduler {
    const TaskGraph *graph;
    GHashTable *schedules; /* The keys are the limits, as GBytes. */
    uint32_t *pending;     /* Each task is still waiting for this many inputs. */
    /* Level 0 has a bit for each ready task, and each other level for each word below that is not
     * 0. */
    uint64_t *ready[LEVELS];
    Queue *queues; /* There is one for each latency, and then one for each pool that needs it. */
    uint32_t queue_count;
    Pool *pools;
    uint32_t *active, active_count; /* These resources have ready tasks. */
    /* The clock runs on from call to call, so that nothing has to be reset between them. */
    uint64_t now, call_start, call_end;
    CallSchedule call;
    Justifier *justifier;
    uint32_t *peaks;
};

static inline void mark_ready(ListScheduler *scheduler, uint32_t task)
{
    for (uint32_t level = 0; level < LEVELS; level++, task /= 64) {
        uint64_t *word = &scheduler->ready[level][task / 64];
        const uint64_t before = *word;
        *word |= UINT64_C(1) << task % 64;
        if (before)
            break;
    }
}

/* Removes and returns the first ready task from `index` on. There must be one. */
static inline uint32_t take_ready(ListScheduler *scheduler, uint32_t index)
{
    uint32_t level = 0;
    for (; !(scheduler->ready[level][index / 64] >> index % 64); level++)
        index = index / 64 + 1;
    index += (uint32_t)__builtin_ctzll(scheduler->ready[level][index / 64] >> index % 64);
    while (level-- > 0)
        index = 64 * index + (uint32_t)__builtin_ctzll(scheduler->ready[level][index]);
    const uint32_t task = index;
    for (level = 0; level < LEVELS; level++, index /= 64)
        if (scheduler->ready[level][index / 64] &= ~(UINT64_C(1) << index % 64))
            break;
    return task;
}

static inline void post(Queue *queue, uint64_t now, uint32_t subject)
{
    queue->events[queue->tail++] = (Event){now + queue->delay, subject};
}

static inline uint32_t busy_now(const ListScheduler *scheduler, const Pool *pool)
{
    return pool->frees || pool->cycle == scheduler->now ? pool->busy : 0;
}

static inline void start(ListScheduler *scheduler, Pool *pool, uint32_t task)
{
    const Task *row = &scheduler->graph->tasks[task];
    pool->busy = busy_now(scheduler, pool) + 1;
    pool->cycle = scheduler->now;
    pool->peak = MAX(pool->peak, pool->busy);
    pool->uses++;
    scheduler->call.order[scheduler->call.count++] = task;
    if (pool->frees)
        post(pool->frees, scheduler->now, row->resource);
    post(&scheduler->queues[row->latency], scheduler->now, task);
}

static inline void make_ready(ListScheduler *scheduler, uint32_t task)
{
    const uint32_t resource = scheduler->graph->tasks[task].resource;
    Pool *pool = &scheduler->pools[resource];
    if (resource == scheduler->graph->resources->len) {
        start(scheduler, pool, task);
        return;
    }
    mark_ready(scheduler, task);
    pool->first_ready = pool->ready ? MIN(pool->first_ready, task) : task;
    if (pool->ready++ == 0)
        scheduler->active[scheduler->active_count++] = resource;
}

static inline void finish(ListScheduler *scheduler, uint32_t task)
{
    const TaskGraph *graph = scheduler->graph;
    const uint32_t end = graph->tasks[task + 1].first_successor;
    scheduler->call_end = scheduler->now;
    for (uint32_t i = graph->tasks[task].first_successor; i < end; i++) {
        const uint32_t next = graph->successors[i], left = --scheduler->pending[next];
        const bool is_inner = left >= 2 && graph->tasks[next].is_root;
        const uint32_t reader = scheduler->call.readers[i] = is_inner ? next - left / 2 : next;
        if (left == 0 || (left % 2 == 0 && is_inner))
            make_ready(scheduler, reader);
    }
}

/* Handles all events of this cycle. The queue of latency 0 comes after the other latencies, so this
 * includes the joins that those complete. */
static void handle_events(ListScheduler *scheduler)
{
    for (uint32_t i = 0; i < scheduler->queue_count; i++) {
        Queue *queue = &scheduler->queues[i];
        while (queue->head < queue->tail && queue->events[queue->head].time == scheduler->now) {
            const uint32_t subject = queue->events[queue->head++].subject;
            if (queue->frees_unit)
                scheduler->pools[subject].busy--;
            else
                finish(scheduler, subject);
        }
        if (queue->head == queue->tail)
            queue->head = queue->tail = 0;
    }
}

/* Returns the cycle of the next event, or UINT64_MAX if there is none. */
static uint64_t next_event(const ListScheduler *scheduler)
{
    uint64_t next = UINT64_MAX;
    for (uint32_t i = 0; i < scheduler->queue_count; i++) {
        const Queue *queue = &scheduler->queues[i];
        if (queue->head < queue->tail)
            next = MIN(next, queue->events[queue->head].time);
    }
    return next;
}

static inline void start_tasks_of(ListScheduler *scheduler, Pool *pool)
{
    for (; pool->ready && busy_now(scheduler, pool) < pool->limit; pool->ready--) {
        const uint32_t task = pool->first_ready = take_ready(scheduler, pool->first_ready);
        if (pool->is_behind)
            pool->delay = MAX(pool->delay, scheduler->now - scheduler->call_start +
                                               scheduler->graph->heights[task] + 1);
        pool->is_behind = false;
        start(scheduler, pool, task);
    }
    pool->is_behind = pool->ready > 0;
}

/* Returns whether some task that is left waiting can start in the next cycle. */
static bool start_tasks(ListScheduler *scheduler)
{
    bool has_next = false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < scheduler->active_count; i++) {
        Pool *pool = &scheduler->pools[scheduler->active[i]];
        start_tasks_of(scheduler, pool);
        scheduler->active[kept] = scheduler->active[i];
        kept += pool->ready > 0;
        has_next |= pool->ready && !pool->frees;
    }
    scheduler->active_count = kept;
    return has_next;
}

/* A unit or port may still be busy after the last result. The call lasts until each will be free by
 * the time that the next call could need it. */
static uint64_t call_cycles(const ListScheduler *scheduler)
{
    const TaskGraph *graph = scheduler->graph;
    uint64_t end = scheduler->call_end;
    for (uint32_t i = 0; i < graph->resources->len; i++) {
        const uint64_t last_use = scheduler->pools[i].cycle;
        if (last_use >= scheduler->call_start)
            end = MAX(end,
                      last_use + resource_at(graph->resources, i)->interval - graph->earliest[i]);
    }
    return end - scheduler->call_start;
}

static uint64_t schedule_call(ListScheduler *scheduler, const TaskCall *call)
{
    scheduler->call_start = scheduler->call_end = ++scheduler->now;
    scheduler->call.count = 0;
    for (uint32_t i = 0; i < call->source_count; i++)
        make_ready(scheduler,
                   g_array_index(scheduler->graph->sources, uint32_t, call->first_source + i));
    for (;;) {
        handle_events(scheduler);
        const bool has_next = start_tasks(scheduler);
        const uint64_t next = next_event(scheduler);
        if (next == UINT64_MAX && !has_next)
            return call_cycles(scheduler);
        scheduler->now = has_next ? MIN(next, scheduler->now + 1) : next;
    }
}

/* Returns cycles that the call just scheduled cannot go below, with the units and ports used so
 * far.
 */
static uint64_t least_cycles(const ListScheduler *scheduler, const TaskCall *call)
{
    const TaskGraph *graph = scheduler->graph;
    uint64_t least = task_graph_height(graph, call);
    for (uint32_t i = 0; i < graph->resources->len; i++) {
        const Pool *pool = &scheduler->pools[i];
        least = MAX(least,
                    (uint64_t)pool->uses * resource_at(graph->resources, i)->interval / pool->peak);
    }
    return least;
}

/* Returns the cycles of the call just scheduled, after justification. That gets the peaks and not
 * the limits, so that the peaks as limits give the same cycles. */
static uint64_t justify(ListScheduler *scheduler, const TaskCall *call, uint64_t cycles)
{
    const uint32_t resources = scheduler->graph->resources->len;
    bool has_waited = false;
    for (uint32_t i = 0; i < resources; i++) {
        scheduler->peaks[i] = scheduler->pools[i].peak;
        has_waited |= scheduler->pools[i].delay > 0;
    }
    if (!has_waited || cycles <= least_cycles(scheduler, call) + cycles / NEGLIGIBLE_GAIN)
        return cycles;
    scheduler->call.cycles = cycles;
    const uint64_t fewer = justifier_run(scheduler->justifier, &scheduler->call, scheduler->peaks);
    for (uint32_t i = 0; fewer < cycles && i < resources; i++)
        if (scheduler->pools[i].delay)
            scheduler->pools[i].delay = MAX(justifier_delay(scheduler->justifier, i), 1);
    return fewer;
}

static Schedule *schedule_calls(ListScheduler *scheduler, const uint32_t *limits)
{
    const TaskGraph *graph = scheduler->graph;
    const uint32_t resources = graph->resources->len;
    Schedule *schedule = g_malloc0(sizeof *schedule + resources * sizeof(ResourceUse));
    memcpy(scheduler->pending, graph->input_counts, graph->count * sizeof(uint32_t));
    for (uint32_t i = 0; i < resources; i++)
        scheduler->pools[i] = (Pool){limits[i], .peak = 1, .frees = scheduler->pools[i].frees};
    scheduler->now = 0;
    for (uint32_t i = 0; i < graph->calls->len; i++) {
        const TaskCall *call = &g_array_index(graph->calls, TaskCall, i);
        const uint64_t cycles = justify(scheduler, call, schedule_call(scheduler, call));
        schedule->total += cycles * call->repeats;
        schedule->worst = MAX(schedule->worst, cycles);
        for (uint32_t k = 0; k < resources; k++) {
            Pool *pool = &scheduler->pools[k];
            schedule->uses[k] =
                (ResourceUse){pool->peak, MAX(schedule->uses[k].delay, pool->delay)};
            pool->delay = pool->uses = 0;
        }
    }
    return schedule;
}

const Schedule *list_scheduler_run(ListScheduler *scheduler, const uint32_t *limits)
{
    g_autoptr(GBytes) key = g_bytes_new(limits, scheduler->graph->resources->len * sizeof *limits);
    Schedule *schedule = g_hash_table_lookup(scheduler->schedules, key);
    if (!schedule) {
        schedule = schedule_calls(scheduler, limits);
        g_hash_table_insert(scheduler->schedules, g_steal_pointer(&key), schedule);
    }
    return schedule;
}

/* A queue has room for all the events that it ever gets, but only the pages in use are touched. */
static void make_queues(ListScheduler *scheduler)
{
    const TaskGraph *graph = scheduler->graph;
    Queue *queues = scheduler->queues;
    uint32_t *sizes = g_new0(uint32_t, graph->latencies->len);
    for (uint32_t i = 0; i < graph->count; i++)
        sizes[graph->tasks[i].latency]++;
    for (uint32_t i = 0; i < graph->latencies->len; i++)
        queues[scheduler->queue_count++] =
            (Queue){g_new(Event, sizes[i]), .delay = g_array_index(graph->latencies, uint64_t, i)};
    g_free(sizes);
    for (uint32_t i = 0; i < graph->resources->len; i++) {
        const uint32_t interval = resource_at(graph->resources, i)->interval;
        if (interval == 1)
            continue;
        scheduler->pools[i].frees = &queues[scheduler->queue_count++];
        *scheduler->pools[i].frees =
            (Queue){g_new(Event, graph->first_tasks[i + 1] - graph->first_tasks[i]),
                    .delay = interval, .frees_unit = true};
    }
}

ListScheduler *list_scheduler_new(const TaskGraph *graph)
{
    const uint32_t resources = graph->resources->len;
    ListScheduler *scheduler = g_new(ListScheduler, 1);
    *scheduler = (ListScheduler){
        .graph = graph,
        .schedules = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                           (GDestroyNotify)g_bytes_unref, g_free),
        .pending = g_new(uint32_t, graph->count + 1),
        .queues = g_new(Queue, graph->latencies->len + resources),
        .pools = g_new0(Pool, resources + 1),
        .active = g_new(uint32_t, resources),
        .call = {.order = g_new(uint32_t, graph->count),
                 .readers = g_new(uint32_t, graph->tasks[graph->count].first_successor)},
        .justifier = justifier_new(graph),
        .peaks = g_new(uint32_t, resources),
    };
    for (uint32_t level = 0; level < LEVELS; level++)
        scheduler->ready[level] = g_new0(uint64_t, (graph->count >> 6 * (level + 1)) + 2);
    make_queues(scheduler);
    return scheduler;
}

void list_scheduler_free(ListScheduler *scheduler)
{
    if (!scheduler)
        return;
    for (uint32_t level = 0; level < LEVELS; level++)
        g_free(scheduler->ready[level]);
    for (uint32_t i = 0; i < scheduler->queue_count; i++)
        g_free(scheduler->queues[i].events);
    g_hash_table_unref(scheduler->schedules);
    g_free(scheduler->pending);
    g_free(scheduler->queues);
    g_free(scheduler->pools);
    g_free(scheduler->active);
    g_free(scheduler->call.order);
    g_free(scheduler->call.readers);
    justifier_free(scheduler->justifier);
    g_free(scheduler->peaks);
    g_free(scheduler);
}
