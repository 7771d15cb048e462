/* The dependences between the kinds of node in one loop. Millions of nodes repeat a few of them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One pair of kinds may have a dependence within a turn, and another that the loop carries. */
typedef struct {
    uint32_t from, to;
    uint32_t distance; /* The value comes from at least this many turns earlier. */
} KindDependence;

typedef struct DependenceSet DependenceSet;

DependenceSet *dependence_set_new(void);
void dependence_set_add(DependenceSet *set, KindDependence dependence);
/* Frees the set, and returns its KindDependences in the order of dependence_order(). */
GArray *dependence_set_finish(DependenceSet *set);

/* Orders by `from`, by `to`, and then puts the carried dependence last. */
int dependence_order(const void *left, const void *right);
