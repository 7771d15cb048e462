#include "driver/analysis/accesses/strides.h"

#include <string.h>

#include "driver/util/compare.h"

/* A stride gets no row if it has less than 1 / RAREST of its operand's accesses to a data
 * object. */
enum { RAREST = 1000 };

/* This stride stands for a first access, since no two addresses are this far apart. */
#define FIRST_ACCESS INT64_MIN

void strides_restart(Strides *strides, uint64_t address)
{
    strides->last = address - (uint64_t)FIRST_ACCESS;
}

static uint32_t admit(Strides *strides, uint32_t slot, int64_t stride)
{
    strides->slots[slot].stride = stride;
    strides->digests &= ~(UINT64_C(0xff) << 8 * slot);
    strides->digests |= stride_digest(stride) << 8 * slot;
    return slot;
}

uint32_t strides_find_slot(Strides *strides, int64_t stride)
{
    if (stride == FIRST_ACCESS)
        return STRIDES_IRREGULAR;
    for (uint64_t matches = strides_match(strides, stride); matches; matches &= matches - 1) {
        const uint32_t slot = (uint32_t)__builtin_ctzll(matches) / 8;
        if (strides->slots[slot].stride == stride)
            return slot;
    }
    if (strides->used < STRIDES_FOLLOWED)
        return admit(strides, strides->used++, stride);
    const uint32_t slot = strides->next_victim++ % STRIDES_FOLLOWED;
    if (++strides->decrements[slot] < strides->slots[slot].count)
        return STRIDES_IRREGULAR;
    strides->slots[STRIDES_IRREGULAR].count += strides->slots[slot].count;
    strides->slots[slot].count = strides->decrements[slot] = 0;
    if (strides->repeats == &strides->slots[slot].count)
        strides->repeats = NULL;
    if (strides->misses) {
        data_misses_add(&strides->misses[STRIDES_IRREGULAR], &strides->misses[slot]);
        strides->misses[slot] = (DataMisses){0};
    }
    return admit(strides, slot, stride);
}

static StrideCount count_of(const Strides *strides, uint32_t slot)
{
    return (StrideCount){strides->slots[slot].count,
                         strides->misses ? strides->misses[slot] : (DataMisses){0}};
}

StrideCount strides_total(const Strides *strides)
{
    StrideCount total = count_of(strides, STRIDES_IRREGULAR);
    for (uint32_t slot = 0; slot < strides->used; slot++) {
        const StrideCount count = count_of(strides, slot);
        total.count += count.count;
        data_misses_add(&total.misses, &count.misses);
    }
    return total;
}

void strides_list(const Strides *strides, ProfileStride row, GArray *rows)
{
    for (uint32_t slot = 0; slot <= strides->used; slot++) {
        row.regular = slot < strides->used;
        const StrideCount count = count_of(strides, row.regular ? slot : STRIDES_IRREGULAR);
        row.stride = row.regular ? strides->slots[slot].stride : 0;
        row.count = count.count;
        row.misses = count.misses;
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
