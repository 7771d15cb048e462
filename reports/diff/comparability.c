#include "reports/diff/comparability.h"

#include "reports/profile/call_limit.h"
#include "reports/util/display.h"

#include <string.h>

static const char *compare_caches(Diff *diff)
{
    static const char *const names[] = {"--i1", "--d1", "--ll"};
    const ProfileCaches *old = &diff->sides[OLD].profile->cache;
    const ProfileCaches *new = &diff->sides[NEW].profile->cache;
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
               ? "a critical path is known only for a function that was traced by itself, with its "
                 "callees; "
                 "record each with --func"
               : NULL;
}

static const char *check_timed_path(const Diff *diff)
{
    const Profile *first = diff->sides[OLD].profile, *second = diff->sides[NEW].profile;
    const bool is_alike =
        first->has[PART_TIMED_PATH] && second->has[PART_TIMED_PATH] &&
        g_strcmp0(first->timed_path.latencies, second->timed_path.latencies) == 0 &&
        (!diff->model || estimate_path_is_timed_by(first, diff->model));
    return is_alike ? NULL : "both runs must be recorded with --dataflow and the same --model";
}

/* Returns why a part cannot be compared although both sides have it, or NULL. */
static const char *find_difference(Diff *diff, PartId id)
{
    const Profile *old = diff->sides[OLD].profile, *new = diff->sides[NEW].profile;
    const ProfilePart *part = profile_part(id);
    if (id == PART_ADDRESSES || id == PART_OBJECTS)
        return old->has[PART_HEAP] != new->has[PART_HEAP]
                   ? "only one run tells the heap from other memory"
                   : NULL;
    if (id == PART_CACHE)
        return compare_caches(diff);
    if (id == PART_DATAFLOW)
        return check_path_of_functions(diff);
    return schema_settings_agree(&part->data, profile_part_data(old, id),
                                 profile_part_data(new, id))
               ? NULL
               : diff_printf(diff, "the %s differ", part->settings);
}

/* Returns why a part cannot be compared, or NULL. A part that neither side has needs no warning. */
static const char *check_part(Diff *diff, PartId id)
{
    const ProfilePart *part = profile_part(id);
    const DiffSide *old = &diff->sides[OLD], *new = &diff->sides[NEW];
    const bool in_old = old->profile->has[id], in_new = new->profile->has[id];
    const bool is_by_instruction = part->counters.field_count > 0 || id == PART_DATAFLOW;
    if (!is_by_instruction && (old->is_part || new->is_part))
        return diff_printf(
            diff,
            "%s are recorded for a whole run, not by function; record each function with --func",
            part->name);
    const DiffSide *lacking = in_old ? new : old;
    const ProfilePart *cause = profile_part(profile_part_to_blame(lacking->profile->has, id));
    const char *reason =
        in_old && in_new ? find_difference(diff, id)
        : lacking->profile->run.narrowed_from
            ? diff_printf(diff, "%s was narrowed by report --func, and lacks them", lacking->name)
            : diff_printf(diff, "%s was recorded %s %s", lacking->name,
                          cause->is_default ? "with" : "without", cause->option);
    if (reason && (in_old || in_new))
        DIFF_WARN(diff, "%c%s are left out: %s.", g_ascii_toupper(*part->name), part->name + 1,
                  reason);
    return reason;
}

/* An older profile lacks these, which is no reason for a warning. */
static const char *check_each_call(Diff *diff)
{
    for (const DiffSide *side = diff->sides; side < diff->sides + SIDES; side++) {
        if (side->is_part || side->profile->run.narrowed_from)
            return "single calls and the stack are recorded for a whole run; record each function "
                   "with --func";
        if (!side->profile->has[PART_EACH_CALL])
            return diff_printf(diff, "%s was recorded with --counts-only or by an older version",
                               side->name);
    }
    return NULL;
}

static DiffGaps find_gaps(Diff *diff)
{
    DiffGaps gaps = {0};
    /* The sections that use calls check for them, and no section shows fields. */
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++)
        if (id != PART_CALLS && id != PART_FIELDS && !profile_part(id)->is_detail)
            gaps.of[id] = check_part(diff, id);
    gaps.of[PART_EACH_CALL] = check_each_call(diff);
    gaps.of[PART_TIMED_PATH] =
        gaps.of[PART_DATAFLOW] ? gaps.of[PART_DATAFLOW] : check_timed_path(diff);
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
    const char *regions[] = {diff_keep(diff, profile_region(old->labels->profile)),
                             diff_keep(diff, profile_region(new->labels->profile))};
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
        diff->incomplete = diff_printf(diff, "%s%s%s: %s", diff->incomplete ? diff->incomplete : "",
                                       diff->incomplete ? "; " : "", side->name,
                                       profile_incomplete(side->labels->profile));
    if (profile->run.exit_status != 0 && profile->run.exit_status != PROFILE_NONE)
        DIFF_WARN(diff, "%s: the program ended with status %u.", side->name,
                  profile->run.exit_status);
    if (profile->uncounted_threads)
        DIFF_WARN(diff, "%s: %s ran uncounted.", side->name,
                  diff_keep(diff, display_quantity(profile->uncounted_threads, "thread")));
    const DiffSide *other = &diff->sides[side == &diff->sides[OLD] ? NEW : OLD];
    for (uint32_t i = 0; i < profile->notes->len; i++) {
        const char *note = profile->notes->pdata[i];
        if (g_str_equal(side->name, other->name) ||
            !g_ptr_array_find_with_equal_func(other->profile->notes, note, g_str_equal, NULL))
            DIFF_WARN(diff, "%s: %s", side->name, note);
        else if (side == &diff->sides[OLD])
            DIFF_WARN(diff, "%s and %s: %s", side->name, other->name, note);
    }
}

static const char *compare_calls(Diff *diff, const char *old_name, uint64_t old_calls,
                                 const char *new_name, uint64_t new_calls)
{
    if (old_calls == new_calls)
        return NULL;
    return diff_printf(diff,
                       "an incomplete run that stopped at --calls can be judged only against as "
                       "many calls, but %s has %s and %s has %s",
                       old_name, diff_keep(diff, display_quantity(old_calls, "call")), new_name,
                       diff_keep(diff, display_count(new_calls)));
}

/* Returns why incomplete runs allow no verdict, or NULL. */
static const char *check_verdict(Diff *diff)
{
    if (!diff->incomplete)
        return NULL;
    const DiffSide *old = &diff->sides[OLD], *new = &diff->sides[NEW];
    const Profile *runs[SIDES] = {old->labels->profile, new->labels->profile};
    for (int s = OLD; s < SIDES; s++)
        if (!runs[s]->complete && !call_limit_is_only_reason(runs[s]))
            return diff_printf(
                diff, "an incomplete run cannot be judged (%s)%s", diff->incomplete,
                runs[s]->run.summed > 1 && strstr(profile_incomplete(runs[s]), "at --calls")
                    ? "; the sum does not say how its other runs ended, so merge them again"
                    : "");
    const char *reason =
        compare_calls(diff, old->name, runs[OLD]->calls, new->name, runs[NEW]->calls);
    /* Several chosen functions share one limit, which may fall differently among them. */
    const bool is_shared = runs[OLD]->run.functions->len > 1 || runs[NEW]->run.functions->len > 1;
    if (!reason && is_shared && old->has_calls && new->has_calls)
        return compare_calls(diff, old->label, old->calls, new->label, new->calls);
    return reason;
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
    diff->no_verdict = check_verdict(diff);
    check_classes(diff, old);
    check_classes(diff, new);
    return find_gaps(diff);
}
