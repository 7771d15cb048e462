/* Builds a table for each accessed struct, with advice on its layout. People see a row for each
 * hole and for the start of each cache line, and read the advice as sentences. CSV has the same
 * facts as columns. */
#include "reports/tables/memory/layout.h"

#include "reports/struct_layout/savings.h"

#include <math.h>

#define FULL_BAR "########"

static const Column member_columns[] = {
    {.key = "type"},
    {.key = "member"},
    {.key = "offset", .title = "Offset"},
    {.key = "size"},
    {.title = "Size", .sorted_by = "size"},
    {.key = "bit_offset"},
    {.key = "bit_size"},
    {.key = "hole_before"},
    {.key = "accesses", .title = "Accesses", .heat = true},
    {.key = "loads"},
    {.key = "stores"},
    {.key = "percent", .title = "Share"},
    {.key = "hot"},
    {.title = "Heat", .bar = true, .sorted_by = "accesses"},
    {.key = "d1_misses", .title = "D1 misses", .needs = PART_CACHE},
    {.key = "ll_misses", .needs = PART_CACHE},
    {.key = "proposed_offset"},
    {.key = "split_offset"},
    {.title = "Member", .elision = ELIDE_END},
    {.key = "member_type", .title = "Type", .elision = ELIDE_NAME, .optional = true},
    {.key = "is_incomplete"},
};

typedef struct {
    Table *table;
    const LayoutHeat *heat;
    const LayoutAdvice *advice;
    uint64_t line_size, hottest;
    /* The rows so far end at the offset `end`, and `line` is the last cache line that was
     * marked. */
    uint64_t end, line;
} View;

static const ProfileMember *member_at(const LayoutHeat *heat, uint32_t index)
{
    return &g_array_index(heat->layout->members, ProfileMember, index);
}

static const char *name_of(const ProfileMember *member)
{
    return member->name ? member->name : "(anonymous)";
}

static void add_mark(View *view, uint64_t offset, Cell size, const char *text)
{
    Cell cells[G_N_ELEMENTS(member_columns)] = {0};
    cells[table_column(view->table, "offset")] = cell_count(offset);
    /* The columns for people have no key, so they are found through their neighbours. */
    cells[table_column(view->table, "size") + 1] = size;
    cells[table_column(view->table, "member_type") - 1] = cell_text(text);
    table_add(view->table, cells, G_N_ELEMENTS(cells))->decoration = true;
}

/* Adds a row for the start of the cache line that holds `offset`, unless it has one already. */
static void mark_line(View *view, uint64_t offset)
{
    if (view->line_size == 0 || offset / view->line_size <= view->line)
        return;
    view->line = offset / view->line_size;
    g_autofree char *number = display_count(view->line);
    add_mark(view, view->line * view->line_size, cell_empty(),
             table_printf(view->table, "-- cache line %s --", number));
}

/* Adds a row for any unused bytes before `offset`, and returns how many there are. */
static uint64_t mark_hole(View *view, uint64_t offset, const char *text)
{
    if (offset <= view->end)
        return 0;
    mark_line(view, view->end);
    add_mark(view, view->end, cell_count(offset - view->end), text);
    return offset - view->end;
}

static const char *heat_bar(const View *view, uint64_t accesses)
{
    const size_t full = sizeof FULL_BAR - 1;
    const double share = accesses ? (double)accesses / (double)view->hottest : 0;
    return &FULL_BAR[full - (size_t)ceil(share * (double)full)];
}

static void add_member(View *view, uint32_t index)
{
    Table *table = view->table;
    const ProfileMember *member = member_at(view->heat, index);
    const Heat *heat = &view->heat->members[index];
    const uint64_t accesses = heat_accesses(heat);
    const bool advised = !view->advice->obstacle;
    const MemberAdvice advice = advised ? view->advice->members[index] : (MemberAdvice){true};
    const bool stays = view->advice->splitting_helps && !advice.moves_out;
    const bool is_incomplete = layout_heat_is_incomplete(view->heat, index);
    const bool known = !is_incomplete || accesses > 0;
    const char *bar = advice.hot ? heat_bar(view, accesses) : "cold";
    const uint64_t hole = mark_hole(view, member->offset, "(hole)");
    mark_line(view, member->offset);
    view->end = MAX(view->end, member->offset + member->size);
    TABLE_ADD(
        table, cell_text(view->heat->layout->name), cell_text(name_of(member)),
        cell_count(member->offset), cell_count(member->size),
        member->bit_size ? cell_text(table_printf(table, ":%u", member->bit_size))
                         : cell_count(member->size),
        cell_if(member->bit_size, cell_count(member->bit_offset)),
        cell_if(member->bit_size, cell_count(member->bit_size)), cell_count(hole),
        cell_if(known, cell_count(accesses)), cell_if(known, cell_count(heat->loads)),
        cell_if(known, cell_count(heat->stores)),
        cell_if(known, cell_share(accesses, heat_accesses(&view->heat->total))),
        cell_if(advised && !is_incomplete, cell_text(advice.hot ? "true" : "false")),
        cell_text(is_incomplete ? "unknown" : bar), cell_if(known, cell_count(heat->misses.d1)),
        cell_if(known, cell_count(heat->misses.ll)), cell_if(advised, cell_count(advice.bit / 8)),
        cell_if(stays, cell_count(advice.split_bit / 8)), cell_text(name_of(member)),
        cell_text(member->type), cell_text(is_incomplete ? "true" : "false"));
}

static void add_rest(View *view)
{
    const Heat *rest = &view->heat->rest;
    const Cell none = cell_empty(), name = cell_text("(no field)");
    TABLE_ADD(view->table, cell_text(view->heat->layout->name), name, none, none, none, none, none,
              none, cell_count(heat_accesses(rest)), cell_count(rest->loads),
              cell_count(rest->stores),
              cell_share(heat_accesses(rest), heat_accesses(&view->heat->total)), none, none,
              DATA_MISS_CELLS(&rest->misses), none, none, name, none, none);
}

/* Lists the members' names in the advised order. */
static char *list_members(const View *view, bool with_cold)
{
    GString *list = g_string_new(NULL);
    for (uint32_t i = 0; i < view->heat->layout->members->len; i++) {
        const uint32_t index = view->advice->order[i];
        if (with_cold || !view->advice->members[index].moves_out)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                                   name_of(member_at(view->heat, index)));
    }
    return g_string_free(list, false);
}

static char *describe_gain(const LineFootprint *now, const LineFootprint *then)
{
    g_autofree char *size = display_quantity(then->size, "byte");
    if (then->lines == now->lines)
        return g_strdup_printf("%s, but no fewer cache lines", size);
    g_autofree char *each = display_decimal(then->lines_each, 2);
    g_autofree char *saved = display_quantity(now->lines - then->lines, "line");
    g_autofree char *share = display_share(1 - (double)then->lines / (double)now->lines);
    return g_strdup_printf("%s and %s cache lines per struct, which saves %s (%s)", size, each,
                           saved, share);
}

/* Returns a sentence with a space before it, or an empty string if misses are not known. */
static char *describe_saving(const RankedAdvice *ranked, uint64_t saved)
{
    if (!ranked->has_misses)
        return g_strdup("");
    g_autofree char *count = display_count(saved);
    g_autofree char *all = display_count(ranked->misses);
    return g_strdup_printf(" That would save about %s of %s D1 misses.", count, all);
}

static void add_findings(const View *view, const RankedAdvice *ranked)
{
    const LayoutAdvice *advice = view->advice;
    GPtrArray *findings = view->table->findings;
    if (advice->obstacle) {
        g_ptr_array_add(findings, g_strdup_printf("No advice: %s.", advice->obstacle));
        return;
    }
    g_autofree char *each = display_decimal(advice->now.lines_each, 2);
    g_autofree char *all = display_count(advice->now.lines);
    g_ptr_array_add(findings, g_strdup_printf("In an array, the hot members occupy %s cache lines "
                                              "per struct, %s in total.",
                                              each, all));
    uint32_t cold = 0;
    for (uint32_t i = 0; i < view->heat->layout->members->len; i++)
        cold += advice->members[i].moves_out;
    if (advice->reordering_helps) {
        g_autofree char *gain = describe_gain(&advice->now, &advice->reordered);
        g_autofree char *order = list_members(view, true);
        g_autofree char *saving = describe_saving(ranked, ranked->saved_by_reordering);
        g_ptr_array_add(findings,
                        g_strdup_printf("Reorder: %s. The order: %s.%s", gain, order, saving));
    }
    if (advice->splitting_helps) {
        g_autofree char *gain = describe_gain(&advice->now, &advice->split);
        g_autofree char *kept = list_members(view, false);
        g_autofree char *rest = display_quantity(cold, "cold member");
        g_autofree char *saving = describe_saving(ranked, ranked->saved_by_splitting);
        g_ptr_array_add(
            findings,
            g_strdup_printf("%s: %s. Keep %s; move the %s to a separate struct%s.%s",
                            advice->reordering_helps ? "Or split" : "Split", gain, kept, rest,
                            advice->split_has_pointer ? ", and add a pointer to it" : "", saving));
    }
    if (!advice->restraint && view->heat->layout->is_shared)
        g_ptr_array_add(findings,
                        g_strdup("Several threads use it and it is written; --sharing shows "
                                 "whether they contend for its cache lines."));
    else if (advice->restraint)
        g_ptr_array_add(findings, g_strdup_printf("%s: %s.",
                                                  advice->splitting_helps ? "The order stays"
                                                                          : "Keep the layout",
                                                  advice->restraint));
    else if (!advice->reordering_helps && !advice->splitting_helps)
        g_ptr_array_add(
            findings,
            g_strdup(cold ? "Nothing to gain by reordering, or by moving the cold members out."
                          : "Nothing to gain by reordering, and no cold member to move out."));
}

static char *describe_layout(const Labels *labels, const ProfileLayout *layout)
{
    g_autofree char *size = display_quantity(layout->size, "byte");
    g_autofree char *instances = display_quantity(layout->instances, "instance");
    g_autofree char *line = labels_line(labels, layout->file, layout->line);
    return g_strdup_printf("%s, aligned to %u; %s%s%s", size, layout->alignment, instances,
                           line ? "; declared at " : "", line ? line : "");
}

static bool has_shared_counts(const LayoutHeat *heat)
{
    uint64_t sum = heat_accesses(&heat->rest);
    for (uint32_t i = 0; i < heat->layout->members->len; i++)
        sum += heat_accesses(&heat->members[i]);
    return sum > heat_accesses(&heat->total);
}

static Table *build_layout(const char *name, const Labels *labels, const RankedAdvice *ranked)
{
    const LayoutHeat *heat = ranked->heat;
    const ProfileLayout *layout = heat->layout;
    const uint64_t line_size = labels->profile->objects.working_set.line_size;
    Table *table = table_new(name, NULL);
    TABLE_SET_COLUMNS(table, member_columns);
    table->title = table_printf(table, "Layout of %s", layout->name);
    table->subtitle = table_keep(table, describe_layout(labels, layout));
    View view = {table, heat, &ranked->advice, line_size};
    for (uint32_t i = 0; i < layout->members->len; i++)
        view.hottest = MAX(view.hottest, heat_accesses(&heat->members[i]));
    for (uint32_t i = 0; i < layout->members->len; i++)
        add_member(&view, i);
    mark_hole(&view, layout->size, "(padding)");
    if (heat_accesses(&heat->rest))
        add_rest(&view);
    if (has_shared_counts(heat))
        table_remark(table,
                     "An access counts for each member that has its bytes, whichever was meant.");
    if (heat->incomplete)
        table_remark(table, "Where the heat is unknown, some heap blocks may hold other data, so "
                            "their accesses are in (no field).");
    else if (heat_accesses(&heat->rest) > heat_accesses(&heat->total) / 2)
        table_remark(table, "Most accesses are in no member, so this may be only the start of the "
                            "data's type; --type names another.");
    add_findings(&view, ranked);
    if (layout->is_shared && ranked->advice.restraint && !labels->profile->has[PART_SHARING])
        table_remark(table,
                     "With --sharing, what is written before the threads start does not count.");
    return table;
}

static void tables_layout(GPtrArray *tables, const char *name, const Labels *labels, uint64_t top)
{
    g_autoptr(GArray) heats = layout_heat_gather(labels->profile);
    g_autoptr(GArray) all = savings_rank(labels->profile, heats);
    const uint32_t shown = top ? (uint32_t)MIN(top, heats->len) : heats->len;
    for (uint32_t i = 0; i < shown; i++)
        g_ptr_array_add(tables, build_layout(name, labels, &g_array_index(all, RankedAdvice, i)));
    if (heats->len == 0) {
        Table *table = table_new(name, "Layouts");
        TABLE_SET_COLUMNS(table, member_columns);
        g_ptr_array_add(tables, table);
    } else if (shown < heats->len) {
        g_autofree char *rest = display_quantity(heats->len - shown, "more struct");
        table_remark(tables->pdata[tables->len - 1], "... %s; --top 0 shows all", rest);
    }
}

static const char *verdict_of(const LayoutAdvice *advice)
{
    if (advice->splitting_helps)
        return advice->reordering_helps ? "either" : "split";
    return advice->reordering_helps ? "reorder" : advice->obstacle ? "none" : "keep";
}

static const char *describe_verdict(const LayoutAdvice *advice)
{
    return advice->reordering_helps && advice->splitting_helps ? "reorder or split"
                                                               : verdict_of(advice);
}

static void tables_advice(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "type"},
        {.key = "accesses", .title = "Accesses"},
        {.key = "instances", .title = "Instances", .optional = true},
        {.key = "size"},
        {.key = "reordered_size"},
        {.key = "split_size"},
        {.key = "lines_each"},
        {.key = "reordered_lines_each"},
        {.key = "split_lines_each"},
        {.key = "lines", .title = "Lines now"},
        {.key = "reordered_lines", .title = "If reordered"},
        {.key = "split_lines", .title = "If split"},
        {.key = "advice"},
        {.title = "Advice"},
        {.key = "obstacle"},
        {.key = "d1_misses", .needs = PART_CACHE},
        {.key = "reordered_d1_saved", .needs = PART_CACHE},
        {.key = "split_d1_saved", .needs = PART_CACHE},
        {.title = "D1 misses saved", .needs = PART_CACHE, .sorted_by = "split_d1_saved"},
        {.title = "Type", .elision = ELIDE_NAME},
    };
    TABLE_SET_COLUMNS(table, columns);
    g_autoptr(GArray) heats = layout_heat_gather(labels->profile);
    g_autoptr(GArray) all = savings_rank(labels->profile, heats);
    for (uint32_t i = 0; i < all->len; i++) {
        const RankedAdvice *ranked = &g_array_index(all, RankedAdvice, i);
        const LayoutHeat *heat = ranked->heat;
        const LayoutAdvice advice = ranked->advice;
        const Cell most_saved = cell_if(ranked->has_misses, cell_count(ranked->saved_by_splitting));
        const bool known = !advice.obstacle;
        TABLE_ADD(table, cell_text(heat->layout->name), cell_count(heat_accesses(&heat->total)),
                  cell_count(heat->layout->instances), cell_count(heat->layout->size),
                  cell_if(known, cell_count(advice.reordered.size)),
                  cell_if(known, cell_count(advice.split.size)),
                  cell_if(known, cell_real(advice.now.lines_each)),
                  cell_if(known, cell_real(advice.reordered.lines_each)),
                  cell_if(known, cell_real(advice.split.lines_each)),
                  cell_if(known, cell_count(advice.now.lines)),
                  cell_if(known, cell_count(advice.reordered.lines)),
                  cell_if(known, cell_count(advice.split.lines)), cell_text(verdict_of(&advice)),
                  cell_text(describe_verdict(&advice)),
                  cell_text(known ? advice.restraint : advice.obstacle),
                  cell_if(ranked->has_misses, cell_count(ranked->misses)),
                  cell_if(ranked->has_misses, cell_count(ranked->saved_by_reordering)), most_saved,
                  most_saved, cell_text(heat->layout->name));
    }
}

const TableKind layout_tables[] = {
    {"layout", "Layouts", .on_screen = tables_always, .needs = PART_FIELDS,
     .build_series = tables_layout},
    {"advice", "Cache lines that hot members occupy", tables_advice, .needs = PART_FIELDS},
    {0},
};
