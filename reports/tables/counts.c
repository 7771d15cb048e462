/* The tables that count by name: operations, classes, opcodes, system calls and vDSO calls. */
#include "reports/tables/tables.h"

#include "reports/profile/software.h"

#include <string.h>

static bool is_unknown(const char *name)
{
    static const char *const names[] = {"undecoded", "(undecoded)", "unclassified", NULL};
    return g_strv_contains(names, name);
}

void tables_warn_of_unknown_instructions(Table *table, const Profile *profile)
{
    for (uint32_t i = 0; i < profile->classes->len; i++) {
        const ProfileCount *class = &g_array_index(profile->classes, ProfileCount, i);
        if (!is_unknown(class->name))
            continue;
        g_autofree char *noun = g_strconcat(class->name, " instruction", NULL);
        g_autofree char *quantity = display_quantity(class->count, noun);
        table_warn(table, "%s ran, whose operations%s are not counted.", quantity,
                   g_str_equal(class->name, "unclassified") ? "" : " and accesses");
    }
}

/* Integers before floats, and narrow before wide. */
static int compare_types(gconstpointer left, gconstpointer right)
{
    const char *a = left, *b = right;
    if ((*a == 'i') != (*b == 'i'))
        return *a == 'i' ? -1 : 1;
    return strverscmp(a, b);
}

void tables_operations(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "op", .title = "Operation"},
        {.key = "type", .title = "Type"},
        {.key = "count", .title = "Count"},
        {.key = "percent", .title = "Share"},
    };
    TABLE_SET_COLUMNS(table, columns);
    table->layout = LAYOUT_MATRIX;
    table->matrix_order = compare_types;
    const GArray *operations = labels->profile->operations;
    uint64_t whole = 0;
    for (uint32_t i = 0; i < operations->len; i++)
        whole += g_array_index(operations, ProfileOperation, i).count;
    for (uint32_t i = 0; i < operations->len; i++) {
        const ProfileOperation *row = &g_array_index(operations, ProfileOperation, i);
        TABLE_ADD(table, cell_text(row->op), cell_text(row->type), cell_count(row->count),
                  cell_share(row->count, whole));
    }
    table_sort(table, "count");
    tables_warn_of_unknown_instructions(table, labels->profile);
    if (!labels->profile->has_calls && software_helper_instructions(labels->profile))
        table_warn(table, "Some operations were done in software, by the compiler's helpers; "
                          "record without --counts-only to see which.");
}

void tables_software(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "op", .title = "Operation"},
        {.key = "type", .title = "Type"},
        {.key = "count", .title = "Count"},
        {.key = "instructions", .title = "Instructions"},
        {.key = "instructions_each", .title = "Each"},
        {.key = "percent", .title = "Share"},
        {.key = "function", .title = "Helper", .elision = ELIDE_END},
    };
    TABLE_SET_COLUMNS(table, columns);
    const Profile *profile = labels->profile;
    for (uint32_t i = 0; i < profile->software_operations->len; i++) {
        const ProfileSoftware *row =
            &g_array_index(profile->software_operations, ProfileSoftware, i);
        TABLE_ADD(table, cell_text(row->op), cell_text(row->type), cell_count(row->count),
                  cell_count(row->instructions), cell_ratio(row->instructions, row->count),
                  cell_share(row->instructions, profile->totals.instructions),
                  cell_text(labels_function(labels, row->function)));
    }
    table_sort(table, "instructions");
    if (table->rows->len)
        table_remark(table, "The other tables, and FLOPs, have the helpers' instructions instead.");
}

static void list_counts(Table *table, const char *title, const GArray *counts)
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

void tables_classes(Table *table, const Labels *labels)
{
    list_counts(table, "Class", labels->profile->classes);
}

void tables_opcodes(Table *table, const Labels *labels)
{
    list_counts(table, "Opcode", labels->profile->opcodes);
    table->beside = "classes";
}

void tables_system_calls(Table *table, const Labels *labels)
{
    list_counts(table, "Call", labels->profile->system_calls);
}

void tables_vdso_calls(Table *table, const Labels *labels)
{
    list_counts(table, "Call", labels->profile->vdso_calls);
    table->beside = "syscalls";
}
