#include "driver/analysis/access_models/line_uses.h"

#include <string.h>

#include "driver/util/compare.h"

enum { FIRST_BUCKETS = 256, BUCKETS_PER_USE = 4, HEAT_CLASSES = 65 };

void line_uses_clear(LineUses *uses)
{
    id_table_clear(&uses->all_memory);
    id_table_clear(&uses->bucket_memory);
    *uses = (LineUses){0};
}

static void link_use(LineUses *uses, uint32_t *bucket, uint32_t index)
{
    uses->all[index].next = *bucket;
    *bucket = index;
}

static void link_by_key(LineUses *uses, uint32_t index)
{
    const LineUse *use = &uses->all[index];
    link_use(uses, line_uses_bucket(uses, use->line, use->operand, &use->period), index);
}

static void rehash(LineUses *uses)
{
    memset(uses->buckets, 0, uses->bucket_count * sizeof *uses->buckets);
    for (uint32_t i = 1; i <= uses->count; i++)
        link_by_key(uses, i);
}

uint32_t line_uses_add(LineUses *uses, const LineUse *use)
{
    uses->all = ID_TABLE_ITEMS(&uses->all_memory, LineUse, uses->count + 2);
    if (BUCKETS_PER_USE * uses->count >= uses->bucket_count) {
        uses->bucket_count = MAX(2 * uses->bucket_count, FIRST_BUCKETS);
        uses->buckets = ID_TABLE_ITEMS(&uses->bucket_memory, uint32_t, uses->bucket_count);
        rehash(uses);
    }
    uses->all[++uses->count] = *use;
    link_by_key(uses, uses->count);
    return uses->count;
}

/* Puts all uses of a line in one bucket, which other lines may share. */
static void link_by_line(LineUses *uses)
{
    memset(uses->buckets, 0, uses->bucket_count * sizeof *uses->buckets);
    for (uint32_t i = 1; i <= uses->count; i++)
        link_use(uses, line_uses_bucket(uses, uses->all[i].line, NULL, &(Period){0}), i);
}

typedef struct {
    uint32_t length;
    uint32_t heat;  /* The number of bits in the count of its accesses. */
    bool is_shared; /* It may have a line that several threads have used. */
} BucketSummary;

static BucketSummary summarise(const LineUses *uses, uint32_t first)
{
    BucketSummary summary = {0};
    uint64_t accesses = 0;
    for (uint32_t i = first; i; i = uses->all[i].next) {
        summary.length++;
        accesses += uses->all[i].count;
        summary.is_shared |= uses->all[i].period.thread != uses->all[first].period.thread;
    }
    summary.heat = g_bit_storage(accesses);
    return summary;
}

/* Returns the least heat such that the buckets with at least that have half the uses at most. */
static uint32_t least_kept_heat(const LineUses *uses)
{
    uint32_t lengths[HEAT_CLASSES] = {0};
    for (uint32_t b = 0; b < uses->bucket_count; b++) {
        const BucketSummary summary = summarise(uses, uses->buckets[b]);
        lengths[summary.heat] += summary.length;
    }
    uint32_t heat = HEAT_CLASSES;
    for (uint32_t kept = 0; heat > 0 && (kept += lengths[heat - 1]) <= uses->count / 2;)
        heat--;
    return heat;
}

static int compare_uses(const void *left, const void *right)
{
    const LineUse *a = *(LineUse *const *)left, *b = *(LineUse *const *)right;
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    if (a->period.thread != b->period.thread)
        return COMPARE(a->period.thread, b->period.thread);
    if (a->period.segment != b->period.segment)
        return COMPARE(a->period.segment, b->period.segment);
    if (a->operand->site->address != b->operand->site->address)
        return COMPARE(a->operand->site->address, b->operand->site->address);
    return COMPARE(a->bytes, b->bytes);
}

static void visit_bucket(const LineUses *uses, uint32_t first, GPtrArray *sorted,
                         SharedLineVisitor *visit, void *state)
{
    g_ptr_array_set_size(sorted, 0);
    for (uint32_t i = first; i; i = uses->all[i].next)
        g_ptr_array_add(sorted, &uses->all[i]);
    g_ptr_array_sort(sorted, compare_uses);
    LineUse *const *all = (LineUse *const *)sorted->pdata;
    for (uint32_t from = 0, to = 0; from < sorted->len; from = to) {
        while (to < sorted->len && all[to]->line == all[from]->line)
            to++;
        if (all[from]->period.thread != all[to - 1]->period.thread)
            visit(state, all + from, to - from);
    }
}

void line_uses_retire(LineUses *uses, bool keeps_hot, SharedLineVisitor *visit, void *state)
{
    if (uses->count == 0)
        return;
    link_by_line(uses);
    const uint32_t kept_heat = keeps_hot ? least_kept_heat(uses) : HEAT_CLASSES;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (uint32_t b = 0; b < uses->bucket_count; b++) {
        if (!uses->buckets[b])
            continue;
        const BucketSummary summary = summarise(uses, uses->buckets[b]);
        if (summary.heat >= kept_heat)
            continue;
        if (summary.is_shared)
            visit_bucket(uses, uses->buckets[b], sorted, visit, state);
        for (uint32_t i = uses->buckets[b]; i; i = uses->all[i].next)
            uses->all[i].count = 0;
    }
    if (!keeps_hot) {
        line_uses_clear(uses);
        return;
    }
    uint32_t kept = 0;
    for (uint32_t i = 1; i <= uses->count; i++)
        if (uses->all[i].count > 0)
            uses->all[++kept] = uses->all[i];
    uses->count = kept;
    rehash(uses);
}
