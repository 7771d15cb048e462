/* The tables of --fields: the types that heap objects were given, and the accesses to their fields.
 */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind field_tables[];
