/* Sums any number of separate runs, made anywhere, as profile_merge() does. Memory follows the size
 * of the sum, not the number of runs. Whatever makes a run unlike the first becomes a note that
 * names it. */
#pragma once

#include "reports/profile/profile.h"

typedef struct MergeRuns MergeRuns;

MergeRuns *merge_runs_new(uint32_t max_allocations);
void merge_runs_free(MergeRuns *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MergeRuns, merge_runs_free)

/* Takes ownership of the profile, even on failure. Messages call it `name`. */
bool merge_runs_add(MergeRuns *runs, Profile *profile, const char *name, GError **error);

/* Returns the sum, which the caller frees. At least one run must have been added. The notes that
 * the merge itself added are also appended to `warnings`, and live as long as the sum. */
Profile *merge_runs_finish(MergeRuns *runs, GPtrArray *warnings, GError **error);

/* Returns the name of a part that `before` has and `after` lacks, or NULL. */
const char *merge_runs_lost_part(const Profile *before, const Profile *after);
