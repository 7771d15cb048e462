/* Sums the call graph's edges by caller and callee. */
#pragma once

#include "reports/profile/profile.h"

typedef struct {
    uint32_t caller, callee; /* Both are indexes of functions. */
    uint32_t from;           /* The index of the caller's instruction whose calls cost most. */
    uint64_t calls;
    uint64_t instructions; /* These are inclusive, as in a ProfileCall. */
} CallPair;

/* Returns an array of CallPair, ordered by caller and callee, which the caller frees. A call of a
 * PLT stub is taken for one of the function that the stub leads to. The profile must have
 * PART_CALLS. */
GArray *call_pairs_find(const Profile *profile);
