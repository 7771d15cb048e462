#include "reports/models/helper_substitution.h"

#include "reports/profile/merge/merge.h"
#include "reports/profile/software_operations.h"

static void take_bytes(Traffic *from, const Traffic *traffic)
{
    from->bytes_read -= MIN(from->bytes_read, traffic->bytes_read);
    from->bytes_written -= MIN(from->bytes_written, traffic->bytes_written);
}

static void take_from_area(Profile *profile, const char *name, const Traffic *traffic)
{
    for (uint32_t i = 0; i < profile->addresses.areas->len; i++) {
        ProfileArea *area = &g_array_index(profile->addresses.areas, ProfileArea, i);
        if (g_strcmp0(area->name, name) == 0)
            take_bytes(&area->traffic, traffic);
    }
}

static bool ran_only_helpers(const Profile *profile, uint32_t module)
{
    bool has_helper = false;
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        const ProfileFunction *function = &g_array_index(profile->functions, ProfileFunction, i);
        if (function->module != module || !function->self.instructions)
            continue;
        if (!function->is_helper)
            return false;
        has_helper = true;
    }
    return has_helper;
}

/* Takes the helpers' accesses out of the areas of memory. The globals of a library in which only
 * helpers ran are their tables of constants, which a design does not have to store. Nearly all
 * their other accesses go to the stack. */
static void take_accesses(Profile *profile, Traffic traffic)
{
    bool *is_of_helpers = g_new0(bool, profile->modules->len + 1);
    for (uint32_t i = 0; i < profile->modules->len; i++)
        is_of_helpers[i] = ran_only_helpers(profile, i);
    GArray *globals = profile->addresses.globals;
    for (uint32_t i = globals->len; i-- > 0;) {
        const ProfileGlobal *global = &g_array_index(globals, ProfileGlobal, i);
        if (global->module == PROFILE_NONE || !is_of_helpers[global->module])
            continue;
        take_from_area(profile, "globals", &global->traffic);
        take_bytes(&traffic, &global->traffic);
        g_array_remove_index(globals, i);
    }
    g_free(is_of_helpers);
    take_from_area(profile, "stack", &traffic);
}

/* Returns an instruction row that carries the operations, but counts as no executed instruction. */
static ProfileInstruction stand_in(const ProfileSoftware *row)
{
    static const char *const with_flops[] = {"add", "sub", "mul", "div", NULL};
    const bool has_flops = *row->type != 'i' && g_strv_contains(with_flops, row->op);
    GArray *operations = g_array_new(false, false, sizeof(ProfileOperation));
    g_array_append_vals(operations, &(ProfileOperation){row->op, row->type, row->count}, 1);
    return (ProfileInstruction){PROFILE_NONE,
                                PROFILE_NONE,
                                PROFILE_NONE,
                                .cost.flops = has_flops ? row->count : 0,
                                .operations = operations,
                                .role = "data"};
}

Profile *software_substitute(const Profile *profile)
{
    Profile *copy = profile->software_operations->len && software_is_accounted_for(profile)
                        ? profile_merge(&profile, 1, 0, NULL)
                        : NULL;
    if (!copy)
        return NULL;
    Cost removed = {0};
    for (uint32_t i = 0; i < copy->instructions->len; i++) {
        ProfileInstruction *row = &g_array_index(copy->instructions, ProfileInstruction, i);
        if (!software_is_in_helper(copy, i))
            continue;
        cost_add(&removed, &row->cost);
        row->cost = (Cost){0};
        row->counters = (Counters){};
        g_clear_pointer(&row->operations, g_array_unref);
    }
    take_accesses(copy, removed.traffic);
    for (uint32_t i = 0; i < copy->software_operations->len; i++) {
        const ProfileInstruction row =
            stand_in(&g_array_index(copy->software_operations, ProfileSoftware, i));
        g_array_append_val(copy->instructions, row);
    }
    profile_derive(copy);
    return copy;
}
