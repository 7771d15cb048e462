/* Each thread has a predictor of its own, which sees that thread's counted branches in order. */
#include "driver/analysis/branch/branch.h"

#include "driver/analysis/branch/predictor.h"
#include "driver/util/id_table.h"

/* How a basic block ends. */
typedef struct {
    _Alignas(uint32_t) uint8_t low_bits; /* The low bits of the last instruction's address. */
    bool is_conditional;
    bool is_indirect; /* It ends in an indirect jump or call that is not conditional. */
} Exit;

/* A basic block's counts, with the rest of what is only needed to add to them. */
typedef struct {
    uint64_t mispredicts, indirect_runs;
    uint64_t start, address; /* The addresses of its first and its last instruction. */
    const Site *site;        /* Its last instruction. */
} ExitCounts;

typedef struct {
    ProfileBuilder *builder;
    IdTable exits, counts; /* The Exit and the ExitCounts of each basic block, by its id. */
    uint32_t block_count;
    GArray *predictors; /* A pointer to each thread's Predictor, by thread id. */
} Branches;

static void free_predictor(void *slot)
{
    g_clear_pointer((Predictor **)slot, g_free);
}

static void *start(AnalysisSetup *setup)
{
    Branches *branches = g_new(Branches, 1);
    *branches =
        (Branches){setup->builder, .predictors = g_array_new(FALSE, TRUE, sizeof(Predictor *))};
    g_array_set_clear_func(branches->predictors, free_predictor);
    return branches;
}

static void prepare(void *state, const BasicBlock *block)
{
    const Site *site = block_last(block);
    Branches *branches = state;
    const bool is_conditional = instruction_branches(&site->instruction);
    *ID_TABLE_SLOT(&branches->exits, Exit, block->id) =
        (Exit){(uint8_t)site->address, is_conditional,
               !is_conditional && block->has_unknown_target && block->flow != FLOW_RETURN};
    *ID_TABLE_SLOT(&branches->counts, ExitCounts, block->id) =
        (ExitCounts){.start = block->sites[0]->address, site->address, site};
    branches->block_count = MAX(branches->block_count, block->id + 1);
}

static Predictor *predictor_of(Branches *branches, uint32_t thread)
{
    Predictor **slot = ARRAY_SLOT(branches->predictors, Predictor *, thread);
    if (!*slot)
        *slot = g_new0(Predictor, 1);
    return *slot;
}

static inline void predict_target(const EventContext *context, Predictor *predictor,
                                  ExitCounts *counts, uint64_t target, Counters *counters)
{
    const bool missed = predictor_misses_target(predictor, counts->address, target);
    if (context->warms)
        return;
    counts->indirect_runs++;
    counts->mispredicts += missed;
    counters->branch.indirect_branches++;
    counters->branch.indirect_mispredicts += missed;
}

static G_GNUC_NO_INLINE void add_mispredict(const Branches *branches, const EventContext *context,
                                            const Run *run)
{
    if (context->warms)
        return;
    ((ExitCounts *)branches->counts.items)[run_block_id(run)].mispredicts++;
    context_counters(context, run)->branch.mispredicts++;
}

/* A branch on how each run ends would often be mispredicted, so the runs are first sorted into
 * lists without one. */
static void take_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    Branches *branches = state;
    const Exit *exits = branches->exits.items;
    struct {
        uint8_t low_bits;
        bool taken;
        uint16_t run;
    } conditional[BATCH_MAX_RUNS];
    const Run *indirect[BATCH_MAX_RUNS];
    size_t conditionals = 0, indirects = 0;
    for (size_t i = 0; i < count; i++) {
        const Exit *exit = &exits[run_block_id(&runs[i])];
        conditional[conditionals] =
            (typeof(*conditional)){exit->low_bits, run_is_taken(&runs[i]), (uint16_t)i};
        conditionals += exit->is_conditional;
        indirect[indirects] = &runs[i];
        indirects += exit->is_indirect;
    }

    Predictor *predictor = predictor_of(branches, context->thread);
    uint32_t history = predictor->history;
    for (size_t i = 0; i < conditionals; i++)
        if (predictor_misses_branch(predictor, &history, conditional[i].low_bits,
                                    conditional[i].taken))
            add_mispredict(branches, context, &runs[conditional[i].run]);
    predictor->history = history;

    ExitCounts *counts = branches->counts.items;
    for (size_t i = 0; i < indirects && indirect[i] + 1 < runs + count; i++)
        predict_target(context, predictor, &counts[run_block_id(indirect[i])],
                       counts[run_block_id(indirect[i] + 1)].start,
                       context_counters(context, indirect[i]));
}

static void take_repeats(void *state, const EventContext *context, const Repeats *repeats)
{
    Branches *branches = state;
    const Run *run = repeats->first;
    const Exit *exit = (const Exit *)branches->exits.items + run_block_id(run);
    Predictor *predictor = predictor_of(branches, context->thread);
    for (size_t i = 0; exit->is_conditional && i < MIN(repeats->count, PREDICTOR_SETTLES); i++)
        if (predictor_misses_branch(predictor, &predictor->history, exit->low_bits,
                                    run_is_taken(run)))
            add_mispredict(branches, context, run);
}

static void arrive(void *state, const EventContext *context, const BasicBlock *from,
                   uint64_t target, Counters *counters)
{
    Branches *branches = state;
    if (target && ((const Exit *)branches->exits.items)[from->id].is_indirect)
        predict_target(context, predictor_of(branches, context->thread),
                       (ExitCounts *)branches->counts.items + from->id, target, counters);
}

static void take_event(void *state, const EventContext *context, const Event *event)
{
    Branches *branches = state;
    if (event->kind == EVENT_THREAD_EXIT)
        free_predictor(ARRAY_SLOT(branches->predictors, Predictor *, event->thread));
    else if (event->kind == EVENT_EXEC)
        g_array_set_size(branches->predictors, 0);
}

static void finish(void *state, const EventContext *context)
{
    const Branches *branches = state;
    Profile *profile = builder_profile(branches->builder);

    profile->branch =
        (ProfilePredictors){PREDICTOR_COUNTERS, PREDICTOR_HISTORY_BITS, PREDICTOR_TARGETS};
    for (uint32_t i = 0; i < branches->block_count; i++) {
        const ExitCounts *exit = (const ExitCounts *)branches->counts.items + i;
        if (exit->mispredicts == 0 && exit->indirect_runs == 0)
            continue;
        BranchCounters *counters = &builder_row(branches->builder, exit->site)->counters.branch;
        *(exit->indirect_runs ? &counters->indirect_mispredicts : &counters->mispredicts) +=
            exit->mispredicts;
        counters->indirect_branches += exit->indirect_runs;
    }
}

static void free_branches(void *state)
{
    Branches *branches = state;
    id_table_clear(&branches->exits);
    id_table_clear(&branches->counts);
    g_array_unref(branches->predictors);
    g_free(branches);
}

static const AnalysisOption options[] = {
    {PART_BRANCH, "Simulate branch prediction", .is_in_all = true},
    {0},
};

const Analysis branch_analysis = {
    .part = PART_BRANCH,
    .options = options,
    .start = start,
    .prepare = prepare,
    .runs = take_runs,
    .repeats = take_repeats,
    .event = take_event,
    .arrive = arrive,
    .finish = finish,
    .free = free_branches,
    .is_warmed = true,
    .can_run_apart = true,
};
