#include "reports/diff/side.h"

#include "reports/labels/function_search.h"
#include "reports/profile/merge/merge.h"
#include "reports/profile/software_operations.h"
#include "reports/util/display.h"

#include <string.h>

G_DEFINE_QUARK(stepcount_diff_error, diff_error)

/* Returns the function inside which all instructions ran, or PROFILE_NONE. */
static uint32_t outermost_function(const Profile *profile)
{
    for (uint32_t i = 0; profile->has[PART_CALLS] && i < profile->functions->len; i++)
        if (diff_function(profile, i)->inclusive.instructions == profile->totals.instructions)
            return i;
    return PROFILE_NONE;
}

/* Returns the function that the run was told to count, or PROFILE_NONE unless there is exactly
 * one. Of those that a pattern names, only one may have run. */
static uint32_t traced_function(const Labels *labels)
{
    const GPtrArray *names = labels->profile->run.functions;
    g_autoptr(GArray) found =
        names->len == 1 ? labels_find_functions(labels, names->pdata[0]) : NULL;
    return found && found->len == 1 ? g_array_index(found, uint32_t, 0)
                                    : outermost_function(labels->profile);
}

static bool choose_function(DiffSide *side, const char *wanted, GError **error)
{
    side->root = labels_choose_function(side->labels, wanted, side->name, error);
    if (side->root == PROFILE_NONE)
        return false;
    side->calls = diff_function(side->profile, side->root)->calls;
    side->has_calls = side->profile->has[PART_CALLS];
    return true;
}

/* Tells whether a set of function indexes has this one. PROFILE_NONE may be a member. */
static bool has(GHashTable *set, uint32_t function)
{
    return g_hash_table_contains(set, GUINT_TO_POINTER(function));
}

static uint32_t caller_of(const Profile *profile, const ProfileCall *call)
{
    return call->from == PROFILE_NONE ? PROFILE_NONE
                                      : diff_instruction(profile, call->from)->function;
}

static void add_callees(GHashTable *set, const Profile *profile)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (uint32_t i = 0; i < profile->call_edges->len; i++) {
            const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, i);
            if (has(set, caller_of(profile, call)))
                has_grown |= g_hash_table_add(set, GUINT_TO_POINTER(call->function));
        }
    }
}

/* Returns a call from outside the set to any member other than `except`, or NULL. */
static const ProfileCall *find_entry(const Profile *profile, GHashTable *set, uint32_t except)
{
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, i);
        if (call->function != except && has(set, call->function) &&
            !has(set, caller_of(profile, call)))
            return call;
    }
    return NULL;
}

/* Fills `set` with the root and its callees. Returns why their counts are not the root's inclusive
 * cost, or NULL if they are. */
static char *find_root_and_callees(const DiffSide *side, GHashTable *set)
{
    const Profile *profile = side->profile;
    g_hash_table_add(set, GUINT_TO_POINTER(side->root));
    const Cost *inclusive = &diff_function(profile, side->root)->inclusive;
    if (profile->has[PART_CALLS] ? inclusive->instructions == profile->totals.instructions
                                 : traced_function(side->labels) == side->root) {
        for (uint32_t i = 0; i < profile->instructions->len; i++)
            g_hash_table_add(set, GUINT_TO_POINTER(diff_instruction(profile, i)->function));
        return NULL;
    }
    if (!profile->has[PART_CALLS])
        return g_strdup_printf("%s has no record of calls (--counts-only)", side->name);
    add_callees(set, profile);
    Cost sum = {0};
    for (uint32_t i = 0; i < profile->instructions->len; i++)
        if (has(set, diff_instruction(profile, i)->function))
            cost_add(&sum, &diff_instruction(profile, i)->cost);
    if (memcmp(&sum, inclusive, sizeof sum) == 0)
        return NULL;
    const ProfileCall *entry = find_entry(profile, set, side->root);
    const char *shared = entry ? labels_function(side->labels, entry->function) : NULL;
    return g_strdup_printf("in %s, %s ran both for %s and for other code", side->name,
                           shared ? shared : "some callee",
                           labels_function(side->labels, side->root));
}

/* Keeps only the software operations whose caller and helper are both in `set`. */
static void narrow_software(Profile *profile, GHashTable *set)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall call = g_array_index(profile->call_edges, ProfileCall, i);
        if (has(set, caller_of(profile, &call)) && has(set, call.function) &&
            call.function != PROFILE_NONE)
            g_array_index(profile->call_edges, ProfileCall, kept++) = call;
    }
    g_array_set_size(profile->call_edges, kept);
    software_derive(profile);
}

/* The strides tell which misses a prefetcher hides. This gives them the numbers that their
 * instructions will have. */
static void narrow_strides(Profile *profile, GHashTable *set)
{
    uint32_t *numbers = g_new(uint32_t, profile->instructions->len + 1);
    for (uint32_t i = 0, next = 0; i < profile->instructions->len; i++)
        numbers[i] = has(set, diff_instruction(profile, i)->function) ? next++ : PROFILE_NONE;
    GArray *strides = profile->objects.strides;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < strides->len; i++) {
        ProfileStride stride = g_array_index(strides, ProfileStride, i);
        stride.instruction =
            stride.instruction == PROFILE_NONE ? PROFILE_NONE : numbers[stride.instruction];
        if (stride.instruction != PROFILE_NONE)
            g_array_index(strides, ProfileStride, kept++) = stride;
    }
    g_array_set_size(strides, kept);
    g_free(numbers);
}

/* Keeps only the instructions of the functions in `set`, and the parts of the profile that can be
 * derived from instructions. */
static void narrow(DiffSide *side, GHashTable *set, bool lacks_callees)
{
    Profile *profile = side->copy;
    /* The critical path is the sum of each counted call's own path, so it can be split only between
     * such calls. */
    const bool keeps_path =
        !lacks_callees && !profile->run.self && !find_entry(profile, set, PROFILE_NONE);
    narrow_software(profile, set);
    narrow_strides(profile, set);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        ProfileInstruction row = *diff_instruction(profile, i);
        if (has(set, row.function))
            g_array_index(profile->instructions, ProfileInstruction, kept++) = row;
        else
            schema_clear(schema_find(&profile_schema, "instructions").schema, &row);
    }
    side->is_part = kept < profile->instructions->len;
    if (!side->is_part)
        return;
    g_array_set_size(profile->instructions, kept);
    GArray *stale[] = {profile->jumps, profile->call_edges, profile->addresses.areas};
    for (size_t i = 0; i < G_N_ELEMENTS(stale); i++)
        g_array_set_size(stale[i], 0);
    profile->has[PART_ADDRESSES] = profile->has[PART_HEAP] = profile->has[PART_OBJECTS] = false;
    side->lost_path = profile->has[PART_DATAFLOW] && (!keeps_path || profile->threads->len > 1);
    profile_derive(profile);
}

static bool open_side(DiffSide *side, const DiffInput *input, GError **error)
{
    *side = (DiffSide){input->profile, .name = input->name, .calls = input->profile->calls,
                       .has_calls = true};
    if (input->function) {
        side->profile = side->copy = profile_merge(&input->profile, 1, 0, error);
        if (!side->copy)
            return false;
    }
    side->labels = labels_new(side->profile);
    side->root = traced_function(side->labels);
    return !input->function || choose_function(side, input->function, error);
}

static void label_sides(DiffSide sides[SIDES], const DiffInput inputs[SIDES])
{
    const bool names_differ = !g_str_equal(inputs[OLD].name, inputs[NEW].name);
    for (int s = OLD; s < SIDES; s++) {
        const char *function = inputs[s].function;
        sides[s].label = !function      ? g_strdup(inputs[s].name)
                         : names_differ ? g_strdup_printf("%s in %s", function, inputs[s].name)
                                        : g_strdup(function);
    }
}

bool diff_sides_open(DiffSide sides[SIDES], const DiffInput inputs[SIDES], bool self,
                     DiffScope *scope, GError **error)
{
    if (!open_side(&sides[OLD], &inputs[OLD], error) ||
        !open_side(&sides[NEW], &inputs[NEW], error))
        return false;
    label_sides(sides, inputs);
    *scope = SCOPE_PROFILE;
    if (!inputs[OLD].function)
        return true;
    GHashTable *sets[SIDES];
    for (int s = OLD; s < SIDES; s++) {
        sets[s] = g_hash_table_new(NULL, NULL);
        sides[s].obstacle = find_root_and_callees(&sides[s], sets[s]);
    }
    *scope = self || sides[OLD].obstacle || sides[NEW].obstacle ? SCOPE_SELF : SCOPE_INCLUSIVE;
    for (int s = OLD; s < SIDES; s++) {
        const bool lacks_callees =
            *scope == SCOPE_SELF && (sides[s].obstacle || g_hash_table_size(sets[s]) > 1);
        if (lacks_callees) {
            g_hash_table_remove_all(sets[s]);
            g_hash_table_add(sets[s], GUINT_TO_POINTER(sides[s].root));
        }
        narrow(&sides[s], sets[s], lacks_callees);
        g_hash_table_unref(sets[s]);
        if (self)
            g_clear_pointer(&sides[s].obstacle, g_free);
    }
    return true;
}

void diff_side_clear(DiffSide *side)
{
    g_clear_pointer(&side->labels, labels_free);
    profile_free(side->copy);
    g_free(side->label);
    g_free(side->obstacle);
}
