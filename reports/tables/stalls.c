#include "reports/tables/stalls.h"

static void tables_stalls(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "stalls", .title = "Stalls"},
        {.key = "count"},
        {.key = "stall_percent", .title = "Rate"},
        {.key = "cause", .title = "Cause"},
        {.key = "instruction"},
        {.title = "Opcode"},
        LOCATION_COLUMNS,
        {.key = "source"},
        {.title = "Source", .elision = ELIDE_END},
    };
    static const char *const causes[] = {"store forwarding", "denormal"};
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        const uint64_t counts[] = {row->counters.stalls.failed_forwards,
                                   row->counters.stalls.denormals};
        for (size_t k = 0; k < G_N_ELEMENTS(causes); k++) {
            if (counts[k] == 0)
                continue;
            const char *source = table_keep(table, labels_source(labels, row->file, row->line));
            TABLE_ADD(table, cell_count(counts[k]), cell_count(row->cost.instructions),
                      cell_share(counts[k], row->cost.instructions), cell_text(causes[k]),
                      cell_text(row->text), cell_text(row->opcode),
                      LOCATION_CELLS(table, labels, row), cell_text(source),
                      tables_source_or_function(table, labels, source, row->function));
        }
    }
    table_sort(table, "stalls");
}

const TableKind stall_tables[] = {
    {"stalls", "Instructions that stall", tables_stalls, .on_screen = tables_always,
     .needs = PART_STALLS},
    {0},
};
