/* Predicts the D1 misses that a piece of advice would save in the recorded run, and ranks the
 * advice on all structs by them. */
#pragma once

#include "reports/struct_layout/advice.h"

typedef struct {
    const LayoutHeat *heat;
    LayoutAdvice advice;
    bool has_misses; /* The profile has what the next three need. */
    /* `misses` are those of the data objects that hold the struct. A saving repeats the one before
     * it, or is 0, if its change does not help. */
    uint64_t misses, saved_by_reordering, saved_by_splitting;
} RankedAdvice;

/* Returns a RankedAdvice for each of `heats`, from which they borrow. Those that save the most
 * misses come first, and the others keep their order. A change that would save less than
 * ADVICE_COLD_PERCENT of the struct's misses, or a thousandth of the run's, is not advised, unless
 * it is a reordering that saves bytes and adds fewer misses than that. */
GArray *savings_rank(const Profile *profile, const GArray *heats);
