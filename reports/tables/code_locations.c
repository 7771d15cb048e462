/* Counts instructions by function, by source line and by thread. Instructions that cannot be
 * attributed have a row of their own, so that each table adds up to the totals. */
#include "reports/tables/code_locations.h"

#include "reports/profile/schema/order.h"

#define NO_LINES "The counted code has no line information; compile it with -g."

static void add_function(Table *table, const Labels *labels, const ProfileFunction *function,
                         uint32_t index, bool has_calls)
{
    const char *label = index < labels->functions->len ? labels_function(labels, index) : NULL;
    uint64_t whole = labels->profile->totals.instructions;
    uint64_t self = function->self.instructions, inclusive = function->inclusive.instructions;
    Row *row = TABLE_ADD(
        table, cell_text(function->name), cell_count(self), cell_share(self, whole),
        cell_if(has_calls, cell_count(inclusive)), cell_if(has_calls, cell_share(inclusive, whole)),
        cell_if(has_calls, cell_count(function->calls)), COST_CELLS(&function->self),
        MISS_CELLS(&function->counters),
        cell_link(cell_text(label ? label : function->name), index),
        cell_text(labels_module_path(labels, function->module)), LINE_CELLS(labels, function));
    row->pinned = !label;
}

ProfileFunction gather_no_function(const Profile *profile)
{
    ProfileFunction rest = {.name = "(no function)", .module = PROFILE_NONE, .file = PROFILE_NONE};
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        if (row->function == PROFILE_NONE) {
            cost_add(&rest.self, &row->cost);
            counters_add(&rest.counters, &row->counters);
        }
    }
    return rest;
}

void tables_functions(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "function"},
        {.key = "instructions", .title = "Self"},
        {.key = "percent", .title = "Self %"},
        {.key = "inclusive_instructions", .title = "Inclusive"},
        {.key = "inclusive_percent", .title = "Incl. %"},
        {.key = "calls", .title = "Calls"},
        COST_COLUMNS,
        MISS_COLUMNS(),
        {.title = "Function", .elision = ELIDE_NAME},
        {.key = "module"},
        LINE_COLUMNS,
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        const ProfileFunction *function = &g_array_index(profile->functions, ProfileFunction, i);
        if (function->self.instructions || function->inclusive.instructions || function->calls)
            add_function(table, labels, function, i, profile->has[PART_CALLS]);
    }
    const ProfileFunction rest = gather_no_function(profile);
    if (rest.self.instructions)
        add_function(table, labels, &rest, profile->functions->len, false);
    table_sort(table, "instructions");
    if (!profile->has[PART_CALLS] && table->rows->len)
        table_remark(table, "Inclusive costs and calls were not recorded (--counts-only).");
}

static int compare_line_costs(gconstpointer left, gconstpointer right)
{
    const LineCost *a = left, *b = right;
    if (a->file != b->file)
        return ORDER(a->file, b->file);
    if (a->line != b->line)
        return ORDER(a->line, b->line);
    return ORDER(a->function, b->function);
}

static void add_line_cost(Table *table, const Labels *labels, const LineCost *line_cost)
{
    const char *line = table_keep(table, labels_line(labels, line_cost->file, line_cost->line));
    const char *source = table_keep(table, labels_source(labels, line_cost->file, line_cost->line));
    const char *function = labels_function(labels, line_cost->function);
    TABLE_ADD(table, LINE_CELLS(labels, line_cost), cell_count(line_cost->cost.instructions),
              cell_share(line_cost->cost.instructions, labels->profile->totals.instructions),
              COST_CELLS(&line_cost->cost), MISS_CELLS(&line_cost->misses), cell_text(source),
              cell_text(function), cell_text(line ? line : "(no line)"),
              tables_source_or_function(table, labels, source, line_cost->function));
}

GArray *gather_line_costs(const Profile *profile)
{
    const GArray *instructions = profile->instructions;
    GArray *line_costs = g_array_sized_new(false, false, sizeof(LineCost), instructions->len);
    for (uint32_t i = 0; i < instructions->len; i++) {
        const ProfileInstruction *row = &g_array_index(instructions, ProfileInstruction, i);
        LineCost line_cost = profile_has_line(row->file, row->line)
                                 ? (LineCost){row->file, row->line, PROFILE_NONE, row->cost}
                                 : (LineCost){PROFILE_NONE, 0, row->function, row->cost};
        line_cost.misses = row->counters;
        if (row->cost.instructions > 0 || !profile->run.narrowed_from)
            g_array_append_val(line_costs, line_cost);
    }
    g_array_sort(line_costs, compare_line_costs);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < line_costs->len; i++) {
        LineCost *line_cost = &g_array_index(line_costs, LineCost, i);
        if (i + 1 < line_costs->len && compare_line_costs(line_cost, line_cost + 1) == 0) {
            cost_add(&line_cost[1].cost, &line_cost->cost);
            counters_add(&line_cost[1].misses, &line_cost->misses);
        } else {
            g_array_index(line_costs, LineCost, kept++) = *line_cost;
        }
    }
    return g_array_set_size(line_costs, kept);
}

static void tables_lines(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        LINE_COLUMNS,
        {.key = "instructions", .title = "Instructions", .goes_first = true},
        {.key = "percent", .title = "Share", .goes_first = true},
        COST_COLUMNS,
        MISS_COLUMNS(),
        {.key = "source"},
        {.key = "function"},
        {.title = "Line", .elision = ELIDE_START, .goes_first = true},
        {.title = "Source", .elision = ELIDE_END, .goes_first = true},
    };
    TABLE_SET_COLUMNS(table, columns);
    g_autoptr(GArray) line_costs = gather_line_costs(labels->profile);
    for (uint32_t i = 0; i < line_costs->len; i++)
        add_line_cost(table, labels, &g_array_index(line_costs, LineCost, i));
    table_sort(table, "instructions");
    if (line_costs->len && g_array_index(line_costs, LineCost, 0).file == PROFILE_NONE)
        table_remark(table, NO_LINES);
}

static const Column source_columns[] = {
    {.key = "file"},
    {.key = "instructions", .title = "Instructions", .goes_first = true, .heat = true},
    {.key = "percent", .title = "Share", .goes_first = true},
    COST_COLUMNS,
    MISS_COLUMNS(.blank_zero = true),
    {.key = "line", .title = "Line", .goes_first = true},
    {.key = "source", .title = "Source", .elision = ELIDE_END, .goes_first = true},
};

/* The consecutive LineCosts that belong to one file. */
typedef struct {
    const LineCost *first;
    uint32_t count;
    uint64_t executed;
} FileLines;

static int hottest_file_first(gconstpointer left, gconstpointer right)
{
    const FileLines *a = left, *b = right;
    return ORDER(b->executed, a->executed);
}

static Table *build_source(const char *name, const Labels *labels, const FileLines *lines)
{
    const uint32_t file = lines->first->file;
    const uint64_t whole = labels->profile->totals.instructions;
    const char *path = labels_file_path(labels, file);
    Table *table = table_new(name, labels->files->pdata[file]);
    TABLE_SET_COLUMNS(table, source_columns);
    for (const LineCost *line_cost = lines->first; line_cost < lines->first + lines->count;
         line_cost++)
        TABLE_ADD(
            table, cell_text(path), cell_count(line_cost->cost.instructions),
            cell_share(line_cost->cost.instructions, whole), COST_CELLS(&line_cost->cost),
            MISS_CELLS(&line_cost->misses), cell_number(line_cost->line),
            cell_text(table_keep(table, labels_indented_source(labels, file, line_cost->line))));
    const Cell share = cell_share(lines->executed, whole);
    g_autofree char *percent = cell_display(&share);
    g_autofree char *executed = display_quantity(lines->executed, "instruction");
    table->subtitle =
        table_printf(table, "%s (%s)%s%s", executed, percent, path ? " in " : "", path ? path : "");
    return table;
}

void tables_source(GPtrArray *tables, const char *name, const Labels *labels, uint64_t top)
{
    g_autoptr(GArray) line_costs = gather_line_costs(labels->profile);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(FileLines));
    for (uint32_t i = 0; i < line_costs->len; i++) {
        const LineCost *line_cost = &g_array_index(line_costs, LineCost, i);
        if (line_cost->file == PROFILE_NONE)
            break;
        if (i == 0 || line_cost[-1].file != line_cost->file)
            g_array_append_vals(files, &(FileLines){line_cost}, 1);
        FileLines *lines = &g_array_index(files, FileLines, files->len - 1);
        lines->count++;
        lines->executed += line_cost->cost.instructions;
    }
    g_array_sort(files, hottest_file_first);
    const uint32_t shown = top ? (uint32_t)MIN(top, files->len) : files->len;
    for (uint32_t i = 0; i < shown; i++)
        g_ptr_array_add(tables, build_source(name, labels, &g_array_index(files, FileLines, i)));
    if (files->len == 0) {
        Table *table = table_new(name, "Source");
        TABLE_SET_COLUMNS(table, source_columns);
        table_remark(table, NO_LINES);
        g_ptr_array_add(tables, table);
    } else if (shown < files->len) {
        g_autofree char *rest = display_quantity(files->len - shown, "more file");
        table_remark(tables->pdata[tables->len - 1], "... %s; --top 0 shows all", rest);
    }
}

static void tables_threads(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "thread", .title = "Thread"},
        {.key = "calls", .title = "Calls"},
        {.key = "instructions", .title = "Instructions"},
        {.key = "percent", .title = "Share"},
        COST_COLUMNS,
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->threads->len; i++) {
        const ProfileThread *thread = &g_array_index(profile->threads, ProfileThread, i);
        TABLE_ADD(table, cell_number(thread->number), cell_count(thread->calls),
                  cell_count(thread->cost.instructions),
                  cell_share(thread->cost.instructions, profile->totals.instructions),
                  COST_CELLS(&thread->cost));
    }
    table_sort(table, "instructions");
}

static bool with_several_threads(const Labels *labels)
{
    return labels->profile->threads->len > 1;
}

const TableKind code_location_tables[] = {
    {"functions", "Instructions by function", tables_functions, .on_screen = tables_always},
    {"lines", "Instructions by source line", .build = tables_lines},
    {"threads", "Threads", tables_threads, .on_screen = with_several_threads},
    {0},
};
