/* Builds a table of the executed instructions for each function. People see the source line
 * wherever it changes, and a row for each gap in the code. CSV has the same facts as columns of
 * every instruction. */
#include "reports/tables/annotate.h"

#include "reports/profile/schema/order.h"

#include <string.h>

typedef struct {
    uint32_t function;
    uint64_t executed;
    GArray *instructions; /* These are ascending indexes into the profile's instructions. */
} Listing;

static const Column columns[] = {
    {.key = "function"},
    {.key = "module"},
    {.key = "count", .title = "Count", .goes_first = true, .heat = true},
    {.key = "loads", .title = "Loads", .optional_if_crowded = true, .blank_zero = true},
    {.key = "stores", .title = "Stores", .optional_if_crowded = true, .blank_zero = true},
    MISS_COLUMNS(.blank_zero = true),
    {.key = "latency", .title = "Latency", .needs = NEEDS_CPU},
    {.key = "taken_percent", .title = "Taken"},
    {.key = "offset", .title = "Offset", .goes_first = true},
    {.key = "instruction", .title = "Instruction", .elision = ELIDE_END, .goes_first = true},
    {.key = "class"},
    {.key = "bytes_not_run_before"},
    LINE_COLUMNS,
    {.key = "source"},
    {.title = "Source", .elision = ELIDE_END, .caption = true},
};

static const ProfileInstruction *instruction_at(const Labels *labels, uint32_t index)
{
    return &g_array_index(labels->profile->instructions, ProfileInstruction, index);
}

static void add_gap(Table *table, const char *text)
{
    Cell cells[G_N_ELEMENTS(columns)] = {0};
    cells[table_column(table, "instruction")] = cell_text(text);
    table_add(table, cells, G_N_ELEMENTS(cells))->decoration = true;
}

/* Adds a row for the gap between two of a function's instructions, if there is one. Returns the
 * gap's size in bytes, or an empty cell if that is unknown or other code ran there. */
static Cell mark_gap(Table *table, const Labels *labels, uint32_t before, uint32_t after)
{
    const ProfileInstruction *a = instruction_at(labels, before);
    const ProfileInstruction *b = instruction_at(labels, after);
    if (after != before + 1 || a->module != b->module) {
        add_gap(table, "... other functions");
        return cell_empty();
    }
    if (!a->bytes)
        return cell_empty();
    uint64_t end = a->offset + strlen(a->bytes) / 2;
    /* A jump over a prefix makes two instructions overlap. */
    if (b->offset <= end)
        return cell_count(0);
    g_autofree char *size = display_quantity(b->offset - end, "byte");
    add_gap(table, table_printf(table, "... %s not run", size));
    return cell_count(b->offset - end);
}

static const char *caption(Table *table, const Labels *labels, const ProfileInstruction *row,
                           const ProfileInstruction *previous, const char *source)
{
    g_autofree char *line = labels_line(labels, row->file, row->line);
    if (!line)
        return previous && profile_has_line(previous->file, previous->line) ? "(no line)" : NULL;
    if (previous && previous->file == row->file && previous->line == row->line)
        return NULL;
    return table_printf(table, "%s%s%s", line, source ? "  " : "", source ? source : "");
}

static Table *build_listing(const char *name, const Labels *labels, const Listing *listing)
{
    const char *function = labels_function(labels, listing->function);
    Table *table = table_new(name, function ? function : "(no function)");
    TABLE_SET_COLUMNS(table, columns);
    const uint32_t *indices = &g_array_index(listing->instructions, uint32_t, 0);
    const ProfileInstruction *previous = NULL;
    for (uint32_t i = 0; i < listing->instructions->len; i++) {
        const ProfileInstruction *row = instruction_at(labels, indices[i]);
        const Cost *cost = &row->cost;
        Cell gap = i ? mark_gap(table, labels, indices[i - 1], indices[i]) : cell_empty();
        const char *source = table_keep(table, labels_source(labels, row->file, row->line));
        const int32_t latency =
            labels->hardware.cpu ? labels->hardware.cpu->latencies[indices[i]] : -1;
        const char *text = row->text;
        if (text && g_strcmp0(row->class, "unclassified") == 0)
            text = table_printf(table, "(unclassified) %s", text);
        TABLE_ADD(table, cell_text(function), cell_text(labels_module_path(labels, row->module)),
                  cell_count(cost->instructions), cell_count(cost->traffic.loads),
                  cell_count(cost->traffic.stores), MISS_CELLS(&row->counters),
                  cell_if(latency >= 0, cell_count((uint64_t)latency)),
                  cell_share(cost->branches_taken, cost->branches), cell_address(row->offset),
                  cell_text(text), cell_text(row->class), gap, LINE_CELLS(labels, row),
                  cell_text(source), cell_text(caption(table, labels, row, previous, source)));
        previous = row;
    }
    const Cell share = cell_share(listing->executed, labels->profile->totals.instructions);
    g_autofree char *percent = cell_display(&share);
    g_autofree char *executed = display_quantity(listing->executed, "instruction");
    const char *module = labels_module(labels, instruction_at(labels, indices[0])->module);
    table->subtitle =
        table_printf(table, "%s (%s)%s%s", executed, percent, function && module ? " in " : "",
                     function && module ? module : "");
    return table;
}

static void clear_listing(gpointer listing)
{
    g_array_unref(((Listing *)listing)->instructions);
}

/* The sort is stable, so ties stay in the profile's order. */
static int hottest_first(gconstpointer left, gconstpointer right)
{
    const Listing *a = left, *b = right;
    return ORDER(b->executed, a->executed);
}

/* Returns a Listing for each function and one for the code outside all functions, hottest first. */
static GArray *gather_listings(const Labels *labels)
{
    uint32_t functions = labels->profile->functions->len;
    GArray *listings = g_array_new(false, false, sizeof(Listing));
    g_array_set_clear_func(listings, clear_listing);
    for (uint32_t i = 0; i <= functions; i++) {
        Listing listing = {i < functions ? i : PROFILE_NONE, 0,
                           g_array_new(false, false, sizeof(uint32_t))};
        g_array_append_val(listings, listing);
    }
    for (uint32_t i = 0; i < labels->profile->instructions->len; i++) {
        const ProfileInstruction *row = instruction_at(labels, i);
        Listing *listing = &g_array_index(listings, Listing, MIN(row->function, functions));
        listing->executed += row->cost.instructions;
        g_array_append_val(listing->instructions, i);
    }
    g_array_sort(listings, hottest_first);
    return listings;
}

void tables_annotate(GPtrArray *tables, const char *name, const Labels *labels, uint64_t top)
{
    g_autoptr(GArray) listings = gather_listings(labels);
    uint32_t count = 0;
    while (count < listings->len && g_array_index(listings, Listing, count).executed)
        count++;
    uint32_t shown = top ? (uint32_t)MIN(top, count) : count;
    for (uint32_t i = 0; i < shown; i++)
        g_ptr_array_add(tables, build_listing(name, labels, &g_array_index(listings, Listing, i)));
    if (count == 0) {
        Table *table = table_new(name, "Disassembly");
        TABLE_SET_COLUMNS(table, columns);
        g_ptr_array_add(tables, table);
    } else if (shown < count) {
        g_autofree char *rest = display_quantity(count - shown, "more function");
        table_remark(tables->pdata[tables->len - 1], "... %s; --top 0 shows all", rest);
    }
}
