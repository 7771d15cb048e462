#include "reports/tables/memory/data_counters.h"

#include <string.h>

#include "reports/profile/schema/order.h"

enum { MAX_OTHER_COLUMNS = 8, MAX_COLUMNS = MAX_COUNTER_COLUMNS + 2 + MAX_OTHER_COLUMNS };

static const Schema *schema_of(const CounterColumns *shown)
{
    return &profile_part(shown->part)->counters;
}

static uint64_t counter_at(const CounterColumns *shown, const Counters *counters, size_t index)
{
    const char *first = profile_part_counters(counters, shown->part);
    return *(const uint64_t *)(const void *)(first + schema_of(shown)->fields[index].offset);
}

static uint64_t sum_of(const CounterColumns *shown, const Counters *counters)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < schema_of(shown)->field_count; i++)
        sum += counter_at(shown, counters, i);
    return sum;
}

/* Each table begins with the counters, their share and the accesses, and goes on with `others`. */
static void set_columns(Table *table, const CounterColumns *shown, const Column *others,
                        size_t other_count)
{
    const Schema *schema = schema_of(shown);
    g_assert(schema->field_count <= MAX_COUNTER_COLUMNS && other_count <= MAX_OTHER_COLUMNS);
    Column *columns = table_keep(table, g_new0(Column, MAX_COLUMNS));
    Column *next = columns;
    for (size_t i = 0; i < schema->field_count; i++)
        *next++ = (Column){schema->fields[i].key, shown->titles[i]};
    *next++ = (Column){"percent", "Share"};
    *next++ = (Column){"accesses", "Accesses", .optional = true};
    memcpy(next, others, other_count * sizeof *others);
    table_set_columns(table, columns, (uint32_t)(next + other_count - columns));
}

static void add_row(Table *table, const Labels *labels, const CounterColumns *shown,
                    const Counters *counters, uint64_t accesses, const Cell *others)
{
    Cell cells[MAX_COLUMNS];
    size_t count = 0;
    for (; count < schema_of(shown)->field_count; count++)
        cells[count] = cell_count(counter_at(shown, counters, count));
    cells[count++] = cell_share(sum_of(shown, counters), sum_of(shown, &labels->profile->counters));
    cells[count++] = cell_count(accesses);
    memcpy(cells + count, others, (table->column_count - count) * sizeof *others);
    table_add(table, cells, table->column_count);
}

/* The counts of one source line. Code without line information is summed by function instead. */
typedef struct {
    uint32_t file, line, function;
    uint64_t accesses;
    Counters counters;
} LineCounts;

static int compare_lines(gconstpointer left, gconstpointer right)
{
    const LineCounts *a = left, *b = right;
    return a->file != b->file ? ORDER(a->file, b->file)
                              : ORDER_BY_TWO(a->line, b->line, a->function, b->function);
}

static void add_line(Table *table, const Labels *labels, const CounterColumns *shown,
                     const LineCounts *counts)
{
    const char *line = table_keep(table, labels_line(labels, counts->file, counts->line));
    const char *source = table_keep(table, labels_source(labels, counts->file, counts->line));
    const char *function = labels_function(labels, counts->function);
    add_row(table, labels, shown, &counts->counters, counts->accesses,
            (Cell[]){LINE_CELLS(labels, counts), cell_text(function), cell_text(source),
                     cell_text(line ? line : "(no line)"),
                     cell_text(function ? table_printf(table, "in %s", function) : source)});
}

void tables_counters_by_line(Table *table, const Labels *labels, const CounterColumns *shown)
{
    static const Column columns[] = {
        LINE_COLUMNS,
        {.key = "function"},
        {.key = "source"},
        {.title = "Line", .elision = ELIDE_START},
        {.title = "Source", .elision = ELIDE_END},
    };
    set_columns(table, shown, columns, G_N_ELEMENTS(columns));
    const GArray *instructions = labels->profile->instructions;
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(LineCounts));
    for (uint32_t i = 0; i < instructions->len; i++) {
        const ProfileInstruction *row = &g_array_index(instructions, ProfileInstruction, i);
        LineCounts counts = profile_has_line(row->file, row->line)
                                ? (LineCounts){row->file, row->line, PROFILE_NONE}
                                : (LineCounts){PROFILE_NONE, 0, row->function};
        counts.accesses = traffic_accesses(&row->cost.traffic);
        counts.counters = row->counters;
        if (counts.accesses > 0)
            g_array_append_val(lines, counts);
    }
    g_array_sort(lines, compare_lines);
    for (uint32_t i = 0; i < lines->len; i++) {
        LineCounts *counts = &g_array_index(lines, LineCounts, i);
        if (i + 1 < lines->len && compare_lines(counts, counts + 1) == 0) {
            counts[1].accesses += counts->accesses;
            counters_add(&counts[1].counters, &counts->counters);
        } else if (sum_of(shown, &counts->counters) > 0) {
            add_line(table, labels, shown, counts);
        }
    }
    table_sort(table, "percent");
}

void tables_counters_by_object(Table *table, const Labels *labels, const CounterColumns *shown)
{
    static const Column columns[] = {
        {.key = "area", .title = "Area", .optional = true},
        {.key = "object", .title = "Object", .elision = ELIDE_END},
        {.key = "type", .title = "Type", .elision = ELIDE_NAME, .optional = true},
        {.key = "name"},
    };
    set_columns(table, shown, columns, G_N_ELEMENTS(columns));
    const Profile *profile = labels->profile;
    for (uint32_t i = 0; profile->has[PART_OBJECTS] && i < profile->objects.rows->len; i++) {
        const ProfileObject *object = &g_array_index(profile->objects.rows, ProfileObject, i);
        Counters counters = {};
        counters_add_data(&counters, &object->counters);
        if (sum_of(shown, &counters) > 0)
            add_row(table, labels, shown, &counters, traffic_accesses(&object->traffic),
                    (Cell[]){cell_text(object->area),
                             cell_text(table_keep(table, labels_object(labels, object))),
                             cell_text(object->type), cell_text(object->name)});
    }
    table_sort(table, "percent");
}

void tables_counters_by_field(Table *table, const Labels *labels, const CounterColumns *shown)
{
    static const Column columns[] = {
        {.key = "offset", .title = "Offset", .optional = true},
        {.key = "type"},
        {.key = "object"},
        {.title = "Type", .elision = ELIDE_NAME},
        {.key = "field", .title = "Field", .elision = ELIDE_START},
    };
    set_columns(table, shown, columns, G_N_ELEMENTS(columns));
    const Profile *profile = labels->profile;
    if (!profile->has[PART_FIELDS]) {
        table_remark(table, "Counts by field need a run with --fields too.");
        return;
    }
    for (uint32_t i = 0; i < profile->fields.rows->len; i++) {
        const ProfileField *field = &g_array_index(profile->fields.rows, ProfileField, i);
        Counters counters = {};
        counters_add_data(&counters, &field->heat.counters);
        if (sum_of(shown, &counters) == 0)
            continue;
        const char *object = labels_object_brief(labels, field->object);
        const char *type = object ? table_printf(table, "%s %s", field->type, object) : field->type;
        add_row(table, labels, shown, &counters, heat_accesses(&field->heat),
                (Cell[]){cell_count(field->offset), cell_text(field->type), cell_text(object),
                         cell_text(type), cell_text(field->field)});
    }
    table_sort(table, "percent");
    /* A wide access counts for each field that it covers. */
    table->shares_overlap = true;
}
