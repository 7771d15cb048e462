#include "reports/narrowing/narrowing.h"

#include "reports/labels/function_search.h"
#include "reports/profile/merge/merge.h"
#include "reports/profile/software_operations.h"

typedef struct {
    Profile *profile;
    uint32_t root;
    bool *is_own; /* For each function: all that it ran was within a call of the root. */
} Narrowing;

static ProfileFunction *function_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->functions, ProfileFunction, index);
}

static ProfileCall *call_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->call_edges, ProfileCall, index);
}

static bool is_own_instruction(const Narrowing *narrowing, uint32_t index)
{
    const GArray *rows = narrowing->profile->instructions;
    const uint32_t function =
        index == PROFILE_NONE ? index : g_array_index(rows, ProfileInstruction, index).function;
    return function != PROFILE_NONE && narrowing->is_own[function];
}

static bool add_callees(const Narrowing *narrowing)
{
    bool has_changed = false;
    for (uint32_t i = 0; i < narrowing->profile->call_edges->len; i++) {
        const ProfileCall *call = call_at(narrowing->profile, i);
        if (call->function != PROFILE_NONE && !narrowing->is_own[call->function] &&
            is_own_instruction(narrowing, call->from))
            has_changed = narrowing->is_own[call->function] = true;
    }
    return has_changed;
}

/* A call from outside the region has no edge, so it shows only in the function's count of calls. */
static bool remove_shared(const Narrowing *narrowing)
{
    const Profile *profile = narrowing->profile;
    uint64_t *calls = g_new0(uint64_t, profile->functions->len);
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *call = call_at(profile, i);
        if (call->function == PROFILE_NONE || calls[call->function] == UINT64_MAX)
            continue;
        calls[call->function] = is_own_instruction(narrowing, call->from)
                                    ? calls[call->function] + call->count - call->reentries
                                    : UINT64_MAX;
    }
    bool has_changed = false;
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        if (narrowing->is_own[i] && i != narrowing->root &&
            calls[i] != function_at(profile, i)->calls) {
            narrowing->is_own[i] = false;
            has_changed = true;
        }
    }
    g_free(calls);
    return has_changed;
}

/* The calls of the root stay, so that its callers are known. Their instructions count for nothing.
 */
static void keep_own_rows(const Narrowing *narrowing)
{
    Profile *profile = narrowing->profile;
    GArray *rows = profile->instructions;
    uint32_t *moved_to = g_new(uint32_t, rows->len);
    bool *calls_root = g_new0(bool, rows->len);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall call = *call_at(profile, i);
        const bool is_of_root = call.function == narrowing->root && call.from != PROFILE_NONE;
        if (is_of_root)
            calls_root[call.from] = true;
        if (is_of_root || is_own_instruction(narrowing, call.from))
            *call_at(profile, kept++) = call;
    }
    g_array_set_size(profile->call_edges, kept);
    kept = 0;
    for (uint32_t i = 0; i < profile->jumps->len; i++) {
        const ProfileJump jump = g_array_index(profile->jumps, ProfileJump, i);
        if (is_own_instruction(narrowing, jump.from) && is_own_instruction(narrowing, jump.to))
            g_array_index(profile->jumps, ProfileJump, kept++) = jump;
    }
    g_array_set_size(profile->jumps, kept);
    kept = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        ProfileInstruction row = g_array_index(rows, ProfileInstruction, i);
        const bool is_own = is_own_instruction(narrowing, i);
        if (!is_own) {
            g_clear_pointer(&row.operations, g_array_unref);
            row.cost = (Cost){0};
            row.counters = (Counters){};
        }
        moved_to[i] = kept;
        if (is_own || calls_root[i])
            g_array_index(rows, ProfileInstruction, kept++) = row;
    }
    g_array_set_size(rows, kept);
    for (uint32_t i = 0; i < profile->call_edges->len; i++)
        call_at(profile, i)->from = moved_to[call_at(profile, i)->from];
    for (uint32_t i = 0; i < profile->jumps->len; i++) {
        ProfileJump *jump = &g_array_index(profile->jumps, ProfileJump, i);
        *jump = (ProfileJump){moved_to[jump->from], moved_to[jump->to], jump->count};
    }
    g_free(moved_to);
    g_free(calls_root);
}

static void add_shared_callees(Profile *profile, uint32_t root)
{
    ProfileFunction rest = *function_at(profile, root);
    if (rest.inclusive.instructions <= profile->totals.instructions)
        return;
    for (size_t i = 0; i < sizeof(Cost) / sizeof(uint64_t); i++)
        ((uint64_t *)&rest.inclusive)[i] -=
            MIN(((uint64_t *)&rest.inclusive)[i], ((const uint64_t *)&profile->totals)[i]);
    counters_subtract(&rest.inclusive_counters, &profile->counters);
    const ProfileInstruction row = {PROFILE_NONE,
                                    profile->functions->len,
                                    PROFILE_NONE,
                                    .text = SHARED_CALLEES,
                                    .opcode = SHARED_CALLEES,
                                    .class = "unclassified",
                                    .cost = rest.inclusive,
                                    .counters = rest.inclusive_counters};
    const ProfileFunction function = {SHARED_CALLEES, PROFILE_NONE, PROFILE_NONE,
                                      .inclusive = rest.inclusive, rest.inclusive_counters};
    g_array_append_val(profile->instructions, row);
    g_array_append_val(profile->functions, function);
    profile_add_note(profile, SHARED_CALLEES " sums the callees that also ran for other code. The "
                                             "tables callees and call_tree tell them apart");
    profile_derive(profile);
}

/* Joins the subtrees of the root's outermost contexts. */
static void narrow_tree(Profile *profile, uint32_t root)
{
    g_autoptr(GArray) old = g_steal_pointer(&profile->call_details.tree);
    GArray *tree = profile->call_details.tree = g_array_new(false, true, sizeof(ProfileContext));
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    uint32_t *moved_to = g_new(uint32_t, old->len);
    for (uint32_t i = 0; i < old->len; i++) {
        const ProfileContext *context = &g_array_index(old, ProfileContext, i);
        const uint32_t parent =
            context->parent == PROFILE_NONE ? PROFILE_NONE : moved_to[context->parent];
        moved_to[i] = PROFILE_NONE;
        if (parent == PROFILE_NONE && context->function != root)
            continue;
        const uint64_t key = (uint64_t)parent << 32 | (context->function + parent * 2654435761U);
        moved_to[i] = GPOINTER_TO_UINT(g_hash_table_lookup(known, &key)) - 1;
        if (moved_to[i] == PROFILE_NONE) {
            moved_to[i] = tree->len;
            g_array_append_vals(tree, &(ProfileContext){parent, context->function}, 1);
            g_hash_table_insert(known, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(tree->len));
        }
        ProfileContext *sum = &g_array_index(tree, ProfileContext, moved_to[i]);
        sum->calls += context->calls;
        context_cost_add(&sum->self, &context->self);
        context_cost_add(&sum->inclusive, &context->inclusive);
    }
    g_free(moved_to);
}

/* Some of the root's contexts may have been summed with other functions'. */
static void complete_tree(Profile *profile, uint32_t root)
{
    GArray *tree = profile->call_details.tree;
    if (tree->len == 0)
        g_array_append_vals(tree, &(ProfileContext){PROFILE_NONE, root}, 1);
    ProfileContext *top = &g_array_index(tree, ProfileContext, 0);
    const Cost *all = &profile->totals;
    const ContextCost known = top->inclusive;
    if (known.instructions >= all->instructions)
        return;
    const ContextCost rest = {all->instructions - known.instructions,
                              all->traffic.loads - MIN(all->traffic.loads, known.loads),
                              all->traffic.stores - MIN(all->traffic.stores, known.stores),
                              all->flops - MIN(all->flops, known.flops)};
    context_cost_add(&top->inclusive, &rest);
    top->calls = function_at(profile, root)->calls;
    g_array_append_vals(tree, &(ProfileContext){0, PROFILE_NONE, 0, rest, rest}, 1);
}

/* Returns a copy with only the parts that are counted by instruction or by call. */
static Profile *copy_for_narrowing(const Profile *profile, GError **error)
{
    Profile view = *profile;
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++)
        view.has[id] &= id == PART_CALLS || id == PART_CALL_DETAILS || id == PART_CACHE ||
                        id == PART_BRANCH || id == PART_STALLS;
    Profile *copy = profile_merge((const Profile *[]){&view}, 1, 0, error);
    for (int i = 0; copy && i < 3; i++)
        g_array_set_size((GArray *[]){copy->threads, copy->system_calls, copy->vdso_calls}[i], 0);
    return copy;
}

static void describe_region(Profile *profile, uint32_t root)
{
    const ProfileFunction *function = function_at(profile, root);
    g_autofree char *region = profile_region(profile);
    profile->run.narrowed_from = profile_string(profile, region ? region : "a run");
    g_ptr_array_set_size(profile->run.functions, 0);
    g_ptr_array_add(profile->run.functions, (gpointer)function->name);
    profile->run.self |= !profile->has[PART_CALLS];
    profile->run.skip_calls = 0;
    profile->run.from = profile->run.to = NULL;
    profile->calls = function->calls;
    if (!profile->has[PART_CALLS])
        profile_add_note(
            profile, "the run had --counts-only, so the function's calls and callees are unknown");
}

Profile *profile_narrow(const Profile *profile, const char *function, const char *source,
                        GError **error)
{
    g_autoptr(Labels) labels = labels_new(profile);
    const uint32_t root = labels_choose_function(labels, function, source, error);
    if (root == PROFILE_NONE)
        return NULL;
    if (function_at(profile, root)->inclusive.instructions == profile->totals.instructions &&
        function_at(profile, root)->calls == profile->calls)
        return profile_merge(&profile, 1, UINT32_MAX, error);
    Profile *copy = copy_for_narrowing(profile, error);
    if (!copy)
        return NULL;
    const Narrowing narrowing = {copy, root, g_new0(bool, copy->functions->len)};
    narrowing.is_own[root] = true;
    while (add_callees(&narrowing))
        continue;
    while (remove_shared(&narrowing))
        continue;
    keep_own_rows(&narrowing);
    for (uint32_t i = 0; i < copy->functions->len; i++) {
        ProfileFunction *row = function_at(copy, i);
        if (!narrowing.is_own[i])
            *row = (ProfileFunction){row->name, row->module, row->file, row->line,
                                     .is_helper = row->is_helper};
    }
    g_free(narrowing.is_own);
    describe_region(copy, root);
    profile_derive(copy);
    add_shared_callees(copy, root);
    software_derive(copy);
    if (copy->has[PART_CALL_DETAILS]) {
        narrow_tree(copy, root);
        complete_tree(copy, root);
        /* As in a run, the calls of a region leave out its recursion. */
        copy->calls = g_array_index(copy->call_details.tree, ProfileContext, 0).calls;
    }
    return copy;
}
