/* A document holds the tables and charts of one report, for any format to render. It knows nothing
 * of profiles. */
#pragma once

#include "reports/document/table.h"

/* A chart after gnuplot has run. It has either its SVG or the reason why drawing failed. */
typedef struct {
    char *svg, *failure;
    GPtrArray *warnings; /* These (char *) qualify the chart, but are not drawn in it. */
} Picture;

/* What the page shows of one function, at a URL of its own. */
typedef struct {
    const char *name;
    GPtrArray *tables;    /* Table */
    const Table *listing; /* The disassembly is one of the document's tables, or NULL. */
} FunctionView;

/* A flame graph is drawn from a table with a row for each calling context. Its columns are the
 * function, the row of its caller, which is earlier, and its calls. Each measure then has two: the
 * context's own count, and its inclusive count, whose title names the measure. */
enum { FLAME_FIRST_MEASURE = 3 };

typedef struct Document {
    /* This says why the run was cut short. It is NULL for a complete run. */
    const char *incomplete;
    GPtrArray *tables;  /* Each is a Table. Those with the same name are parts of one table. */
    const char *footer; /* This closing line names what was not shown. It may be NULL. */
    uint32_t width;     /* Text is fitted to this many columns; 0 means no limit. */
    bool colour;
    /* Only HTML shows the remaining members. Each may be NULL. */
    const char *title;
    GPtrArray *pictures; /* Picture */
    GPtrArray *views;    /* Each function that cells can link to has a FunctionView, or NULL. */
    const Table *flame_graph;
} Document;

/* Appends a document to `out` in one format. */
typedef void Renderer(const Document *document, GString *out);
