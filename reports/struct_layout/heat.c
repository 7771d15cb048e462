#include "reports/struct_layout/heat.h"

#include "reports/profile/schema/order.h"

#include <string.h>

static void clear_heat(gpointer heat)
{
    g_free(((LayoutHeat *)heat)->members);
    g_free(((LayoutHeat *)heat)->incomplete);
}

static int hottest_first(gconstpointer left, gconstpointer right)
{
    const uint64_t a = heat_accesses(&((const LayoutHeat *)left)->total);
    const uint64_t b = heat_accesses(&((const LayoutHeat *)right)->total);
    return ORDER(b, a);
}

static Heat without(Heat heat, const Heat *part)
{
    heat.loads -= MIN(heat.loads, part->loads);
    heat.stores -= MIN(heat.stores, part->stores);
    heat.misses.d1 -= MIN(heat.misses.d1, part->misses.d1);
    heat.misses.ll -= MIN(heat.misses.ll, part->misses.ll);
    return heat;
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
        const Heat own = without(field->heat, &field->repeated);
        heat_add(in_member ? &heat->members[field->member] : &heat->rest, &own);
        heat_add(&heat->total, &own);
        if (!in_member || !field->is_incomplete)
            continue;
        if (!heat->incomplete)
            heat->incomplete = g_new0(bool, heat->layout->members->len);
        heat->incomplete[field->member] = true;
    }
    for (uint32_t i = 0; i < heats->len; i++) {
        LayoutHeat *heat = &g_array_index(heats, LayoutHeat, i);
        if (heat->layout->is_union && heat_accesses(&heat->layout->heat)) {
            heat->total = heat->layout->heat;
            heat_add(&heat->total, &heat->rest);
        }
    }
    g_array_sort(heats, hottest_first);
    uint32_t count = 0;
    while (count < heats->len && heat_accesses(&g_array_index(heats, LayoutHeat, count).total))
        count++;
    return g_array_set_size(heats, count);
}

char *field_names_join(const char *list, const char *name)
{
    enum { LONGEST_LIST = 60 };
    if (g_str_has_suffix(list, "|..."))
        return g_strdup(list);
    return g_strconcat(list, "|", strlen(list) > LONGEST_LIST ? "..." : name, NULL);
}
