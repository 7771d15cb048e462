/* Each thread has a predictor of its own, which sees that thread's counted branches in order. */
#include "driver/analysis/branch/branch.h"

#include "driver/analysis/branch/predictor.h"

/* The last instruction of a basic block, and its counts. */
typedef struct {
    uint64_t condition; /* The instruction's address if it is a conditional branch, or 0. */
    uint64_t mispredicts, indirect_runs;
    const Site *site;
} Exit;

typedef struct {
    ProfileBuilder *builder;
    GArray *exits;      /* The Exit of each basic block, by its id. */
    GArray *predictors; /* A pointer to each thread's Predictor, by thread id. */
} Branches;

static void free_predictor(void *slot)
{
    g_clear_pointer((Predictor **)slot, g_free);
}

static void *start(AnalysisSetup *setup)
{
    Branches *branches = g_new(Branches, 1);
    *branches = (Branches){setup->builder, g_array_new(FALSE, TRUE, sizeof(Exit)),
                           g_array_new(FALSE, TRUE, sizeof(Predictor *))};
    g_array_set_clear_func(branches->predictors, free_predictor);
    return branches;
}

static void prepare(void *state, const BasicBlock *block)
{
    const Site *site = block_last(block);
    *ARRAY_SLOT(((Branches *)state)->exits, Exit, block->id) =
        (Exit){instruction_branches(&site->instruction) ? site->address : 0, .site = site};
}

static Predictor *predictor_of(Branches *branches, uint32_t thread)
{
    Predictor **slot = ARRAY_SLOT(branches->predictors, Predictor *, thread);
    if (!*slot)
        *slot = g_new0(Predictor, 1);
    return *slot;
}

static void take_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    Branches *branches = state;
    Predictor *predictor = predictor_of(branches, context->thread);
    Exit *exits = (Exit *)(void *)branches->exits->data;
    uint64_t mispredicts = 0;
    for (const Run *run = runs; run < runs + count; run++) {
        Exit *exit = &exits[run->block->id];
        if (!exit->condition)
            continue;
        const bool missed = predictor_misses_branch(predictor, exit->condition, run->taken);
        exit->mispredicts += missed;
        mispredicts += missed;
    }
    context->counters->branch.mispredicts += mispredicts;
}

static void arrive(void *state, const EventContext *context, const BasicBlock *from,
                   uint64_t target)
{
    Branches *branches = state;
    Exit *exit = &g_array_index(branches->exits, Exit, from->id);
    if (!target || exit->condition || exit->site->instruction.flow == FLOW_RETURN)
        return;
    const bool missed = predictor_misses_target(predictor_of(branches, context->thread),
                                                exit->site->address, target);
    exit->indirect_runs++;
    exit->mispredicts += missed;
    context->counters->branch.indirect_branches++;
    context->counters->branch.indirect_mispredicts += missed;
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
    for (uint32_t i = 0; i < branches->exits->len; i++) {
        const Exit *exit = &g_array_index(branches->exits, Exit, i);
        if (exit->mispredicts == 0 && exit->indirect_runs == 0)
            continue;
        BranchCounters *counters = &builder_row(branches->builder, exit->site)->counters.branch;
        *(exit->condition ? &counters->mispredicts : &counters->indirect_mispredicts) +=
            exit->mispredicts;
        counters->indirect_branches += exit->indirect_runs;
    }
}

static void free_branches(void *state)
{
    Branches *branches = state;
    g_array_unref(branches->exits);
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
    .event = take_event,
    .arrive = arrive,
    .finish = finish,
    .free = free_branches,
};
