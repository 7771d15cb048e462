/* Sorts each instruction's data misses by what a processor can do about them. */
#pragma once

#include "reports/profile/profile.h"

typedef enum {
    MISS_PREFETCHED, /* It came at a short stride, which a prefetcher follows. */
    MISS_OVERLAPPED, /* It was not foreseen, but the next ones need not wait for it. */
    MISS_DEPENDENT,  /* The next address is in the line that it brings, as in a linked list. */
    MISS_KINDS,
} MissKind;

typedef struct {
    DataMisses of[MISS_KINDS];
} SortedMisses;

/* Returns an array with an element for each instruction, which the caller frees. No miss is
 * dependent unless `has_dataflow`. */
SortedMisses *miss_kinds_sort(const Profile *profile, bool has_dataflow);
