#include "reports/struct_layout/heat.h"

#include "reports/profile/schema/order.h"

static void clear_heat(gpointer heat)
{
    g_free(((LayoutHeat *)heat)->members);
}

static int hottest_first(gconstpointer left, gconstpointer right)
{
    const uint64_t a = heat_accesses(&((const LayoutHeat *)left)->total);
    const uint64_t b = heat_accesses(&((const LayoutHeat *)right)->total);
    return ORDER(b, a);
}

GArray *layout_heat_gather(const Profile *profile)
{
    GArray *heats = g_array_new(false, false, sizeof(LayoutHeat));
    g_array_set_clear_func(heats, clear_heat);
    for (uint32_t i = 0; i < profile->fields.layouts->len; i++) {
        const ProfileLayout *layout = &g_array_index(profile->fields.layouts, ProfileLayout, i);
        const LayoutHeat heat = {i, layout, .members = g_new0(Heat, layout->members->len)};
        g_array_append_val(heats, heat);
    }
    for (uint32_t i = 0; i < profile->fields.rows->len; i++) {
        const ProfileField *field = &g_array_index(profile->fields.rows, ProfileField, i);
        if (field->layout == PROFILE_NONE)
            continue;
        LayoutHeat *heat = &g_array_index(heats, LayoutHeat, field->layout);
        const bool in_member = field->member < heat->layout->members->len;
        heat_add(in_member ? &heat->members[field->member] : &heat->rest, &field->heat);
        heat_add(&heat->total, &field->heat);
    }
    g_array_sort(heats, hottest_first);
    uint32_t count = 0;
    while (count < heats->len && heat_accesses(&g_array_index(heats, LayoutHeat, count).total))
        count++;
    return g_array_set_size(heats, count);
}
