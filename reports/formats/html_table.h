/* Puts the rows of one table on the HTML page. */
#pragma once

#include "reports/document/table.h"
#include "reports/formats/html_data.h"

/* Stores the rows as a fragment for the script, and returns its number. */
uint32_t html_table_store(HtmlData *data, const Table *table);

/* Appends the element that shows a table whose rows are in `fragment`. If `is_shown`, the element
 * has the first rows, which then need no script. */
void html_table(GString *out, const Table *table, uint32_t fragment, bool is_shown);

/* Appends a LAYOUT_RECORD table, which needs no fragment. */
void html_record(GString *out, const Table *table);
