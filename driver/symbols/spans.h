/* Sorted arrays of address ranges. An element may be any struct that begins with a Span. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high; /* `high` is outside */
} Span;

/* Sorts the elements and trims them until none overlap. The one that starts first keeps what two
 * share; of two that start together, the one that was added first. */
void spans_sort(GArray *spans);
/* The element that covers `address`, or NULL. */
void *spans_find(GArray *spans, uint64_t address);

/* These two serve any array whose elements begin with a 64-bit address. The sort is stable. */
void addresses_sort(GArray *array);
/* How many elements of a sorted array are at or below `address`. */
size_t addresses_up_to(GArray *array, uint64_t address);
