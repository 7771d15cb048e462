/* Builds the tables of some DataCounters by source line, by data object and by field. Each table
 * has the rows in which one of those counters is not zero. */
#pragma once

#include "reports/tables/tables.h"

enum { MAX_COUNTER_COLUMNS = 4 };

typedef struct {
    /* These counters are shown. Each is named by its JSON key, which is also its column's. */
    PartId part;
    const char *titles[MAX_COUNTER_COLUMNS];
} CounterColumns;

void tables_counters_by_line(Table *table, const Labels *labels, const CounterColumns *shown);
void tables_counters_by_object(Table *table, const Labels *labels, const CounterColumns *shown);
void tables_counters_by_field(Table *table, const Labels *labels, const CounterColumns *shown);
