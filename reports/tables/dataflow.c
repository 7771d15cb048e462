#include "reports/tables/dataflow.h"

static uint64_t count_of(const GArray *operations, const ProfileOperation *wanted)
{
    for (uint32_t i = 0; i < operations->len; i++) {
        const ProfileOperation *row = &g_array_index(operations, ProfileOperation, i);
        if (g_str_equal(row->op, wanted->op) && g_str_equal(row->type, wanted->type))
            return row->count;
    }
    return 0;
}

static void tables_roles(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "op", .title = "Operation"},
        {.key = "type", .title = "Type"},
        {.key = "data", .title = "Data path", .blank_zero = true},
        {.key = "address", .title = "Addresses", .blank_zero = true},
        {.key = "control", .title = "Loop control", .blank_zero = true},
        {.key = "count", .title = "Total"},
    };
    const Profile *profile = labels->profile;
    const ProfileDataflow *roles = &profile->dataflow;
    TABLE_SET_COLUMNS(table, columns);
    bool adds_up = true;
    for (uint32_t i = 0; i < profile->operations->len; i++) {
        const ProfileOperation *row = &g_array_index(profile->operations, ProfileOperation, i);
        adds_up &= count_of(roles->data, row) + count_of(roles->address, row) +
                       count_of(roles->control, row) ==
                   row->count;
        TABLE_ADD(table, cell_text(row->op), cell_text(row->type),
                  cell_count(count_of(roles->data, row)), cell_count(count_of(roles->address, row)),
                  cell_count(count_of(roles->control, row)), cell_count(row->count));
    }
    for (uint32_t i = 0; i < roles->data->len; i++) {
        const ProfileOperation *row = &g_array_index(roles->data, ProfileOperation, i);
        if (count_of(profile->operations, row) == 0)
            TABLE_ADD(table, cell_text(row->op), cell_text(row->type), cell_count(row->count),
                      cell_count(0), cell_count(0), cell_count(0));
    }
    if (!adds_up)
        table_remark(
            table,
            "The data path has the source's operations, and the totals have the instructions'.");
    table_sort(table, "count");
    table_sort(table, "data");
}

static void tables_parallelism(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "model", .title = "Latency model"},
        {.key = "critical_path", .title = "Length in instructions"},
        {.key = "per_call", .title = "Instructions per call"},
        {.key = "parallelism", .title = "Parallelism"},
        {.key = "cycles", .title = "Length in cycles"},
        {.key = "cycles_per_call", .title = "Cycles per call"},
    };
    const Profile *profile = labels->profile;
    const bool is_timed = labels_has_timed_path(labels);
    const uint64_t cycles = profile->timed_path.cycles;
    const uint64_t calls = profile_calls_on_path(profile, profile->dataflow.path_calls);
    const uint64_t timed_calls = profile_calls_on_path(profile, profile->timed_path.calls);
    TABLE_SET_COLUMNS(table, columns);
    table->layout = LAYOUT_RECORD;
    TABLE_ADD(table, cell_if(is_timed, cell_text(profile->timed_path.model)),
              cell_count(profile->critical_path),
              cell_if(profile->calls > 1, cell_ratio(profile->critical_path, calls)),
              cell_ratio(profile->totals.instructions, profile->critical_path),
              cell_if(is_timed, cell_count(cycles)),
              cell_if(is_timed && profile->calls > 1, cell_ratio(cycles, timed_calls)));
    table_remark(
        table,
        "Parallelism is the instruction count divided by this length: how many could run at once.");
    if (labels_estimate(labels) && !model_is_cpu(labels_estimate(labels)->model))
        table_remark(table, "This is the compiled code's path, with its counters and spills. The "
                            "table 'schedule' has a circuit's.");
    if (calls < profile->calls)
        table_remark(table, "This is the longest path of any thread, and is divided by that "
                            "thread's calls.");
    if (profile->has[PART_TIMED_PATH] && !is_timed)
        table_remark(table,
                     "The path in cycles is left out: it was recorded with the latencies of %s.",
                     profile->timed_path.model ? profile->timed_path.model : "another model");
}

static void tables_path(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "cycles", .title = "Cycles"},
        {.key = "on_path", .title = "Times on path"},
        {.key = "percent", .title = "Share"},
        {.key = "count", .title = "Executed", .optional = true},
        {.key = "role", .title = "Role", .optional = true},
        {.key = "function"},
        {.key = "module"},
        {.key = "offset"},
        {.key = "instruction", .title = "Instruction", .elision = ELIDE_END},
        LINE_COLUMNS,
        {.title = "Line", .elision = ELIDE_START},
    };
    const Profile *profile = labels->profile;
    const bool is_timed = labels_has_timed_path(labels);
    TABLE_SET_COLUMNS(table, columns);
    if (is_timed)
        table->title = table_printf(table, "%s, by latency", table->title);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        const uint64_t times = is_timed ? row->on_timed_path : row->on_path;
        if (times == 0)
            continue;
        const char *line = table_keep(table, labels_line(labels, row->file, row->line));
        const char *function = labels_function(labels, row->function);
        TABLE_ADD(table, cell_if(is_timed, cell_count(row->path_cycles)), cell_count(times),
                  is_timed ? cell_share(row->path_cycles, profile->timed_path.cycles)
                           : cell_share(times, profile->critical_path),
                  cell_count(row->cost.instructions), cell_text(row->role), cell_text(function),
                  cell_text(labels_module_path(labels, row->module)), cell_address(row->offset),
                  cell_text(row->text), LINE_CELLS(labels, row),
                  line ? cell_text(line) : cell_function(labels, row->function));
    }
    table_sort(table, is_timed ? "cycles" : "on_path");
}

const TableKind dataflow_tables[] = {
    {"roles", "What the operations are for", tables_roles, .on_screen = tables_always,
     .never_cut = true, .needs = PART_DATAFLOW, .chapter = "Dataflow"},
    {"parallelism", "Critical path", tables_parallelism, .on_screen = tables_always,
     .never_cut = true, .needs = PART_DATAFLOW},
    {"path", "Instructions on the critical path", tables_path, .on_screen = tables_always,
     .needs = PART_DATAFLOW},
    {0},
};
