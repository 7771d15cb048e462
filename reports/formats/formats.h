/* The renderers of tables. They know nothing of profiles. */
#pragma once

#include "reports/table.h"

typedef struct {
    const char *incomplete; /* why the run was cut short, or NULL */
    GPtrArray *tables;      /* Table; those with one name are parts of one table */
    const char *footer;     /* what else there is to see, or NULL */
    uint32_t width;         /* 0 for no limit */
    bool colour;
} Document;

typedef void Renderer(const Document *document, GString *out);

Renderer formats_text, formats_csv, formats_markdown;

/* For CSV that is no table: appends a cell and its comma; turns the last comma into a line's end.
 */
void formats_csv_field(GString *out, Cell cell);
void formats_csv_end_record(GString *out);
