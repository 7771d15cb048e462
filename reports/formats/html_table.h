/* Puts a table on the HTML page. */
#pragma once

#include "reports/document/document.h"

/* Appends a table, which must have rows. `data` gets all the rows, for the script. `out` gets the
 * element that will hold them and, if `is_shown`, the first rows. */
void html_table(GString *out, GString *data, const Table *table, bool is_shown);
