/* A direct target is read from the instruction's text, so that it is also known for a branch that
 * was never taken, and in a profile without calls. Indirect targets come from the profile's jumps
 * and call edges. */
#include "reports/labels/jump_targets.h"

#include "reports/profile/schema/order.h"

#include <stdlib.h>
#include <string.h>

struct JumpTargets {
    const Profile *profile;
    GHashTable *taken; /* This maps an instruction's index to an array of JumpTarget. */
    GArray *direct;    /* This holds the last result, unless that is in `taken`. */
};

static const ProfileInstruction *instruction_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->instructions, ProfileInstruction, index);
}

static GArray *taken_from(JumpTargets *targets, uint32_t from)
{
    GArray *taken = g_hash_table_lookup(targets->taken, GUINT_TO_POINTER(from));
    if (!taken) {
        taken = g_array_new(false, false, sizeof(JumpTarget));
        g_hash_table_insert(targets->taken, GUINT_TO_POINTER(from), taken);
    }
    return taken;
}

static bool has_function(const GArray *taken, uint32_t function)
{
    for (uint32_t i = 0; i < taken->len; i++)
        if (g_array_index(taken, JumpTarget, i).function == function)
            return true;
    return false;
}

JumpTargets *jump_targets_new(const Profile *profile)
{
    JumpTargets *targets = g_new(JumpTargets, 1);
    *targets = (JumpTargets){profile,
                             g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                             g_array_new(false, false, sizeof(JumpTarget))};
    for (uint32_t i = 0; i < profile->jumps->len; i++) {
        const ProfileJump *jump = &g_array_index(profile->jumps, ProfileJump, i);
        if (jump->to == PROFILE_NONE)
            continue;
        const JumpTarget target = {instruction_at(profile, jump->to)->function, jump->to,
                                   jump->count};
        g_array_append_val(taken_from(targets, jump->from), target);
    }
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *call = &g_array_index(profile->call_edges, ProfileCall, i);
        const JumpTarget target = {call->function, PROFILE_NONE, call->count};
        GArray *taken = taken_from(targets, call->from);
        /* A jump into another function is among both the jumps and the call edges. */
        if (!has_function(taken, call->function))
            g_array_append_val(taken, target);
    }
    return targets;
}

void jump_targets_free(JumpTargets *targets)
{
    g_hash_table_unref(targets->taken);
    g_array_unref(targets->direct);
    g_free(targets);
}

/* Every instruction set has a direct target as its last operand. A number in that place means
 * something else after a memory operand, in RISC-V's jalr, and in Arm's arithmetic on the pc. */
static bool read_direct_target(const char *text, uint64_t *offset)
{
    const char *last = strrchr(text, ' ');
    if (!last || strchr(text, '[') || g_str_has_prefix(text, "jalr") || strstr(text, " pc,"))
        return false;
    last += strspn(last, " #");
    return g_str_has_prefix(last, "0x") &&
           g_ascii_string_to_unsigned(last + 2, 16, 0, UINT64_MAX, offset, NULL);
}

static int compare_places(const void *left, const void *right)
{
    const ProfileInstruction *a = left, *b = right;
    return a->module != b->module ? ORDER(a->module, b->module) : ORDER(a->offset, b->offset);
}

static int most_frequent_first(gconstpointer left, gconstpointer right)
{
    const JumpTarget *a = left, *b = right;
    return ORDER(b->count, a->count);
}

const GArray *jump_targets_of(JumpTargets *targets, uint32_t instruction)
{
    const Profile *profile = targets->profile;
    const ProfileInstruction *all = instruction_at(profile, 0), *row = &all[instruction];
    const bool is_call = instruction_is_of(row, "call");
    g_array_set_size(targets->direct, 0);
    if (!row->text ||
        !(is_call || instruction_is_of(row, "jump") || instruction_is_of(row, "branch")))
        return targets->direct;
    ProfileInstruction place = {.module = row->module};
    if (read_direct_target(row->text, &place.offset)) {
        const ProfileInstruction *to =
            bsearch(&place, all, profile->instructions->len, sizeof place, compare_places);
        if (to)
            g_array_append_vals(targets->direct, &(JumpTarget){to->function, (uint32_t)(to - all)},
                                1);
        /* A branch's edge may be that of falling through into another function. */
        if (to || !is_call)
            return targets->direct;
    }
    GArray *taken = g_hash_table_lookup(targets->taken, GUINT_TO_POINTER(instruction));
    if (!taken)
        return targets->direct;
    g_array_sort(taken, most_frequent_first);
    return taken;
}
