#include "reports/tables/memory/data_counters.h"

#include "reports/tables/code_locations.h"

#include <string.h>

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

static void add_line(Table *table, const Labels *labels, const CounterColumns *shown,
                     const LineCost *counts)
{
    const char *line = table_keep(table, labels_line(labels, counts->file, counts->line));
    const char *source = table_keep(table, labels_source(labels, counts->file, counts->line));
    const char *function = labels_function(labels, counts->function);
    add_row(table, labels, shown, &counts->misses, traffic_accesses(&counts->cost.traffic),
            (Cell[]){LINE_CELLS(labels, counts), cell_text(function), cell_text(source),
                     cell_text(line ? line : "(no line)"),
                     tables_source_or_function(table, labels, source, counts->function)});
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
    g_autoptr(GArray) lines = gather_line_costs(labels->profile);
    for (uint32_t i = 0; i < lines->len; i++) {
        const LineCost *counts = &g_array_index(lines, LineCost, i);
        if (sum_of(shown, &counts->misses) > 0)
            add_line(table, labels, shown, counts);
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
