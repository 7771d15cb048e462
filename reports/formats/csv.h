/* Renders a document as CSV. */
#pragma once

#include "reports/document/document.h"

Renderer formats_csv;

/* For CSV that is no table: appends a cell and its comma; turns the last comma into a line's end.
 */
void formats_csv_field(GString *out, Cell cell);
void formats_csv_end_record(GString *out);

/* The same for a number in base 10, or an address in base 16. It bypasses printf, for files that
 * may have millions of rows. */
static inline void formats_csv_number(GString *out, uint64_t number, uint32_t base)
{
    char cell[sizeof "18446744073709551615,"];
    char *start = cell + sizeof cell;
    *--start = ',';
    do
        *--start = "0123456789abcdef"[number % base];
    while (number /= base);
    if (base == 16) {
        *--start = 'x';
        *--start = '0';
    }
    g_string_append_len(out, start, cell + sizeof cell - start);
}
