#include "reports/streamed_csv/trace.h"

#include "reports/formats/csv.h"

struct TraceCsv {
    GString *out;
    GHashTable *objects; /* This maps the address of a name to its escaped cell. */
};

TraceCsv *trace_csv_new(GString *out)
{
    TraceCsv *csv = g_new(TraceCsv, 1);
    *csv = (TraceCsv){g_string_append(out, "thread,instruction,kind,address,size,object\n"),
                      g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return csv;
}

void trace_csv_free(TraceCsv *csv)
{
    g_hash_table_unref(csv->objects);
    g_free(csv);
}

void trace_csv_add(TraceCsv *csv, const TraceRow *row)
{
    GString *out = csv->out;
    formats_csv_number(out, row->thread, 10);
    formats_csv_number(out, row->instruction, 16);
    g_string_append_c(g_string_append(out, row->kind), ',');
    if (row->address)
        formats_csv_number(out, row->address, 16);
    else
        g_string_append_c(out, ',');
    if (row->object) {
        formats_csv_number(out, row->size, 10);
        g_string_append(out, formats_csv_name(csv->objects, row->object));
        formats_csv_end_record(out);
    } else {
        g_string_append(out, ",\n");
    }
}
