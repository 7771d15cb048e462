/* What of two sides can be compared, and what the reader must know of how they differ. */
#include "reports/diff/diff_private.h"

#include "reports/util/display.h"

#include <string.h>

typedef struct {
    size_t flag; /* where in Profile */
    const char *subject, *lack;
    bool is_by_instruction; /* and so is known for a function too */
} Part;

/* A part that neither side has needs no warning. */
static const char *check_part(Diff *diff, Part part, const char *difference)
{
    const DiffSide *old = &diff->sides[OLD], *new = &diff->sides[NEW];
    const bool in_old = G_STRUCT_MEMBER(const bool, old->profile, part.flag);
    const bool in_new = G_STRUCT_MEMBER(const bool, new->profile, part.flag);
    if (!part.is_by_instruction && (old->is_part || new->is_part))
        return "memory is recorded for a whole run, not by function; record each function with "
               "--func";
    const char *reason = in_old && in_new ? difference
                                          : diff_printf(diff, "%s was recorded %s",
                                                        in_old ? new->name : old->name, part.lack);
    if (reason && (in_old || in_new))
        DIFF_WARN(diff, "%s left out: %s.", part.subject, reason);
    return reason;
}

static const char *compare_caches(Diff *diff)
{
    static const char *const names[] = {"--i1", "--d1", "--ll"};
    const ProfileCaches *old = &diff->sides[OLD].profile->caches;
    const ProfileCaches *new = &diff->sides[NEW].profile->caches;
    const CacheGeometry pairs[][SIDES] = {
        {old->i1, new->i1}, {old->d1, new->d1}, {old->ll, new->ll}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const CacheGeometry *a = &pairs[i][OLD], *b = &pairs[i][NEW];
        if (memcmp(a, b, sizeof *a) != 0)
            return diff_printf(diff, "the caches differ, %s %ju,%ju,%ju against %ju,%ju,%ju",
                               names[i], (uintmax_t)a->size, (uintmax_t)a->ways, (uintmax_t)a->line,
                               (uintmax_t)b->size, (uintmax_t)b->ways, (uintmax_t)b->line);
    }
    return NULL;
}

static const char *check_path_of_functions(const Diff *diff)
{
    return diff->sides[OLD].lost_path || diff->sides[NEW].lost_path
               ? "it is known only for a function that was traced by itself, with its callees; "
                 "record each with --func"
               : NULL;
}

static const char *check_timed_path(const Diff *diff)
{
    const Profile *old = diff->sides[OLD].profile, *new = diff->sides[NEW].profile;
    const bool is_alike = old->has_timed_path &&
                          new->has_timed_path &&g_strcmp0(old->timed_path.latencies,
                                                          new->timed_path.latencies) == 0 &&
                          (!diff->model || estimate_path_is_timed_by(old, diff->model));
    return is_alike ? NULL : "both runs must be recorded with --dataflow and the same --model";
}

static DiffGaps find_gaps(Diff *diff)
{
    static const Part addresses = {offsetof(Profile, has_addresses), "Memory areas are",
                                   "with --counts-only"},
                      heap = {offsetof(Profile, has_heap), "Allocations are",
                              "with --no-heap or --counts-only"},
                      objects = {offsetof(Profile, has_objects), "Data objects are",
                                 "without --cache or --fields"},
                      cache = {offsetof(Profile, has_cache), "Cache misses are", "without --cache",
                               true},
                      branch = {offsetof(Profile, has_branch), "Mispredictions are",
                                "without --branch", true},
                      dataflow = {offsetof(Profile, has_dataflow), "The critical path is",
                                  "without --dataflow", true};
    const Profile *old = diff->sides[OLD].profile, *new = diff->sides[NEW].profile;
    const char *heap_apart =
        old->has_heap != new->has_heap ? "only one run tells the heap from other memory" : NULL;
    const bool predictors_differ =
        memcmp(&old->predictors, &new->predictors, sizeof old->predictors) != 0;
    DiffGaps gaps;
    gaps.addresses = check_part(diff, addresses, heap_apart);
    gaps.heap = check_part(diff, heap, NULL);
    gaps.objects = check_part(diff, objects, heap_apart);
    gaps.cache = check_part(diff, cache, compare_caches(diff));
    gaps.branch = check_part(diff, branch, predictors_differ ? "the predictors differ" : NULL);
    gaps.dataflow = check_part(diff, dataflow, check_path_of_functions(diff));
    gaps.timed_path = gaps.dataflow ? gaps.dataflow : check_timed_path(diff);
    return gaps;
}

static bool have_same_names(GPtrArray *first, GPtrArray *second)
{
    for (uint32_t i = 0; i < first->len; i++)
        if (!g_ptr_array_find_with_equal_func(second, first->pdata[i], g_str_equal, NULL))
            return false;
    return first->len == second->len;
}

static void check_regions(Diff *diff)
{
    const DiffSide *old = &diff->sides[OLD], *new = &diff->sides[NEW];
    const ProfileRun *first = &old->profile->run, *second = &new->profile->run;
    const char *regions[] = {diff_keep(diff, labels_region(old->labels)),
                             diff_keep(diff, labels_region(new->labels))};
    const bool differ =
        first->self != second->self || !have_same_names(first->skip, second->skip) ||
        (diff->scope == SCOPE_PROFILE && !have_same_names(first->functions, second->functions));
    if (differ && regions[OLD] && regions[NEW])
        DIFF_WARN(diff, "The regions differ: %s counted %s, but %s counted %s.", old->name,
                  regions[OLD], new->name, regions[NEW]);
    else if (diff->scope == SCOPE_INCLUSIVE && (first->self || first->skip->len) && regions[OLD])
        DIFF_WARN(diff, "Only callees that were counted are included: %s counted %s.", old->name,
                  regions[OLD]);
    if (old->has_calls && new->has_calls && old->calls != new->calls)
        DIFF_WARN(diff, "The counts are sums over %s in %s, but %s in %s.",
                  diff_keep(diff, display_quantity(old->calls, "call")), old->label,
                  diff_keep(diff, display_quantity(new->calls, "call")), new->label);
}

static void check_run(Diff *diff, const DiffSide *side)
{
    const Profile *profile = side->profile;
    if (!profile->complete)
        diff->incomplete =
            diff_printf(diff, "%s%s%s: %s", diff->incomplete ? diff->incomplete : "",
                        diff->incomplete ? "; " : "", side->name, labels_incomplete(side->labels));
    if (profile->run.exit_status != 0 && profile->run.exit_status != PROFILE_NONE)
        DIFF_WARN(diff, "%s: the program ended with status %u.", side->name,
                  profile->run.exit_status);
    if (profile->uncounted_threads)
        DIFF_WARN(diff, "%s: %s ran uncounted.", side->name,
                  diff_keep(diff, display_quantity(profile->uncounted_threads, "thread")));
    for (uint32_t i = 0; i < profile->notes->len; i++)
        DIFF_WARN(diff, "%s: %s", side->name, (const char *)profile->notes->pdata[i]);
}

static void check_classes(Diff *diff, const DiffSide *side)
{
    for (uint32_t i = 0; i < side->profile->classes->len; i++) {
        const ProfileCount *class = &g_array_index(side->profile->classes, ProfileCount, i);
        if (g_str_equal(class->name, "undecoded") || g_str_equal(class->name, "unclassified"))
            DIFF_WARN(diff, "%s ran %s instructions (%s), whose operations are not counted.",
                      side->label, class->name, diff_keep(diff, display_count(class->count)));
    }
}

DiffGaps diff_check(Diff *diff)
{
    const DiffSide *old = &diff->sides[OLD], *new = &diff->sides[NEW];
    const char *obstacle = old->obstacle ? old->obstacle : new->obstacle;
    if (obstacle)
        DIFF_WARN(diff,
                  "Callees are left out of both sides: %s. To include them, record each function "
                  "by itself with --func.",
                  obstacle);
    if (!g_str_equal(old->profile->arch, new->profile->arch))
        DIFF_WARN(diff,
                  "%s is for %s and %s for %s: operations and bytes can be compared, but an "
                  "instruction or an opcode does not mean the same in both.",
                  old->name, old->profile->arch, new->name, new->profile->arch);
    check_regions(diff);
    check_run(diff, old);
    if (!g_str_equal(old->name, new->name))
        check_run(diff, new);
    check_classes(diff, old);
    check_classes(diff, new);
    return find_gaps(diff);
}
