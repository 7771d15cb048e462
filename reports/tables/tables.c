#include "reports/tables/tables.h"

bool tables_always(const Labels *labels)
{
    return true;
}

static bool is_unknown(const char *name)
{
    static const char *const names[] = {"undecoded", "(undecoded)", "unclassified", NULL};
    return g_strv_contains(names, name);
}

static uint64_t count_shared(const Profile *profile)
{
    for (uint32_t i = 0; profile->run.narrowed_from && i < profile->opcodes->len; i++)
        if (g_str_equal(g_array_index(profile->opcodes, ProfileCount, i).name, SHARED_CALLEES))
            return g_array_index(profile->opcodes, ProfileCount, i).count;
    return 0;
}

void tables_warn_of_unknown_instructions(Table *table, const Profile *profile)
{
    for (uint32_t i = 0; i < profile->classes->len; i++) {
        const ProfileCount *class = &g_array_index(profile->classes, ProfileCount, i);
        const uint64_t shared =
            g_str_equal(class->name, "unclassified") ? count_shared(profile) : 0;
        if (shared > 0)
            table_warn(table, "The operations of " SHARED_CALLEES " are unknown.");
        if (!is_unknown(class->name) || (shared > 0 && class->count <= shared))
            continue;
        g_autofree char *noun = g_strconcat(class->name, " instruction", NULL);
        g_autofree char *quantity = display_quantity(class->count - shared, noun);
        table_warn(table, "%s ran, whose operations%s are not counted.", quantity,
                   g_str_equal(class->name, "unclassified") ? "" : " and accesses");
    }
}

void tables_list_counts(Table *table, const char *title, const GArray *counts)
{
    const Column columns[] = {
        {.key = "name", .title = title, .elision = ELIDE_END},
        {.key = "count", .title = "Count"},
        {.key = "percent", .title = "Share"},
    };
    table_set_columns(table, table_keep(table, g_memdup2(columns, sizeof columns)),
                      G_N_ELEMENTS(columns));
    uint64_t whole = 0;
    for (uint32_t i = 0; i < counts->len; i++)
        whole += g_array_index(counts, ProfileCount, i).count;
    for (uint32_t i = 0; i < counts->len; i++) {
        const ProfileCount *count = &g_array_index(counts, ProfileCount, i);
        Row *row = TABLE_ADD(table, cell_text(count->name), cell_count(count->count),
                             cell_share(count->count, whole));
        row->pinned = is_unknown(count->name);
    }
    table_sort(table, "count");
}

Cell tables_source_or_function(Table *table, const Labels *labels, const char *source,
                               uint32_t function)
{
    if (source || function == PROFILE_NONE)
        return cell_text(source);
    return cell_link(cell_text(table_printf(table, "in %s", labels_function(labels, function))),
                     function);
}
