#include "reports/tables/memory/sharing.h"

#include "reports/profile/schema/order.h"
#include "reports/tables/memory/data_counters.h"

static const CounterColumns shown = {PART_SHARING, {"False sharing", "True sharing"}};

static uint64_t transfers_of(const SharingCounters *counters)
{
    return counters->false_sharing + counters->true_sharing;
}

/* The accesses of one kind that one source line makes to one field. Instructions without a line
 * stay apart. */
typedef struct {
    ProfileSharedAccess access;
    const ProfileInstruction *at;
} SharedRow;

static int compare_rows(gconstpointer left, gconstpointer right)
{
    const SharedRow *a = left, *b = right;
    if (a->at->file != b->at->file || a->at->line != b->at->line)
        return ORDER_BY_TWO(a->at->file, b->at->file, a->at->line, b->at->line);
    if (!profile_has_line(a->at->file, a->at->line) && a->at != b->at)
        return ORDER(a->access.instruction, b->access.instruction);
    if (a->access.object != b->access.object)
        return ORDER(a->access.object, b->access.object);
    const int order = g_strcmp0(a->access.kind, b->access.kind);
    return order ? order : g_strcmp0(a->access.field, b->access.field);
}

static void add_row(Table *table, const Labels *labels, const SharedRow *row)
{
    const SharingCounters *transfers = &row->access.transfers;
    const char *source = table_keep(table, labels_source(labels, row->at->file, row->at->line));
    TABLE_ADD(table, cell_count(transfers->false_sharing), cell_count(transfers->true_sharing),
              cell_share(transfers_of(transfers), transfers_of(&labels->profile->counters.sharing)),
              cell_text(labels_object_brief(labels, row->access.object)),
              cell_text(row->access.field), cell_text(row->access.kind),
              LOCATION_CELLS(table, labels, row->at), cell_text(source));
}

static void tables_sharing(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "false_sharing", .title = "False sharing"},
        {.key = "true_sharing", .title = "True sharing"},
        {.key = "percent", .title = "Share", .optional = true},
        {.key = "object", .title = "Object", .elision = ELIDE_END},
        {.key = "field", .title = "Field", .elision = ELIDE_START},
        {.key = "kind", .title = "Access"},
        LOCATION_COLUMNS,
        {.key = "source"},
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(SharedRow));
    for (uint32_t i = 0; i < profile->sharing.accesses->len; i++) {
        SharedRow row = {g_array_index(profile->sharing.accesses, ProfileSharedAccess, i)};
        if (row.access.instruction == PROFILE_NONE)
            continue;
        row.at = &g_array_index(profile->instructions, ProfileInstruction, row.access.instruction);
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_rows);
    for (uint32_t i = 0; i < rows->len; i++) {
        SharedRow *row = &g_array_index(rows, SharedRow, i);
        if (i + 1 < rows->len && compare_rows(row, row + 1) == 0)
            sharing_counters_add(&row[1].access.transfers, &row->access.transfers);
        else
            add_row(table, labels, row);
    }
    table_sort(table, "percent");
    if (rows->len > 0)
        table_remark(table, "These are the transfers if concurrent threads took turns at each "
                            "cache line; a real run has fewer.");
    else
        g_ptr_array_add(table->findings,
                        g_strdup("No counted store went to a cache line that a concurrent thread's "
                                 "counted code used."));
}

static void tables_sharing_lines(Table *table, const Labels *labels)
{
    tables_counters_by_line(table, labels, &shown);
}

static void tables_sharing_objects(Table *table, const Labels *labels)
{
    tables_counters_by_object(table, labels, &shown);
}

static void tables_sharing_fields(Table *table, const Labels *labels)
{
    tables_counters_by_field(table, labels, &shown);
}

const TableKind sharing_tables[] = {
    {"sharing", "Transfers of cache lines between threads", tables_sharing,
     .on_screen = tables_always, .needs = PART_SHARING},
    {"sharing_lines", "Transfers by source line", tables_sharing_lines, .needs = PART_SHARING},
    {"sharing_objects", "Transfers by data object", tables_sharing_objects, .needs = PART_SHARING},
    {"sharing_fields", "Transfers by field", tables_sharing_fields, .needs = PART_SHARING},
    {0},
};
