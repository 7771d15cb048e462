/* Renders a document as CSV. */
#pragma once

#include "reports/document/document.h"

Renderer formats_csv;

/* The remaining functions write CSV without a table. This one appends a cell and its comma. */
void formats_csv_field(GString *out, Cell cell);
/* Ends a row by turning its last comma into a newline. */
void formats_csv_end_record(GString *out);

/* Returns the cell of a name, with its comma. `cells` keeps it under the name's address, so that a
 * name is escaped only once, and must free its values with g_free(). */
const char *formats_csv_name(GHashTable *cells, const char *name);

/* Appends a number in base 10, or an address in base 16, and its comma. It avoids printf, because
 * some files have millions of rows. */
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
