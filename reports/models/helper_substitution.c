#include "reports/models/helper_substitution.h"

#include "reports/profile/merge/merge.h"
#include "reports/profile/software_operations.h"

/* Subtracts a helper's traffic from the stack, which is where helpers access everything except a
 * few tables of constants. */
static void take_from_stack(Profile *profile, const Traffic *traffic)
{
    for (uint32_t i = 0; i < profile->addresses.areas->len; i++) {
        ProfileArea *area = &g_array_index(profile->addresses.areas, ProfileArea, i);
        if (g_strcmp0(area->name, "stack") != 0)
            continue;
        area->traffic.bytes_read -= MIN(area->traffic.bytes_read, traffic->bytes_read);
        area->traffic.bytes_written -= MIN(area->traffic.bytes_written, traffic->bytes_written);
    }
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
    for (uint32_t i = 0; i < copy->instructions->len; i++) {
        ProfileInstruction *row = &g_array_index(copy->instructions, ProfileInstruction, i);
        if (!software_is_in_helper(copy, i))
            continue;
        take_from_stack(copy, &row->cost.traffic);
        row->cost = (Cost){0};
        row->counters = (Counters){};
        g_clear_pointer(&row->operations, g_array_unref);
    }
    for (uint32_t i = 0; i < copy->software_operations->len; i++) {
        const ProfileInstruction row =
            stand_in(&g_array_index(copy->software_operations, ProfileSoftware, i));
        g_array_append_val(copy->instructions, row);
    }
    profile_derive(copy);
    return copy;
}
