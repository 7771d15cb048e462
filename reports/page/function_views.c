/* A view has a function's costs, its callers, its callees, its source lines and its disassembly.
 * Only the page shows these tables, so the keys of their columns are never written. */
#include "reports/page/function_views.h"

#include "reports/profile/call_pairs.h"
#include "reports/profile/schema/order.h"
#include "reports/tables/code_locations.h"

typedef enum { VIEW_COSTS, VIEW_CALLERS, VIEW_CALLEES, VIEW_SOURCE, VIEW_TABLES } ViewTable;

static const ProfileFunction *function_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->functions, ProfileFunction, index);
}

static void free_table(gpointer table)
{
    table_free(table);
}

static void free_view(gpointer data)
{
    FunctionView *view = data;
    if (view)
        g_ptr_array_unref(view->tables);
    g_free(view);
}

static FunctionView *view_new(const char *name, uint64_t needs_met)
{
    static const char *const names[VIEW_TABLES][2] = {
        {"costs", "Costs"}, {"callers", "Callers"}, {"callees", "Callees"}, {"source", "Source"}};
    FunctionView *view = g_new(FunctionView, 1);
    *view = (FunctionView){name, g_ptr_array_new_with_free_func(free_table)};
    for (ViewTable id = 0; id < VIEW_TABLES; id++) {
        Table *table = table_new(names[id][0], names[id][1]);
        table->needs_met = needs_met;
        g_ptr_array_add(view->tables, table);
    }
    return view;
}

/* Returns NULL if the function has no view. */
static Table *table_of(const GPtrArray *views, uint32_t function, ViewTable id)
{
    const FunctionView *view = views->pdata[MIN(function, views->len - 1)];
    return view ? view->tables->pdata[id] : NULL;
}

static void add_cost(Table *table, const Profile *profile, const char *scope, const Cost *cost,
                     const Counters *counters, uint64_t calls)
{
    TABLE_ADD(table, cell_text(scope), cell_count(cost->instructions),
              cell_share(cost->instructions, profile->totals.instructions),
              cell_ratio(cost->instructions, calls), COST_CELLS(cost), MISS_CELLS(counters));
}

static const char *describe_function(Table *table, const Labels *labels,
                                     const ProfileFunction *function)
{
    g_autofree char *line = labels_line(labels, function->file, function->line);
    g_autofree char *calls = display_quantity(function->calls, "call");
    const char *module = labels_module(labels, function->module);
    GString *text = g_string_new(NULL);
    if (labels->profile->has[PART_CALLS])
        g_string_append_printf(text, "%s. ", calls);
    if (module || line)
        g_string_append_printf(text, "Defined%s%s%s%s.", module ? " in " : "", module ? module : "",
                               line ? " at " : "", line ? line : "");
    return g_strchomp(table_keep(table, g_string_free(text, false)));
}

static void fill_costs(Table *table, const Labels *labels, uint32_t index)
{
    static const Column columns[] = {
        {.title = "Cost"},  {.title = "Instructions"},
        {.title = "Share"}, {.title = "Per call"},
        COST_COLUMNS,       MISS_COLUMNS(),
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    if (index == profile->functions->len) {
        const ProfileFunction rest = gather_no_function(profile);
        add_cost(table, profile, "Self", &rest.self, &rest.counters, 0);
        table->subtitle = "No symbol covers this code.";
        return;
    }
    const ProfileFunction *function = function_at(profile, index);
    table->subtitle = describe_function(table, labels, function);
    add_cost(table, profile, "Self", &function->self, &function->counters, function->calls);
    if (profile->has[PART_CALLS])
        add_cost(table, profile, "Inclusive", &function->inclusive, &function->inclusive_counters,
                 function->calls);
}

/* Adds the row for `other` to the callers or the callees of `one`. */
static void add_pair(Table *table, const Labels *labels, const CallPair *pair, uint32_t one,
                     uint32_t other)
{
    const Profile *profile = labels->profile;
    const ProfileInstruction *call =
        &g_array_index(profile->instructions, ProfileInstruction, pair->from);
    const ProfileFrame frame = {NULL, call->module, call->file, call->line, call->offset};
    const uint64_t cost = pair->instructions;
    Row *row = TABLE_ADD(
        table, cell_function(labels, other), cell_count(pair->calls),
        cell_if(cost > 0, cell_count(cost)),
        cell_if(cost > 0, cell_share(cost, function_at(profile, one)->inclusive.instructions)),
        cell_link(cell_text(table_keep(table, labels_frame(labels, &frame))), pair->caller));
    row->link_offset = call->offset;
    if (cost == 0 && table->remarks->len == 0)
        table_remark(table, "A call of a function that is already running has no cost of its own "
                            "here, so that recursion counts once.");
}

static int costliest_first(gconstpointer left, gconstpointer right)
{
    const CallPair *a = left, *b = right;
    const int order = ORDER(b->instructions, a->instructions);
    return order ? order : ORDER(b->calls, a->calls);
}

static void fill_pairs(const GPtrArray *views, const Labels *labels, ViewTable id)
{
    static const Column columns[] = {
        {.title = "Function", .elision = ELIDE_NAME},
        {.title = "Calls"},
        {.title = "Inclusive"},
        {.title = "Of function"},
        {.title = "At", .elision = ELIDE_START, .links_to_offset = true},
    };
    const Profile *profile = labels->profile;
    for (uint32_t i = 0; i < views->len; i++) {
        Table *table = table_of(views, i, id);
        if (!table)
            continue;
        TABLE_SET_COLUMNS(table, columns);
        if (!profile->has[PART_CALLS])
            table_remark(table, "Calls were not recorded (--counts-only).");
        else if (i == profile->functions->len)
            table_remark(table, "Calls are listed only for functions.");
    }
    if (!profile->has[PART_CALLS])
        return;
    g_autoptr(GArray) pairs = call_pairs_find(profile);
    g_array_sort(pairs, costliest_first);
    for (uint32_t i = 0; i < pairs->len; i++) {
        const CallPair *pair = &g_array_index(pairs, CallPair, i);
        const uint32_t one = id == VIEW_CALLERS ? pair->callee : pair->caller;
        const uint32_t other = id == VIEW_CALLERS ? pair->caller : pair->callee;
        if (table_of(views, one, id))
            add_pair(table_of(views, one, id), labels, pair, one, other);
    }
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        Table *table = table_of(views, i, id);
        if (!table || table->rows->len)
            continue;
        if (g_str_has_suffix(function_at(profile, i)->name, "@plt"))
            table_remark(table, "Calls through a PLT stub are listed under its target.");
        else
            table_remark(table, "None in the code that was counted.");
    }
}

static bool is_in_own_file(const Profile *profile, const LineCost *line)
{
    return line->function != PROFILE_NONE && line->file != PROFILE_NONE &&
           function_at(profile, line->function)->file == line->file;
}

/* A function's own file comes before those of the code that was inlined into it. */
static int compare_lines(gconstpointer left, gconstpointer right, gpointer profile)
{
    const LineCost *a = left, *b = right;
    if (a->function != b->function)
        return ORDER(a->function, b->function);
    if (a->file == b->file)
        return ORDER(a->line, b->line);
    const int order = ORDER(is_in_own_file(profile, b), is_in_own_file(profile, a));
    return order ? order : ORDER(a->file, b->file);
}

/* Returns a LineCost for each instruction. Those of one function and line are adjacent. */
static GArray *sort_by_line(const Profile *profile)
{
    GArray *lines = g_array_sized_new(false, false, sizeof(LineCost), profile->instructions->len);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        const LineCost line = {row->file, row->line, row->function, row->cost, row->counters};
        if (profile_has_line(row->file, row->line))
            g_array_append_val(lines, line);
    }
    g_array_sort_with_data(lines, compare_lines, (gpointer)profile);
    return lines;
}

static uint64_t self_instructions(const GPtrArray *views, uint32_t function)
{
    const Table *costs = table_of(views, function, VIEW_COSTS);
    return table_cell(costs, 0, 1)->integer;
}

/* A line that is inlined into several functions has here only its cost in this one. */
static void add_line(const GPtrArray *views, const Labels *labels, const LineCost *line)
{
    Table *table = table_of(views, line->function, VIEW_SOURCE);
    if (!table)
        return;
    TABLE_ADD(table, cell_count(line->cost.instructions),
              cell_share(line->cost.instructions, self_instructions(views, line->function)),
              cell_text(table_keep(table, labels_line(labels, line->file, line->line))),
              cell_text(table_keep(table, labels_indented_source(labels, line->file, line->line))),
              COST_CELLS(&line->cost), MISS_CELLS(&line->misses));
}

static void remark_on_missing_lines(Table *table, uint64_t self)
{
    uint64_t missing = self;
    for (uint32_t i = 0; i < table->rows->len; i++)
        missing -= table_cell(table, i, 0)->integer;
    g_autofree char *quantity = display_quantity(missing, "instruction");
    if (missing > 0 && table->rows->len == 0)
        table_remark(table, "This code has no line information; compile it with -g.");
    else if (missing > 0)
        table_remark(table, "%s had no line.", quantity);
}

static void fill_sources(const GPtrArray *views, const Labels *labels)
{
    static const Column columns[] = {
        {.title = "Instructions", .goes_first = true, .heat = true},
        {.title = "Of self", .goes_first = true},
        {.title = "Line", .elision = ELIDE_START, .goes_first = true},
        {.title = "Source", .elision = ELIDE_END, .goes_first = true},
        COST_COLUMNS,
        MISS_COLUMNS(.blank_zero = true),
    };
    for (uint32_t i = 0; i < views->len; i++)
        if (views->pdata[i])
            TABLE_SET_COLUMNS(table_of(views, i, VIEW_SOURCE), columns);
    g_autoptr(GArray) lines = sort_by_line(labels->profile);
    for (uint32_t i = 0; i < lines->len; i++) {
        LineCost *line = &g_array_index(lines, LineCost, i);
        if (i + 1 < lines->len && compare_lines(line, line + 1, (gpointer)labels->profile) == 0) {
            cost_add(&line[1].cost, &line->cost);
            counters_add(&line[1].misses, &line->misses);
        } else {
            add_line(views, labels, line);
        }
    }
    for (uint32_t i = 0; i < views->len; i++)
        if (views->pdata[i])
            remark_on_missing_lines(table_of(views, i, VIEW_SOURCE), self_instructions(views, i));
}

GPtrArray *function_views_new(const Labels *labels, const GPtrArray *tables, uint64_t top,
                              uint64_t needs_met)
{
    const Profile *profile = labels->profile;
    GPtrArray *views = g_ptr_array_new_with_free_func(free_view);
    for (uint32_t i = 0; i < tables->len; i++) {
        const Table *listing = tables->pdata[i];
        if (!listing->link)
            continue;
        FunctionView *view = view_new(listing->title, needs_met);
        view->listing = listing;
        g_ptr_array_set_size(views, (gint)profile->functions->len + 1);
        views->pdata[listing->link - 1] = view;
    }
    if (views->len == 0)
        return views;
    /* A function whose own instructions were not counted may still have calls. */
    for (uint32_t i = 0; top == 0 && i < profile->functions->len; i++)
        if (!views->pdata[i] &&
            (function_at(profile, i)->calls || function_at(profile, i)->inclusive.instructions))
            views->pdata[i] = view_new(labels_function(labels, i), needs_met);
    for (uint32_t i = 0; i < views->len; i++)
        if (views->pdata[i])
            fill_costs(table_of(views, i, VIEW_COSTS), labels, i);
    fill_pairs(views, labels, VIEW_CALLERS);
    fill_pairs(views, labels, VIEW_CALLEES);
    fill_sources(views, labels);
    return views;
}
