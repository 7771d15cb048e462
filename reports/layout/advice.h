/* Which members of a struct are cold, and what a better order, or a struct without them, saves.
 *
 * The cold members are the least accessed that together take at most 5% of the accesses; equals are
 * cold together or not at all. Adjacent bit-fields count and move as one. A flexible array takes
 * part in neither the 5% nor the lines, since its length is not the struct's. */
#pragma once

#include "reports/layout/heat.h"

enum { ADVICE_COLD_PERCENT = 5 };

/* One way to lay the struct out. Lines are those that hold a hot byte in an array that starts on a
 * line's boundary; one that two structs share counts once. */
typedef struct {
    uint64_t size;
    double lines_each; /* in an endless array */
    uint64_t lines;    /* in an array of all the instances */
} LineFootprint;

typedef struct {
    bool hot;
    bool moves_out;     /* it is cold, and neither fixed nor flexible */
    uint64_t bit;       /* where it starts when reordered */
    uint64_t split_bit; /* where it starts without those that move out, if it stays */
} MemberAdvice;

typedef struct {
    const char *obstacle; /* why there is no advice, "it is a union"; then all else is zero */
    LineFootprint now, reordered, split;
    /* Whether that takes fewer lines or, for the order, as many and fewer bytes. What does not help
     * has the footprint and the positions of the way before it. */
    bool reordering_helps, splitting_helps;
    MemberAdvice *members;
    /* The members' indexes: the fixed, the hot, the cold, the flexible. */
    uint32_t *order;
} LayoutAdvice;

LayoutAdvice layout_advise(const LayoutHeat *heat, uint64_t line_size);
void layout_advice_clear(LayoutAdvice *advice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LayoutAdvice, layout_advice_clear)
