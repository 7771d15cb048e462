#include "reports/profile/call_pairs.h"

#include "reports/profile/schema/order.h"

static uint32_t caller_of(const Profile *profile, const ProfileCall *call)
{
    return call->from == PROFILE_NONE
               ? PROFILE_NONE
               : g_array_index(profile->instructions, ProfileInstruction, call->from).function;
}

/* Returns, for each PLT stub that always led to one function, that function. Any other function
 * stands for itself. */
static uint32_t *find_targets(const Profile *profile)
{
    const uint32_t count = profile->functions->len;
    uint32_t *targets = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        targets[i] = PROFILE_NONE;
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, i);
        const uint32_t stub = caller_of(profile, call);
        if (stub == PROFILE_NONE ||
            !g_str_has_suffix(g_array_index(profile->functions, ProfileFunction, stub).name,
                              "@plt"))
            continue;
        const bool agrees = targets[stub] == PROFILE_NONE || targets[stub] == call->function;
        targets[stub] = agrees ? call->function : stub;
    }
    for (uint32_t i = 0; i < count; i++)
        targets[i] = targets[i] == PROFILE_NONE ? i : targets[i];
    return targets;
}

static int compare_pairs(gconstpointer left, gconstpointer right)
{
    const CallPair *a = left, *b = right;
    if (a->caller != b->caller)
        return ORDER(a->caller, b->caller);
    if (a->callee != b->callee)
        return ORDER(a->callee, b->callee);
    return ORDER(b->instructions, a->instructions);
}

static GArray *sum_pairs(GArray *pairs)
{
    g_array_sort(pairs, compare_pairs);
    CallPair *all = (CallPair *)(void *)pairs->data;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < pairs->len; i++) {
        if (kept == 0 || all[kept - 1].caller != all[i].caller ||
            all[kept - 1].callee != all[i].callee) {
            all[kept++] = all[i];
            continue;
        }
        all[kept - 1].calls += all[i].calls;
        all[kept - 1].instructions += all[i].instructions;
    }
    return g_array_set_size(pairs, kept);
}

/* A stub runs the same instructions each time, which are no part of its target's cost. */
static uint64_t inclusive_of(const Profile *profile, const ProfileCall *call, uint32_t target)
{
    const ProfileFunction *stub =
        &g_array_index(profile->functions, ProfileFunction, call->function);
    const uint64_t each =
        target != call->function && stub->calls ? stub->self.instructions / stub->calls : 0;
    return call->inclusive.instructions - MIN(call->inclusive.instructions, each * call->count);
}

GArray *call_pairs_find(const Profile *profile)
{
    uint32_t *targets = find_targets(profile);
    GArray *pairs = g_array_new(false, false, sizeof(CallPair));
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, i);
        const uint32_t caller = caller_of(profile, call);
        if (caller == PROFILE_NONE || call->function == PROFILE_NONE || targets[caller] != caller ||
            (call->count <= call->reentries && caller == call->function))
            continue;
        const CallPair pair = {caller, targets[call->function], call->from,
                               call->count - MIN(call->count, call->reentries),
                               inclusive_of(profile, call, targets[call->function])};
        g_array_append_val(pairs, pair);
    }
    g_free(targets);
    return sum_pairs(pairs);
}
