#include "reports/tables/calls/constant_time.h"

#include <inttypes.h>

static bool may_vary_in_time(const ProfileInstruction *row)
{
    for (uint32_t i = 0; row->operations && i < row->operations->len; i++) {
        const char *op = g_array_index(row->operations, ProfileOperation, i).op;
        if (g_str_equal(op, "div") || g_str_equal(op, "sqrt"))
            return true;
    }
    return false;
}

static uint32_t count_divisions(const Profile *profile)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < profile->instructions->len; i++)
        count += may_vary_in_time(&g_array_index(profile->instructions, ProfileInstruction, i));
    return count;
}

/* These instructions move a cache line, but count as no access, so their addresses are not known.
 */
static bool has_cache_hints(const Profile *profile)
{
    static const char *const prefixes[] = {"prefetch", "clflush", "clwb", "cldemote",
                                           "prf",      "pld",     "pli",  "cbo."};
    for (uint32_t i = 0; i < profile->opcodes->len; i++)
        for (size_t p = 0; p < G_N_ELEMENTS(prefixes); p++)
            if (g_str_has_prefix(g_array_index(profile->opcodes, ProfileCount, i).name,
                                 prefixes[p]))
                return true;
    return false;
}

static char *describe_difference(const Labels *labels, const ProfileDifference *difference,
                                 const ProfileInstruction *row)
{
    g_autofree char *place =
        labels_frame(labels, &(ProfileFrame){NULL, row->module, row->file, row->line, row->offset});
    g_autofree char *what = g_str_equal(difference->kind, "branch") ? g_strdup("goes another way")
                            : g_str_equal(difference->kind, "length")
                                ? g_strdup("accesses another number of bytes")
                                : g_strdup_printf("accesses %#" PRIx64 ", not %#" PRIx64,
                                                  difference->address, difference->other_address);
    return g_strdup_printf(
        "Not constant time: call %" PRIu64 " differs from call %" PRIu64 " at %s, where the %s %s.",
        difference->call, difference->other_call, place,
        g_str_equal(difference->kind, "branch") ? "branch" : "instruction", what);
}

static char *describe_agreement(const Profile *profile)
{
    g_autofree char *calls = display_quantity(profile->call_details.per_call.calls, "call");
    return g_strdup_printf(
        "All %s ran the same instructions and accessed the same addresses. That holds for the "
        "inputs tried, and proves nothing about others.%s%s",
        calls,
        has_cache_hints(profile)
            ? " Prefetches or cache flushes ran, whose addresses were not compared."
            : "",
        count_divisions(profile) ? " The divisions that ran may still take varying time." : "");
}

static void tables_constant_time(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "verdict", .title = "Verdict"},
        {.key = "kind"},
        {.key = "call"},
        {.key = "other_call"},
        {.key = "instructions_before"},
        {.key = "instruction", .title = "Instruction", .elision = ELIDE_END},
        {.title = "Function", .elision = ELIDE_NAME},
        LOCATION_COLUMNS,
        {.key = "source", .title = "Source", .elision = ELIDE_END, .optional = true},
    };
    const Profile *profile = labels->profile;
    const ProfileConstantTime *result = &profile->constant_time;
    const ProfileDifference *difference = &result->difference;
    TABLE_SET_COLUMNS(table, columns);
    if (!difference->kind || difference->instruction == PROFILE_NONE) {
        const Cell cells[G_N_ELEMENTS(columns)] = {cell_text(result->verdict)};
        table_add(table, cells, G_N_ELEMENTS(cells));
        g_ptr_array_add(table->findings,
                        g_strcmp0(result->verdict, CALLS_AGREE) == 0
                            ? describe_agreement(profile)
                            : g_strconcat("No verdict: ", result->reason, ".", NULL));
        return;
    }
    const ProfileInstruction *row =
        &g_array_index(profile->instructions, ProfileInstruction, difference->instruction);
    TABLE_ADD(table, cell_text(result->verdict), cell_text(difference->kind),
              cell_number(difference->call), cell_number(difference->other_call),
              cell_count(difference->instructions_before), cell_text(row->text),
              cell_function(labels, row->function), LOCATION_CELLS(table, labels, row),
              cell_text(table_keep(table, labels_source(labels, row->file, row->line))));
    g_ptr_array_add(table->findings, describe_difference(labels, difference, row));
    table_remark(table, "Public values count too: give all calls the same buffers and lengths, and "
                        "leave out one that sets things up with --skip-calls.");
}

static void tables_divisions(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "count", .title = "Count"},
        {.key = "instruction", .title = "Instruction", .elision = ELIDE_END},
        LOCATION_COLUMNS,
        {.key = "source", .title = "Source", .elision = ELIDE_END},
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        if (may_vary_in_time(row))
            TABLE_ADD(table, cell_count(row->cost.instructions), cell_text(row->text),
                      LOCATION_CELLS(table, labels, row),
                      cell_text(table_keep(table, labels_source(labels, row->file, row->line))));
    }
    table_sort(table, "count");
    if (table->rows->len > 0)
        table_remark(table, "The time of a division or a square root may depend on its operands.");
}

const TableKind constant_time_tables[] = {
    {"constant_time", "Constant time", tables_constant_time, PART_CONSTANT_TIME, tables_always},
    {"divisions", "Divisions", tables_divisions, PART_CONSTANT_TIME, tables_always,
     .never_cut = true},
    {0},
};
