/* The registry of the tables that a report of one profile can show. */
#pragma once

#include "reports/tables/tables.h"

/* Returns the kinds one by one, in the order in which a report shows them, and NULL past the last.
 */
const TableKind *table_registry_at(size_t index);
/* Returns NULL if no kind has this name. */
const TableKind *table_registry_find(const char *name);
/* Returns the chapter that a kind is in, which is NULL before the first chapter. */
const char *table_registry_chapter(const TableKind *kind);
