/* Accesses and branches as CSV, a row at a time, in the order in which they happened. */
#pragma once

#include "reports/profile/profile.h"

typedef struct {
    uint32_t thread;
    uint64_t instruction; /* its address in the running program */
    const char *kind;     /* "load", "store", "taken", "not_taken", "jump", "call", "return" */
    uint64_t address;     /* of the data, or where a branch leads if it is taken; 0 if unknown */
    uint64_t size;        /* 0 for a branch */
    const char *object;   /* NULL for a branch; it outlives the TraceCsv's use */
} TraceRow;

typedef struct TraceCsv TraceCsv;

/* Appends the header to `out`, which it borrows for the rows. The caller may empty that at will. */
TraceCsv *trace_csv_new(GString *out);
void trace_csv_free(TraceCsv *csv);
void trace_csv_add(TraceCsv *csv, const TraceRow *row);
