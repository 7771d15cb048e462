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

/* One instruction of a basic block that ran. */
typedef struct {
    /* These two are the site's own, so that sorting need not read it. */
    const Module *module;
    uint64_t address;
    const BlockCount *count;
    uint32_t index;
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

static SiteCount site_count(const BlockCount *count, uint32_t index)
{
    const Site *site = count->block->sites[index];
    return (SiteCount){site->module, site->address, count, index};
}

static const Site *site_of(const SiteCount *counted)
{
    return counted->count->block->sites[counted->index];
}

/* Equal instructions go in the order of their basic blocks' ids. */
static int compare_sites(const void *a, const void *b)
{
    const SiteCount *left = a, *right = b;
    if (left->module == right->module && left->address != right->address)
        return COMPARE(left->address, right->address);
    const int order = builder_compare_sites(site_of(left), site_of(right));
    return order ? order : COMPARE(left->count, right->count);
}

/* Returns the first instruction of each basic block that ran, in order. */
static GArray *list_starts(const Counts *counts, uint32_t *site_total)
{
    GArray *starts = g_array_sized_new(FALSE, FALSE, sizeof(SiteCount), counts->blocks->len);
    for (uint32_t b = 0; b < counts->blocks->len; b++) {
        const BlockCount *count = &g_array_index(counts->blocks, BlockCount, b);
        if (count->runs == 0)
            continue;
        const SiteCount start = site_count(count, 0);
        g_array_append_val(starts, start);
        *site_total += count->block->length;
    }
    g_array_sort(starts, compare_sites);
    return starts;
}

/* In the order of addresses, everything that a row is made from misses the cache. So each link from
 * a count to its texts is fetched some basic blocks before the next link is read. */
static void prefetch_after(const GArray *starts, uint32_t index)
{
    enum { DISTANCE = 3, CACHE_LINE = 64 };
    if (index + 4 * DISTANCE >= starts->len)
        return;
    const SiteCount *start = &g_array_index(starts, SiteCount, index);
    const BasicBlock *nearest = (start += DISTANCE)->count->block;
    for (uint32_t i = 0; i < nearest->length; i++)
        __builtin_prefetch(nearest->sites[i]->instruction.text);
    const BasicBlock *further = (start += DISTANCE)->count->block;
    for (uint32_t i = 0; i < further->length; i++)
        for (size_t at = 0; at < offsetof(Site, instruction.needs); at += CACHE_LINE)
            __builtin_prefetch((const char *)further->sites[i] + at);
    __builtin_prefetch((start += DISTANCE)->count->block);
    __builtin_prefetch(start[DISTANCE].count);
}

/* Fills `sites` with the instructions, in order, of the basic block at `first` and of all that
 * overlap it, directly or through others. Returns the index of the next basic block. */
static uint32_t list_overlapping(const GArray *starts, uint32_t first, GArray *sites)
{
    g_array_set_size(sites, 0);
    const Site *last = NULL;
    uint32_t next = first;
    for (; next < starts->len; next++) {
        const BlockCount *count = g_array_index(starts, SiteCount, next).count;
        const BasicBlock *block = count->block;
        if (last && builder_compare_sites(block->sites[0], last) > 0)
            break;
        if (!last || builder_compare_sites(block_last(block), last) > 0)
            last = block_last(block);
        prefetch_after(starts, next);
        const uint32_t at = sites->len;
        g_array_set_size(sites, at + block->length);
        for (uint32_t i = 0; i < block->length; i++)
            g_array_index(sites, SiteCount, at + i) = site_count(count, i);
    }
    if (next > first + 1)
        g_array_sort(sites, compare_sites);
    return next;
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

static void add_to_row(ProfileInstruction *row, const SiteCount *counted)
{
    const BlockCount *count = counted->count;
    const Instruction *instruction = &site_of(counted)->instruction;
    const Cost cost =
        count->irregular ? count->irregular->cost : cost_of_instruction(instruction, NULL);
    cost_add_times(&row->cost, &cost, count->irregular ? 1 : count->runs);
    row->cost.branches_taken += counted->index + 1 == count->block->length ? count->taken : 0;
    row->skipped += instruction->is_skipped ? count->runs : 0;
    for (uint32_t i = 0; i < instruction->operation_count; i++) {
        const uint64_t times = count->irregular ? count->irregular->operations[i]
                                                : count->runs * instruction->operations[i].count;
        if (times > 0)
            add_operation(row, &instruction->operations[i], times);
    }
}

static void add_direct_jump(ProfileBuilder *builder, const BlockCount *count)
{
    const Site *site = block_last(count->block);
    const Flow flow = site->instruction.flow;
    if (flow == FLOW_BRANCH || (flow == FLOW_JUMP && !site->instruction.indirect))
        builder_add_jump(builder, builder_instruction(builder, site),
                         builder_find_instruction(builder, site->module, site_target(site)),
                         flow == FLOW_BRANCH ? count->taken : count->runs);
}

static void finish(void *state, const EventContext *context)
{
    const Counts *counts = state;
    uint32_t site_total = 0;
    g_autoptr(GArray) starts = list_starts(counts, &site_total);
    builder_expect_instructions(counts->builder, site_total);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(SiteCount));
    for (uint32_t next = 0; next < starts->len;) {
        next = list_overlapping(starts, next, sites);
        for (uint32_t i = 0; i < sites->len; i++) {
            const SiteCount *counted = &g_array_index(sites, SiteCount, i);
            add_to_row(builder_add_instruction(counts->builder, site_of(counted)), counted);
        }
    }
    for (uint32_t i = 0; counts->jumps && i < starts->len; i++)
        add_direct_jump(counts->builder, g_array_index(starts, SiteCount, i).count);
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
