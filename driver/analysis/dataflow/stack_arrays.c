#include "driver/analysis/dataflow/stack_arrays.h"

enum { LINE = 64 };

StackArrays stack_arrays_make(void)
{
    return (StackArrays){g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void stack_arrays_clear(StackArrays *arrays)
{
    g_hash_table_unref(arrays->lines);
}

static uint64_t *mask_of(StackArrays *arrays, uint64_t line)
{
    if (arrays->last_mask && arrays->last_line == line)
        return arrays->last_mask;
    arrays->last_line = line;
    arrays->last_mask = g_hash_table_lookup(arrays->lines, GSIZE_TO_POINTER(line));
    if (!arrays->last_mask) {
        arrays->last_mask = g_new0(uint64_t, 1);
        g_hash_table_insert(arrays->lines, GSIZE_TO_POINTER(line), arrays->last_mask);
    }
    return arrays->last_mask;
}

void stack_arrays_add(StackArrays *arrays, uint64_t offset, uint64_t size)
{
    while (size > 0) {
        const uint64_t part = MIN(size, LINE - offset % LINE);
        uint64_t *mask = mask_of(arrays, offset / LINE);
        const uint64_t fresh = (UINT64_MAX >> (LINE - part) << offset % LINE) & ~*mask;
        if (fresh) {
            arrays->bytes += (uint64_t)__builtin_popcountll(fresh);
            *mask |= fresh;
        }
        offset += part;
        size -= part;
    }
}
