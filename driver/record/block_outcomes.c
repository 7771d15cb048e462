#include "driver/record/block_outcomes.h"

#include <inttypes.h>

G_STATIC_ASSERT(sizeof(Outcome) == 64 && BLOCK_MAX_VALUES <= UINT8_MAX + 1);

BlockOutcomes outcomes_make(ProfileBuilder *builder, SymbolLock *lock, Dispatch *dispatch,
                            const RecorderOptions *options, const Convention *convention)
{
    return (BlockOutcomes){
        .builder = builder,
        .lock = lock,
        .notes = g_ptr_array_new_with_free_func(g_free),
        .dispatch = dispatch,
        .options = options,
        .convention = convention,
        .prepared = g_array_new(FALSE, TRUE, sizeof(PreparedBlock)),
        .seen = g_hash_table_new(NULL, NULL),
        .doubted = g_hash_table_new(NULL, NULL),
        .inferred = g_hash_table_new(NULL, NULL),
    };
}

void outcomes_clear(BlockOutcomes *outcomes)
{
    g_ptr_array_unref(outcomes->notes);
    id_table_clear(&outcomes->outcomes);
    g_array_unref(outcomes->prepared);
    g_hash_table_unref(outcomes->seen);
    g_hash_table_unref(outcomes->doubted);
    g_hash_table_unref(outcomes->inferred);
}

static char *describe_doubt(const CallMark *mark, const Site *site, const Routine *host)
{
    const char *name = mark->copy->inlined->source.function;
    if (mark->kind == MARK_INFERS)
        return g_strdup_printf(
            "the number of calls of '%s' is inferred, because the optimised code "
            "of '%s' does not show where each begins; mark '%s' noinline to be "
            "sure",
            name, host->start.function, name);
    return g_strdup_printf("the debug information does not say whether the %s at %#" PRIx64
                           " belongs to '%s', so it is taken for part of '%s'; mark '%s' noinline "
                           "to be sure",
                           site->instruction.opcode, mark->address, name, host->start.function,
                           name);
}

/* A function gets one note of each kind, for the first of its doubtful instructions that runs. */
static void note_doubts(BlockOutcomes *outcomes, const BasicBlock *block, const Routine *host)
{
    const Site *site = block->sites[0];
    const uint64_t address = site->address - site->module->bias;
    for (const CallMark *mark = block->marks; mark && mark->address == address; mark++) {
        GHashTable *noted = mark->kind == MARK_DOUBTS   ? outcomes->doubted
                            : mark->kind == MARK_INFERS ? outcomes->inferred
                                                        : NULL;
        if (!noted || !g_hash_table_add(noted, (void *)mark->copy->inlined->source.function))
            continue;
        g_ptr_array_add(outcomes->notes, describe_doubt(mark, site, host));
    }
}

static Routine *find_routine(const BlockOutcomes *outcomes, const BasicBlock *block)
{
    SYMBOL_LOCK_HOLD(outcomes->lock);
    return builder_routine(outcomes->builder, block->sites[0]);
}

void outcomes_prepare(BlockOutcomes *outcomes, const BasicBlock *block)
{
    Routine *routine = find_routine(outcomes, block);
    *ARRAY_SLOT(outcomes->prepared, PreparedBlock, block->id) = (PreparedBlock){block, routine};
    const void *scope = call_stack_scope(block, routine);
    Outcome *both = (Outcome *)outcomes->outcomes.items + 2 * (size_t)block->id;
    const StackEffect effect = outcomes->options->parts[PART_CALL_DETAILS]
                                   ? stack_effect_of_block(block, outcomes->convention)
                                   : (StackEffect){0};
    both[true] = both[false] = (Outcome){
        .cost = block->irregular ? (SmallCost){.first = {0}} : small_cost_of_block(block),
        .scope = scope,
        .sp_index = block->has_sp ? (uint8_t)(block->value_count - 1) : 0,
        .stack = effect,
        .moves =
            (block->has_sp ? MOVES_AFTER : 0) | (effect.dip || effect.delta ? MOVES_BEFORE : 0),
        .flow = block->has_sp ? block->flow : FLOW_NEXT,
        .is_regular = !block->irregular,
        .is_stub = block->kind == FUNCTION_STUB,
        .is_in_function = scope == routine,
        .is_plain_callee = scope == routine && !outcomes->options->self &&
                           !(block->roles & (ROLE_SKIPPED | ROLE_ALLOCATOR)) &&
                           block->kind != FUNCTION_OUTLINED && block->kind != FUNCTION_PART,
    };
    small_cost_add(&both[true].cost, &SMALL_COST_TAKEN);
    g_hash_table_add(outcomes->seen, (void *)block->sites[0]->function);
    for (const MarkedCopy *copy = block->sites[0]->copy; copy; copy = copy->outer)
        g_hash_table_add(outcomes->seen, (void *)copy->inlined);
    if (block->marks)
        note_doubts(outcomes, block, routine);
    dispatch_prepare(outcomes->dispatch, block);
}

void outcomes_finish(const BlockOutcomes *outcomes)
{
    Profile *profile = builder_profile(outcomes->builder);
    for (uint32_t i = 0; i < outcomes->notes->len; i++)
        g_ptr_array_add(profile->notes, (void *)profile_string(profile, outcomes->notes->pdata[i]));
    const Outcome *both = outcomes->outcomes.items;
    for (uint32_t id = 0; id < outcomes->prepared->len; id++, both += 2) {
        const uint64_t runs = both[false].runs + both[true].runs;
        if (runs > 0)
            dispatch_total(outcomes->dispatch,
                           g_array_index(outcomes->prepared, PreparedBlock, id).block, runs,
                           both[true].runs);
    }
}
