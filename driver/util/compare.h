/* The driver's comparators, for qsort() and GLib's sorts and trees, and its bisection. To find an
 * exact key, use bsearch() or g_array_binary_search(). */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Gives -1, 0 or 1. Unlike a subtraction, it cannot overflow. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Orders uint64_t elements, or structs by a uint64_t that is their first member. */
static inline int compare_uint64(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline int compare_uint32(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Orders the elements of an array of `char *`. A GList or a GTree of strings takes g_strcmp0(). */
static inline int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Orders integers that are stored in pointers. It suits g_tree_new_full(). */
static inline int compare_direct(const void *a, const void *b, void *unused)
{
    return COMPARE((uintptr_t)a, (uintptr_t)b);
}

/* Gives the first index below `count` for which `condition` is false, or else `count`. The macro
 * declares `index` for the condition, which must be true up to some index and false from there on:
 *
 *     const size_t first_above = PARTITION_POINT(i, count, sorted[i] <= key);
 */
#define PARTITION_POINT(index, count, condition)                                                   \
    ({                                                                                             \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (count); low_ < high_;) {                                              \
            const size_t index = low_ + (high_ - low_) / 2;                                        \
            if (condition)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = index;                                                                     \
        }                                                                                          \
        low_;                                                                                      \
    })
