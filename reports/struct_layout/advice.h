/* Finds the cold members of a struct, and how many cache lines it would save to reorder the members
 * or to move the cold ones out.
 *
 * The cold members are the least accessed ones that together take at most 5% of the accesses.
 * Members with equal counts are all cold or all hot. Adjacent bit-fields count and move as one. A
 * flexible array counts towards neither the 5% nor the cache lines, since its length is not part of
 * the struct. */
#pragma once

#include "reports/struct_layout/heat.h"

enum { ADVICE_COLD_PERCENT = 5 };

/* The size and cache lines of one layout of the struct. A cache line counts if it holds a hot byte
 * in an array that starts on a line's boundary. A line that two structs share counts once. */
typedef struct {
    uint64_t size;
    double lines_each; /* This is the mean per struct in an endless array. */
    uint64_t lines;    /* This is the total for an array of all the instances. */
} LineFootprint;

typedef struct {
    bool hot;
    bool moves_out; /* A split moves the member out: it is cold, and neither fixed nor flexible. */
    uint64_t bit;   /* The member starts at this bit after reordering. */
    uint64_t split_bit; /* The member starts at this bit after a split, if it stays. */
} MemberAdvice;

typedef struct {
    /* This says why there is no advice, as in "it is a union". If it is set, all other members are
     * zero. */
    const char *obstacle;
    LineFootprint now, reordered, split;
    /* A change helps if it saves cache lines. Reordering also helps if it saves only bytes. If
     * reordering does not help, its figures repeat the present ones; if splitting does not, its
     * figures repeat those of reordering. */
    bool reordering_helps, splitting_helps;
    bool split_has_pointer; /* The split struct ends in a pointer to the members that move out. */
    /* This says why a change that would save cache lines is not advised, or is NULL. */
    const char *restraint;
    MemberAdvice *members;
    /* These are the members' indexes in the advised order: fixed, hot, cold, and then flexible or
     * virtual. */
    uint32_t *order;
} LayoutAdvice;

LayoutAdvice layout_advise(const LayoutHeat *heat, uint64_t line_size, uint64_t pointer_size);
/* Withdraws the reordering or the split, unless it is allowed. The advice must have no obstacle. */
void layout_advice_limit(LayoutAdvice *advice, const ProfileLayout *layout, bool may_reorder,
                         bool may_split);
void layout_advice_clear(LayoutAdvice *advice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LayoutAdvice, layout_advice_clear)
