#include "driver/analysis/accesses/strides.h"

#include <string.h>

#include "driver/record/profile_builder.h"
#include "driver/util/compare.h"

/* A stride gets no row if it has less than 1 / RAREST of its operand's accesses to a data
 * object. */
enum { RAREST = 1000 };

/* This stride stands for a first access, since no two addresses are this far apart. */
#define FIRST_ACCESS INT64_MIN

static void add_count(StrideCount *sum, const StrideCount *part)
{
    sum->count += part->count;
    data_misses_add(&sum->misses, &part->misses);
}

void strides_restart(Strides *strides, uint64_t address)
{
    strides->last = address - (uint64_t)FIRST_ACCESS;
    strides->current = FIRST_ACCESS;
    strides->recent = &strides->irregular;
}

/* A digest is never 0, because 0 marks an unused slot. */
static uint64_t digest_of(int64_t stride)
{
    return (uint64_t)stride * UINT64_C(0x9e3779b97f4a7c15) >> 57 | 0x80;
}

static StrideCount *follow(Strides *strides, uint32_t slot, int64_t stride)
{
    strides->current = stride;
    return strides->recent = &strides->counts[slot];
}

static StrideCount *admit(Strides *strides, uint32_t slot, int64_t stride)
{
    strides->strides[slot] = stride;
    strides->digests = (strides->digests & ~(UINT64_C(0xff) << 8 * slot)) | digest_of(stride)
                                                                                << 8 * slot;
    return follow(strides, slot, stride);
}

StrideCount *strides_change(Strides *strides, int64_t stride)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    const uint64_t differences = strides->digests ^ digest_of(stride) * ones;
    /* `hits` has a bit for each byte of `differences` that is 0, and perhaps for some that are
     * 1. */
    for (uint64_t hits = (differences - ones) & ~differences & ones << 7; hits; hits &= hits - 1) {
        const uint32_t slot = (uint32_t)__builtin_ctzll(hits) / 8;
        if (strides->strides[slot] == stride)
            return follow(strides, slot, stride);
    }
    if (strides->used < STRIDES_FOLLOWED)
        return admit(strides, strides->used++, stride);
    const uint32_t slot = strides->next_victim++ % STRIDES_FOLLOWED;
    if (++strides->decrements[slot] < strides->counts[slot].count)
        return &strides->irregular;
    add_count(&strides->irregular, &strides->counts[slot]);
    strides->counts[slot] = (StrideCount){0};
    strides->decrements[slot] = 0;
    return admit(strides, slot, stride);
}

StrideCount strides_total(const Strides *strides)
{
    StrideCount total = strides->irregular;
    for (uint32_t slot = 0; slot < strides->used; slot++)
        add_count(&total, &strides->counts[slot]);
    return total;
}

void strides_list(const Strides *strides, ProfileStride row, GArray *rows)
{
    for (uint32_t slot = 0; slot <= strides->used; slot++) {
        row.regular = slot < strides->used;
        const StrideCount *count = row.regular ? &strides->counts[slot] : &strides->irregular;
        row.stride = row.regular ? strides->strides[slot] : 0;
        row.count = count->count;
        row.misses = count->misses;
        g_array_append_val(rows, row);
    }
}

static int compare_streams(const ProfileStride *a, const ProfileStride *b)
{
    if (a->instruction != b->instruction)
        return COMPARE(a->instruction, b->instruction);
    return a->object != b->object ? COMPARE(a->object, b->object) : strcmp(a->kind, b->kind);
}

static int compare_rows(const void *left, const void *right)
{
    const ProfileStride *a = left, *b = right;
    const int order = compare_streams(a, b);
    if (order)
        return order;
    return a->regular != b->regular ? COMPARE(b->regular, a->regular)
                                    : COMPARE(a->stride, b->stride);
}

static void sum_equal_rows(GArray *rows)
{
    g_array_sort(rows, compare_rows);
    ProfileStride *all = (ProfileStride *)(void *)rows->data;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        if (kept > 0 && compare_rows(&all[kept - 1], &all[i]) == 0) {
            all[kept - 1].count += all[i].count;
            data_misses_add(&all[kept - 1].misses, &all[i].misses);
        } else {
            all[kept++] = all[i];
        }
    }
    g_array_set_size(rows, kept);
}

void strides_combine(GArray *rows)
{
    sum_equal_rows(rows);
    ProfileStride *all = (ProfileStride *)(void *)rows->data;
    for (uint32_t first = 0, end = 0; first < rows->len; first = end) {
        uint64_t total = 0;
        for (; end < rows->len && compare_streams(&all[first], &all[end]) == 0; end++)
            total += all[end].count;
        /* A distance seen once is no stride. */
        for (ProfileStride *row = &all[first]; row < &all[end]; row++)
            if (row->count < MAX(2, total / RAREST))
                *row = (ProfileStride){row->instruction, row->object, row->kind,
                                       .count = row->count, row->misses};
    }
    sum_equal_rows(rows);
}
