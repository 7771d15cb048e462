/* Builds a table of the executed instructions for each function. People see the source line
 * wherever it changes, a row for each gap in the code, and the name of each call's and jump's
 * target. CSV has the lines and gaps as columns of every instruction. */
#include "reports/tables/annotate.h"

#include "reports/labels/jump_targets.h"
#include "reports/profile/schema/order.h"

#include <inttypes.h>
#include <string.h>

#define NO_FUNCTION "(no function)"

enum { TARGET_WIDTH = 64, LISTED_TARGETS = 6 };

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
    {.key = "instruction"},
    {.title = "Instruction", .elision = ELIDE_END, .goes_first = true, .links_to_offset = true},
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

/* The column for people has no key, so it is found through its neighbour. */
static Row *add_aside(Table *table, Cell text)
{
    Cell cells[G_N_ELEMENTS(columns)] = {0};
    cells[table_column(table, "instruction") + 1] = text;
    Row *row = table_add(table, cells, G_N_ELEMENTS(cells));
    row->decoration = true;
    return row;
}

/* The view of the code outside all functions comes after those of the functions. */
static uint32_t view_of(const Labels *labels, uint32_t function)
{
    return MIN(function, labels->profile->functions->len);
}

/* A call leads to the top of its function's view, for which this returns 0. */
static uint64_t offset_to_show(const Labels *labels, const ProfileInstruction *from,
                               const JumpTarget *target)
{
    if (target->instruction == PROFILE_NONE ||
        (instruction_is_of(from, "call") && target->function != PROFILE_NONE))
        return 0;
    return instruction_at(labels, target->instruction)->offset;
}

/* A jump within a function is named by its target's source line, and any other by the target's
 * function. Returns NULL if there is no such name. */
static char *name_target(const Labels *labels, const ProfileInstruction *from,
                         const JumpTarget *target)
{
    if (target->function == from->function && offset_to_show(labels, from, target)) {
        const ProfileInstruction *to = instruction_at(labels, target->instruction);
        return labels_line(labels, to->file, to->line);
    }
    if (target->function == PROFILE_NONE)
        return NULL;
    g_autofree char *clean = display_clean(labels_function(labels, target->function));
    return display_elide(clean, TARGET_WIDTH, ELIDE_NAME);
}

static Cell name_only_target(Table *table, const Labels *labels, const ProfileInstruction *from,
                             const JumpTarget *target)
{
    g_autofree char *name = name_target(labels, from, target);
    /* A function without a symbol is named by its address. */
    if (name && g_str_has_prefix(name, "0x") && g_str_has_suffix(from->text, name))
        g_clear_pointer(&name, g_free);
    return cell_link(
        cell_text(name ? table_printf(table, "%s <%s>", from->text, name) : from->text),
        view_of(labels, target->function));
}

/* Adds a row for each of the most frequent targets of an indirect call or jump. */
static void list_targets(Table *table, const Labels *labels, const ProfileInstruction *from,
                         const GArray *targets)
{
    const uint32_t listed = targets->len > LISTED_TARGETS ? LISTED_TARGETS - 1 : targets->len;
    for (uint32_t i = 0; i < listed; i++) {
        const JumpTarget *target = &g_array_index(targets, JumpTarget, i);
        const uint64_t offset = offset_to_show(labels, from, target);
        g_autofree char *name = name_target(labels, from, target);
        g_autofree char *count = display_count(target->count);
        GString *text = g_string_new(NULL);
        g_string_printf(text, "  %s to", count);
        if (offset)
            g_string_append_printf(text, " 0x%" PRIx64, offset);
        if (name || !offset)
            g_string_append_printf(text, " <%s>", name ? name : NO_FUNCTION);
        const Cell cell = cell_text(table_keep(table, g_string_free(text, false)));
        add_aside(table, cell_link(cell, view_of(labels, target->function)))->link_offset = offset;
    }
    if (listed < targets->len) {
        g_autofree char *rest = display_quantity(targets->len - listed, "more target");
        add_aside(table, cell_text(table_printf(table, "  ... %s", rest)));
    }
}

/* Adds a row for the gap between two of a function's instructions, if there is one. Returns the
 * gap's size in bytes, or an empty cell if that is unknown or other code ran there. */
static Cell mark_gap(Table *table, const Labels *labels, uint32_t before, uint32_t after)
{
    const ProfileInstruction *a = instruction_at(labels, before);
    const ProfileInstruction *b = instruction_at(labels, after);
    if (after != before + 1 || a->module != b->module) {
        add_aside(table, cell_text("... other functions"));
        return cell_empty();
    }
    if (!a->bytes)
        return cell_empty();
    uint64_t end = a->offset + strlen(a->bytes) / 2;
    /* A jump over a prefix makes two instructions overlap. */
    if (b->offset <= end)
        return cell_count(0);
    g_autofree char *size = display_quantity(b->offset - end, "byte");
    add_aside(table, cell_text(table_printf(table, "... %s not run", size)));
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

static Table *build_listing(const char *name, const Labels *labels, const Listing *listing,
                            JumpTargets *jumps)
{
    const char *function = labels_function(labels, listing->function);
    Table *table = table_new(name, function ? function : NO_FUNCTION);
    TABLE_SET_COLUMNS(table, columns);
    table->link = view_of(labels, listing->function) + 1;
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
        const GArray *targets = jump_targets_of(jumps, indices[i]);
        const JumpTarget *only = targets->len == 1 ? &g_array_index(targets, JumpTarget, 0) : NULL;
        const Cell shown = only ? name_only_target(table, labels, row, only) : cell_text(text);
        Row *added = TABLE_ADD(
            table, cell_text(function), cell_text(labels_module_path(labels, row->module)),
            cell_count(cost->instructions), cell_count(cost->traffic.loads),
            cell_count(cost->traffic.stores), MISS_CELLS(&row->counters),
            cell_if(latency >= 0, cell_count((uint64_t)latency)),
            cell_share(cost->branches_taken, cost->branches), cell_address(row->offset),
            cell_text(text), shown, cell_text(row->class), gap, LINE_CELLS(labels, row),
            cell_text(source), cell_text(caption(table, labels, row, previous, source)));
        if (only)
            added->link_offset = offset_to_show(labels, row, only);
        else
            list_targets(table, labels, row, targets);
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
    g_autoptr(JumpTargets) jumps = jump_targets_new(labels->profile);
    for (uint32_t i = 0; i < shown; i++)
        g_ptr_array_add(tables,
                        build_listing(name, labels, &g_array_index(listings, Listing, i), jumps));
    if (count == 0) {
        Table *table = table_new(name, "Disassembly");
        TABLE_SET_COLUMNS(table, columns);
        g_ptr_array_add(tables, table);
    } else if (shown < count) {
        g_autofree char *rest = display_quantity(count - shown, "more function");
        table_remark(tables->pdata[tables->len - 1], "... %s; --top 0 shows all", rest);
    }
}
