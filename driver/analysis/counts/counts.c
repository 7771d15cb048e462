/* Counts are kept by basic block during the run, and spread over the instructions at the end. */
#include "driver/analysis/counts/counts.h"

#include <string.h>

#include "driver/record/cost.h"
#include "driver/util/compare.h"

/* The sums for an irregular instruction, whose executions differ. */
typedef struct {
    Cost cost;
    uint64_t operations[INSTRUCTION_MAX_OPERATIONS];
} IrregularSums;

typedef struct {
    uint64_t runs, taken;
    const BasicBlock *block;
    IrregularSums *irregular;
} BlockCount;

typedef struct {
    const Site *site;
    /* These two are the site's own, so that sorting need not read it. */
    const Module *module;
    uint64_t address;
    uint64_t runs, taken;
    const IrregularSums *irregular;
} SiteCount;

typedef struct {
    ProfileBuilder *builder;
    bool jumps;
    GArray *blocks; /* The BlockCount of each basic block, by its id. */
} Counts;

static void clear_count(void *count)
{
    g_free(((BlockCount *)count)->irregular);
}

static void *start(AnalysisSetup *setup)
{
    Counts *counts = g_new(Counts, 1);
    *counts = (Counts){setup->builder, setup->options->parts[PART_CALLS],
                       g_array_new(FALSE, TRUE, sizeof(BlockCount))};
    g_array_set_clear_func(counts->blocks, clear_count);
    return counts;
}

static void prepare(void *state, const BasicBlock *block)
{
    BlockCount *count = ARRAY_SLOT(((Counts *)state)->blocks, BlockCount, block->id);
    count->block = block;
    if (block->irregular)
        count->irregular = g_new0(IrregularSums, 1);
}

static BlockCount *count_of(void *state, const BasicBlock *block)
{
    return &g_array_index(((Counts *)state)->blocks, BlockCount, block->id);
}

static void add_irregular(void *state, const Run *run, const Cost *cost)
{
    IrregularSums *sums = count_of(state, run->block)->irregular;
    const Instruction *instruction = &run->block->sites[0]->instruction;
    cost_add(&sums->cost, cost);
    for (uint32_t i = 0; i < instruction->operation_count; i++)
        sums->operations[i] += instruction_operation_count(instruction, i, run->values);
}

static void take_total(void *state, const BasicBlock *block, uint64_t runs, uint64_t taken)
{
    count_of(state, block)->runs = runs;
    count_of(state, block)->taken = taken;
}

static int compare_sites(const void *a, const void *b)
{
    const SiteCount *left = a, *right = b;
    return left->module == right->module && left->address != right->address
               ? COMPARE(left->address, right->address)
               : builder_compare_sites(left->site, right->site);
}

/* Returns the sorted SiteCounts. A site appears once for each basic block that holds it. */
static GArray *list_sites(const Counts *counts)
{
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(SiteCount));
    for (uint32_t b = 0; b < counts->blocks->len; b++) {
        const BlockCount *count = &g_array_index(counts->blocks, BlockCount, b);
        const uint64_t runs = count->runs;
        for (uint32_t i = 0; runs > 0 && i < count->block->length; i++) {
            const uint64_t taken = i + 1 == count->block->length ? count->taken : 0;
            const Site *site = count->block->sites[i];
            const SiteCount row = {site, site->module, site->address,
                                   runs, taken,        count->irregular};
            g_array_append_val(sites, row);
        }
    }
    g_array_sort(sites, compare_sites);
    return sites;
}

static void add_operation(ProfileInstruction *row, const Operation *operation, uint64_t count)
{
    const ProfileOperation added = {operation_kind_name(operation->kind),
                                    operand_type_name(operation->type), count};
    if (!row->operations)
        row->operations = g_array_new(FALSE, FALSE, sizeof added);
    for (uint32_t i = 0; i < row->operations->len; i++) {
        ProfileOperation *known = &g_array_index(row->operations, ProfileOperation, i);
        if (known->op == added.op && known->type == added.type) {
            known->count += count;
            return;
        }
    }
    g_array_append_val(row->operations, added);
}

static void add_to_row(ProfileInstruction *row, const SiteCount *count)
{
    const Instruction *instruction = &count->site->instruction;
    const Cost cost =
        count->irregular ? count->irregular->cost : cost_of_instruction(instruction, NULL);
    cost_add_times(&row->cost, &cost, count->irregular ? 1 : count->runs);
    row->cost.branches_taken += count->taken;
    row->skipped += instruction->is_skipped ? count->runs : 0;
    for (uint32_t i = 0; i < instruction->operation_count; i++) {
        const uint64_t times = count->irregular ? count->irregular->operations[i]
                                                : count->runs * instruction->operations[i].count;
        if (times > 0)
            add_operation(row, &instruction->operations[i], times);
    }
}

static void add_direct_jump(ProfileBuilder *builder, const SiteCount *count)
{
    const Site *site = count->site;
    const Flow flow = site->instruction.flow;
    if (flow == FLOW_BRANCH || (flow == FLOW_JUMP && !site->instruction.indirect))
        builder_add_jump(builder, builder_instruction(builder, site),
                         builder_find_instruction(builder, site->module, site_target(site)),
                         flow == FLOW_BRANCH ? count->taken : count->runs);
}

static void finish(void *state, const EventContext *context)
{
    const Counts *counts = state;
    g_autoptr(GArray) sites = list_sites(counts);
    for (uint32_t i = 0; i < sites->len; i++) {
        const SiteCount *count = &g_array_index(sites, SiteCount, i);
        add_to_row(builder_add_instruction(counts->builder, count->site), count);
    }
    for (uint32_t i = 0; counts->jumps && i < sites->len; i++)
        add_direct_jump(counts->builder, &g_array_index(sites, SiteCount, i));
}

static void free_counts(void *state)
{
    g_array_unref(((Counts *)state)->blocks);
    g_free(state);
}

const Analysis counts_analysis = {
    .start = start,
    .prepare = prepare,
    .irregular = add_irregular,
    .total = take_total,
    .finish = finish,
    .free = free_counts,
};
