/* The comparisons from which reports build their orders. Sorted arrays are searched with bsearch()
 * or g_array_binary_search(). */
#pragma once

#include <stdint.h>

/* Gives -1, 0 or 1. Unlike a subtraction, it cannot overflow. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Orders by one pair of values and, if those are equal, by a second. */
#define ORDER_BY_TWO(a, b, second_a, second_b)                                                     \
    ((a) != (b) ? ORDER(a, b) : ORDER(second_a, second_b))

/* Sorts an array of uint64_t, largest first. */
static inline int order_descending(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)b, *(const uint64_t *)a);
}
