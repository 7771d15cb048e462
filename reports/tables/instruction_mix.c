#include "reports/tables/instruction_mix.h"

#include "reports/profile/operand_form.h"
#include "reports/profile/software_operations.h"

#include <string.h>

/* Orders integer types before floating-point types, and narrow types before wide ones. */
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
    if (!labels->profile->has[PART_CALLS] && software_helper_instructions(labels->profile))
        table_warn(table, "Some operations were done in software, by helper functions; "
                          "record without --counts-only to see which.");
}

static void tables_software(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "op", .title = "Operation"},
        {.key = "type", .title = "Type"},
        {.key = "count", .title = "Count"},
        {.key = "instructions", .title = "Instructions"},
        {.key = "instructions_each", .title = "Instructions each"},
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
                  cell_function(labels, row->function));
    }
    table_sort(table, "instructions");
    if (table->rows->len)
        table_remark(table, "The other tables and the FLOPs count the helpers' instructions, "
                            "not these operations.");
}

void tables_classes(Table *table, const Labels *labels)
{
    tables_list_counts(table, "Class", labels->profile->classes);
}

static void tables_opcodes(Table *table, const Labels *labels)
{
    tables_list_counts(table, "Opcode", labels->profile->opcodes);
    table->beside = "classes";
}

static void tables_forms(Table *table, const Labels *labels)
{
    const Profile *profile = labels->profile;
    g_autoptr(OperandForms) forms = operand_forms_new(profile->arch);
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(ProfileCount));
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        if (row->cost.instructions == 0)
            continue;
        g_autofree char *form = operand_forms_describe(forms, row);
        uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(rows, form));
        if (number == 0) {
            char *name = table_keep(table, g_steal_pointer(&form));
            number = g_array_append_vals(counts, &(ProfileCount){name}, 1)->len;
            g_hash_table_insert(rows, name, GUINT_TO_POINTER(number));
        }
        g_array_index(counts, ProfileCount, number - 1).count += row->cost.instructions;
    }
    g_array_sort(counts, profile_count_order);
    tables_list_counts(table, "Form", counts);
}

static void tables_mix(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "branches_per_thousand", .title = "Branches"},
        {.key = "loads_per_thousand", .title = "Loads"},
        {.key = "stores_per_thousand", .title = "Stores"},
        {.key = "instructions", .title = "Instructions"},
        {.key = "function", .title = "Function", .elision = ELIDE_NAME},
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i <= profile->functions->len; i++) {
        const Cost *cost =
            i ? &g_array_index(profile->functions, ProfileFunction, i - 1).self : &profile->totals;
        const double thousands = (double)cost->instructions / 1000;
        if (cost->instructions > 0)
            TABLE_ADD(table, cell_real((double)cost->branches / thousands),
                      cell_real((double)cost->traffic.loads / thousands),
                      cell_real((double)cost->traffic.stores / thousands),
                      cell_count(cost->instructions),
                      i ? cell_function(labels, i - 1) : cell_text("(all)"));
    }
    table_sort(table, "instructions");
}

const TableKind instruction_mix_tables[] = {
    {"operations", "Operations by type", tables_operations, .on_screen = tables_always,
     .never_cut = true, .chapter = "Instructions"},
    {"software", "Operations done in software", tables_software, .needs = PART_CALLS,
     .on_screen = tables_always, .never_cut = true},
    {"classes", "Instruction classes", tables_classes, .on_screen = tables_always},
    {"opcodes", "Opcodes", tables_opcodes, .on_screen = tables_always},
    {"forms", "Opcodes by operand form", .build = tables_forms},
    {"mix", "Per thousand instructions", .build = tables_mix},
    {0},
};
