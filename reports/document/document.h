/* A document holds the tables and charts of one report, for any format to render. It knows nothing
 * of profiles. */
#pragma once

#include "reports/document/table.h"

/* A chart after gnuplot has run. It has either its SVG or the reason why drawing failed. */
typedef struct {
    char *svg, *failure;
} Picture;

typedef struct Document {
    /* This says why the run was cut short. It is NULL for a complete run. */
    const char *incomplete;
    GPtrArray *tables;  /* Each is a Table. Those with the same name are parts of one table. */
    const char *footer; /* This closing line names what was not shown. It may be NULL. */
    uint32_t width;     /* Text is fitted to this many columns; 0 means no limit. */
    bool colour;
    const char *title;   /* Only HTML shows the title and the pictures. Either may be NULL. */
    GPtrArray *pictures; /* Picture */
} Document;

/* Appends a document to `out` in one format. */
typedef void Renderer(const Document *document, GString *out);
