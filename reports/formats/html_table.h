/* Puts a table on the HTML page. */
#pragma once

#include "reports/document/document.h"

/* Appends a table that has rows: to `data` all of them, for the script; to `out` their place, and
 * the first of them if `is_shown`. */
void html_table(GString *out, GString *data, const Table *table, bool is_shown);
