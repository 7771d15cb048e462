#include "tests/unit/analysis/profile_rows.h"

#include <string.h>

const void *find_named(const GArray *rows, const char *name)
{
    const size_t size = g_array_get_element_size((GArray *)rows);
    for (uint32_t i = 0; i < rows->len; i++) {
        const void *row = rows->data + i * size;
        if (strcmp(*(const char *const *)row, name) == 0)
            return row;
    }
    return NULL;
}

static const void *require_named(const GArray *rows, const char *name)
{
    const void *row = find_named(rows, name);
    if (row)
        return row;
    fail_msg("there is no row for %s", name);
    g_assert_not_reached();
}

const ProfileFunction *function_row(const Profile *profile, const char *name)
{
    return require_named(profile->functions, name);
}

Traffic area_traffic(const Profile *profile, const char *name)
{
    return ((const ProfileArea *)require_named(profile->addresses.areas, name))->traffic;
}

Traffic global_traffic(const Profile *profile, const char *name)
{
    return ((const ProfileGlobal *)require_named(profile->addresses.globals, name))->traffic;
}

const ProfileAllocation *block_row(const Profile *profile, uint64_t id)
{
    for (uint32_t i = 0; i < profile->heap.allocations->len; i++)
        if (g_array_index(profile->heap.allocations, ProfileAllocation, i).id == id)
            return &g_array_index(profile->heap.allocations, ProfileAllocation, i);
    fail_msg("there is no row for block %" G_GUINT64_FORMAT, id);
    g_assert_not_reached();
}

static bool is_function(const Profile *profile, uint32_t row, const char *name)
{
    return strcmp(g_array_index(profile->functions, ProfileFunction, row).name, name) == 0;
}

ProfileCall edges_between(const Profile *profile, const char *caller, const char *callee)
{
    ProfileCall sum = {0};
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *edge = &g_array_index(profile->call_edges, ProfileCall, i);
        const ProfileInstruction *from =
            &g_array_index(profile->instructions, ProfileInstruction, edge->from);
        if (is_function(profile, from->function, caller) &&
            is_function(profile, edge->function, callee)) {
            sum.count += edge->count;
            cost_add(&sum.inclusive, &edge->inclusive);
        }
    }
    return sum;
}
