/* Finds the fewest units and ports whose schedule ends in time.
 *
 * A search may make only so many schedules, fewer for a larger graph. It counts schedules and not
 * seconds, so that the result is the same on every machine. */
#pragma once

#include "reports/schedule/list_scheduler.h"

/* The most cycles that all calls may take together, and that any one may take. */
typedef struct {
    uint64_t total, worst;
} CycleTarget;

typedef struct {
    const TaskGraph *graph;
    ListScheduler *scheduler;
    const uint32_t *limits; /* The search chooses the counts that are UNLIMITED here. */
    GHashTable *tried;      /* This is the set of its Schedules. */
    uint32_t allowance;     /* Once it has tried this many, it refines no count any further. */
} Search;

/* The allowance is `effort` times that of a search for one design. */
Search search_begin(const TaskGraph *graph, ListScheduler *scheduler, const uint32_t *limits,
                    uint32_t effort);
void search_clear(Search *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static inline bool search_is_spent(const Search *search)
{
    return g_hash_table_size(search->tried) >= search->allowance;
}

/* Both return counts that meet the target, or NULL if not even unlimited ones do. The caller frees
 * them. The first is quick, and may leave a large count a few per cent too high. The second goes on
 * until no smaller design is left to try, or until the search is spent. */
uint32_t *search_small(Search *search, CycleTarget target);
uint32_t *search_smallest(Search *search, CycleTarget target);
