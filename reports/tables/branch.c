#include "reports/tables/branch.h"

#include "reports/document/top_rows.h"

static void tables_branches(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "kind", .title = "Branches"},
        {.key = "count", .title = "Count"},
        {.key = "mispredicts", .title = "Mispredicts"},
        {.key = "mispredict_percent", .title = "Mispredict rate"},
    };
    const Counters *misses = &labels->profile->counters;
    const uint64_t conditional = labels->profile->totals.branches;
    TABLE_SET_COLUMNS(table, columns);
    TABLE_ADD(table, cell_text("conditional"), cell_count(conditional),
              cell_count(misses->branch.mispredicts),
              cell_share(misses->branch.mispredicts, conditional));
    TABLE_ADD(table, cell_text("indirect"), cell_count(misses->branch.indirect_branches),
              cell_count(misses->branch.indirect_mispredicts),
              cell_share(misses->branch.indirect_mispredicts, misses->branch.indirect_branches));
}

static void tables_mispredicts(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "mispredicts", .title = "Mispredicts"},
        {.key = "percent", .title = "Share"},
        {.key = "count"},
        {.key = "mispredict_percent", .title = "Miss rate"},
        {.key = "taken_percent", .title = "Taken"},
        {.key = "kind"},
        {.key = "instruction"},
        {.title = "Opcode"},
        LOCATION_COLUMNS,
        {.key = "source"},
        {.title = "Source", .elision = ELIDE_END},
    };
    const Profile *profile = labels->profile;
    const uint64_t whole =
        profile->counters.branch.mispredicts + profile->counters.branch.indirect_mispredicts;
    TABLE_SET_COLUMNS(table, columns);
    g_autoptr(TopRows) top = top_rows_new(table);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        const uint64_t wrong =
            row->counters.branch.mispredicts + row->counters.branch.indirect_mispredicts;
        const uint64_t count = row->cost.branches + row->counters.branch.indirect_branches;
        if (wrong == 0 || !top_rows_admit(top, (RowRank){wrong}, cell_share(wrong, whole)))
            continue;
        const char *source = table_keep(table, labels_source(labels, row->file, row->line));
        TABLE_ADD(table, cell_count(wrong), cell_share(wrong, whole), cell_count(count),
                  cell_share(wrong, count),
                  cell_share(row->cost.branches_taken, row->cost.branches),
                  cell_text(row->cost.branches ? "conditional" : "indirect"), cell_text(row->text),
                  cell_text(row->opcode), LOCATION_CELLS(table, labels, row), cell_text(source),
                  tables_source_or_function(table, labels, source, row->function));
    }
    table_sort(table, "mispredicts");
}

const TableKind branch_tables[] = {
    {"branches", "Simulated branch prediction", tables_branches, .on_screen = tables_always,
     .never_cut = true, .needs = PART_BRANCH, .chapter = "Branches and caches"},
    {"mispredicts", "Most mispredicted branches", tables_mispredicts, .on_screen = tables_always,
     .needs = PART_BRANCH},
    {0},
};
