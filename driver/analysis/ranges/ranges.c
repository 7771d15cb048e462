/* The engines capture the inputs, from which the results are computed. The order of executions does
 * not matter to a range, so a batch is evaluated one basic block at a time. */
#include "driver/analysis/ranges/ranges.h"

#include "driver/analysis/ranges/evaluation.h"
#include "driver/analysis/ranges/liveness.h"
#include "driver/analysis/ranges/range_rows.h"
#include "driver/program/operand_values.h"

/* Where a thread's last counted run has led. */
typedef struct {
    FlowBlock *last; /* This is NULL outside a region. */
    uint64_t target;
} Position;

typedef struct {
    ProfileBuilder *builder;
    Decoder *decoder;          /* The Code's own belongs to another thread. */
    GPtrArray *sites, *blocks; /* These have a LiftedSite and a FlowBlock by id, or NULL. */
    GHashTable *edges;         /* The ids of two basic blocks that followed each other, packed. */
    GArray *positions;         /* The Position of each thread, by its id. */
    GArray *columns;           /* Column */
} Ranges;

static void free_site(void *data)
{
    LiftedSite *lifted = data;
    if (!lifted)
        return;
    g_array_unref(lifted->steps);
    g_clear_pointer(&lifted->lanes, g_array_unref);
    g_free(lifted->used_bytes);
    g_free(lifted);
}

static void free_block(void *block)
{
    if (block)
        g_ptr_array_unref(((FlowBlock *)block)->predecessors);
    g_free(block);
}

static void *start(AnalysisSetup *setup)
{
    Ranges *ranges = g_new(Ranges, 1);
    *ranges = (Ranges){setup->builder,
                       decoder_new(code_arch(setup->code), NULL),
                       g_ptr_array_new_with_free_func(free_site),
                       g_ptr_array_new_with_free_func(free_block),
                       g_hash_table_new(NULL, NULL),
                       g_array_new(FALSE, TRUE, sizeof(Position)),
                       g_array_new(FALSE, FALSE, sizeof(Column))};
    return ranges;
}

static void **slot_of(GPtrArray *array, uint32_t id)
{
    if (id >= array->len)
        g_ptr_array_set_size(array, (int)id + 1);
    return &array->pdata[id];
}

static LiftedSite *lifted_site(Ranges *ranges, const Site *site)
{
    void **slot = slot_of(ranges->sites, site->id);
    if (*slot)
        return *slot;
    LiftedSite *lifted = *slot = g_new(LiftedSite, 1);
    lifted->site = site;
    lifted->steps = decoder_lift(ranges->decoder, &site->instruction, &lifted->is_opaque);
    lifted->lanes = lanes_find(site, lifted->steps, ranges->decoder);
    lifted->used_bytes = g_malloc0(lifted->steps->len);
    return lifted;
}

static G_GNUC_NO_INLINE FlowBlock *add_block(Ranges *ranges, const BasicBlock *block)
{
    FlowBlock *flow = g_malloc0(sizeof *flow + block->length * sizeof(LiftedSite *));
    flow->block = block;
    flow->predecessors = g_ptr_array_new();
    for (uint32_t i = 0; i < block->length; i++)
        flow->sites[i] = lifted_site(ranges, block->sites[i]);
    return *slot_of(ranges->blocks, block->id) = flow;
}

static inline FlowBlock *flow_block(Ranges *ranges, const Run *run)
{
    const uint32_t id = run_block_id(run);
    FlowBlock *flow = id < ranges->blocks->len ? ranges->blocks->pdata[id] : NULL;
    return G_LIKELY(flow) ? flow : add_block(ranges, run->block);
}

static G_GNUC_NO_INLINE void add_edge(Ranges *ranges, FlowBlock *from, const FlowBlock *to)
{
    const uint64_t key = (uint64_t)from->block->id << 32 | to->block->id;
    if (g_hash_table_add(ranges->edges, GSIZE_TO_POINTER(key)))
        g_ptr_array_add(to->predecessors, from);
}

/* Returns 0 if only arrive() can tell. */
static uint64_t target_of(const Run *run)
{
    const Site *last = block_last(run->block);
    const Flow flow = last->instruction.flow;
    if (run->block->has_unknown_target)
        return 0;
    return flow == FLOW_JUMP || flow == FLOW_CALL || (flow == FLOW_BRANCH && run_is_taken(run))
               ? site_target(last)
               : site_next(last);
}

/* Takes a thread from its Position to a basic block. Uncounted code may have run in between. */
static void resume(Ranges *ranges, const Position *position, const FlowBlock *next)
{
    FlowBlock *last = position->last;
    if (last && position->target != next->block->sites[0]->address)
        last->escapes = true;
    else if (last && last->followers[0] != next && last->followers[1] != next)
        add_edge(ranges, last, next);
}

static inline void follow(Ranges *ranges, FlowBlock *from, const Run *run, const FlowBlock *to)
{
    const FlowBlock **follower = &from->followers[run_is_taken(run)];
    if (G_LIKELY(*follower == to))
        return;
    const uint64_t target = target_of(run);
    resume(ranges, &(Position){from, target ? target : to->block->sites[0]->address}, to);
    *follower = to;
}

static void evaluate(const Ranges *ranges, const FlowBlock *flow, const uint64_t *const *values,
                     size_t count)
{
    const BasicBlock *block = flow->block;
    Executions executions = {values, count, block->value_count, block->irregular ? **values : 0};
    for (uint32_t i = 0; i < block->length; i++) {
        if (flow->sites[i]->lanes)
            evaluate_lanes(flow->sites[i]->lanes, &executions, ranges->columns);
        executions.first_word += site_captured_count(block->sites[i]);
    }
}

/* `earlier` links each run to the one of the same basic block before it, as `waiting` does. */
static void evaluate_waiting(const Ranges *ranges, FlowBlock *flow, const Run *runs,
                             const uint32_t *earlier)
{
    const size_t most = flow->block->irregular ? 1 : MAX_EXECUTIONS;
    const uint64_t *values[MAX_EXECUTIONS];
    while (flow->waiting) {
        size_t count = 0;
        for (; flow->waiting && count < most; flow->waiting = earlier[flow->waiting - 1])
            values[count++] = runs[flow->waiting - 1].values;
        evaluate(ranges, flow, values, count);
    }
}

static void take_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    Ranges *ranges = state;
    Position *position = ARRAY_SLOT(ranges->positions, Position, context->thread);
    FlowBlock *flows[BATCH_MAX_RUNS], *last = NULL;
    uint32_t earlier[BATCH_MAX_RUNS];
    size_t distinct = 0;
    for (uint32_t i = 0; i < count; i++) {
        FlowBlock *flow = flow_block(ranges, &runs[i]);
        if (last)
            follow(ranges, last, &runs[i - 1], flow);
        else
            resume(ranges, position, flow);
        flows[distinct] = last = flow;
        distinct += !flow->waiting;
        earlier[i] = flow->waiting;
        flow->waiting = i + 1;
    }
    *position = (Position){last, target_of(&runs[count - 1])};
    for (size_t i = 0; i < distinct; i++)
        evaluate_waiting(ranges, flows[i], runs, earlier);
}

/* The run before these was of the same basic block, and went the same way. */
static void take_repeats(void *state, const EventContext *context, const Repeats *repeats)
{
    Ranges *ranges = state;
    FlowBlock *flow = flow_block(ranges, repeats->first);
    follow(ranges, flow, repeats->first, flow);
    const uint64_t *values[MAX_EXECUTIONS];
    for (size_t done = 0; done < repeats->count; done += MAX_EXECUTIONS) {
        const size_t count = MIN(repeats->count - done, MAX_EXECUTIONS);
        for (size_t i = 0; i < count; i++)
            values[i] = repeats->first->values + (done + i) * repeats->stride;
        evaluate(ranges, flow, values, count);
    }
}

static void arrive(void *state, const EventContext *context, const BasicBlock *from,
                   uint64_t target, Counters *counters)
{
    Position *position = ARRAY_SLOT(((Ranges *)state)->positions, Position, context->thread);
    position->target = target;
    if (!target && position->last && from->flow == FLOW_RETURN)
        g_steal_pointer(&position->last)->ends_region = true;
}

static void finish(void *state, const EventContext *context)
{
    const Ranges *ranges = state;
    for (uint32_t i = 0; i < ranges->positions->len; i++) {
        FlowBlock *last = g_array_index(ranges->positions, Position, i).last;
        if (last)
            last->escapes = true;
    }
    liveness_find(ranges->blocks, decoder_convention(ranges->decoder));
    range_rows_write(ranges->builder, ranges->sites);
}

static void free_ranges(void *state)
{
    Ranges *ranges = state;
    g_array_unref(ranges->columns);
    g_array_unref(ranges->positions);
    g_hash_table_unref(ranges->edges);
    g_ptr_array_unref(ranges->blocks);
    g_ptr_array_unref(ranges->sites);
    decoder_free(ranges->decoder);
    g_free(ranges);
}

static const AnalysisOption options[] = {
    {PART_RANGES, "Record the range of each arithmetic instruction's values",
     .needs_addresses = true, .captures = CAPTURE_ALL},
    {0},
};

const Analysis ranges_analysis = {
    .part = PART_RANGES,
    .options = options,
    .start = start,
    .runs = take_runs,
    .repeats = take_repeats,
    .arrive = arrive,
    .finish = finish,
    .free = free_ranges,
    .can_run_apart = true,
};
