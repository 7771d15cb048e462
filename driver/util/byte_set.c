#include "driver/util/byte_set.h"

enum { LINE = 64 };

ByteSet byte_set_make(void)
{
    return (ByteSet){g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void byte_set_clear(ByteSet *set)
{
    g_hash_table_unref(set->lines);
}

static uint64_t *mask_of(ByteSet *set, uint64_t line)
{
    if (set->last_mask && set->last_line == line)
        return set->last_mask;
    set->last_line = line;
    set->last_mask = g_hash_table_lookup(set->lines, GSIZE_TO_POINTER(line));
    if (!set->last_mask) {
        set->last_mask = g_new0(uint64_t, 1);
        g_hash_table_insert(set->lines, GSIZE_TO_POINTER(line), set->last_mask);
    }
    return set->last_mask;
}

void byte_set_add(ByteSet *set, uint64_t offset, uint64_t size)
{
    while (size > 0) {
        const uint64_t part = MIN(size, LINE - offset % LINE);
        uint64_t *mask = mask_of(set, offset / LINE);
        const uint64_t fresh = (UINT64_MAX >> (LINE - part) << offset % LINE) & ~*mask;
        if (fresh) {
            set->bytes += (uint64_t)__builtin_popcountll(fresh);
            *mask |= fresh;
        }
        offset += part;
        size -= part;
    }
}
