/* Maps from addresses, kept as sorted GArrays and searched by bisection. An element of an interval
 * map is any struct that begins with a Span. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A range of addresses, from `low` up to but not including `high`. */
typedef struct {
    uint64_t low, high;
} Span;

/* Sorts the elements and trims them until none overlap. Where two overlap, the one that starts
 * first keeps the shared addresses; if they start together, the one that was added first does. */
void spans_sort(GArray *spans);
/* Returns the element that covers `address`, or NULL. */
void *spans_find(GArray *spans, uint64_t address);

/* Sorts any array whose elements begin with a 64-bit address. The sort is stable. */
void addresses_sort(GArray *array);
/* Counts the elements of such a sorted array that are at or below `address`. */
size_t addresses_up_to(GArray *array, uint64_t address);
