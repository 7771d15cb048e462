/* A document: the tables and charts of one report, which each format renders. It knows nothing of
 * profiles. */
#pragma once

#include "reports/document/table.h"

/* A chart: its SVG as gnuplot wrote it, or else why there is none. */
typedef struct {
    char *svg, *failure;
} Picture;

typedef struct Document {
    const char *incomplete; /* why the run was cut short, or NULL */
    GPtrArray *tables;      /* Table; those with one name are parts of one table */
    const char *footer;     /* what else there is to see, or NULL */
    uint32_t width;         /* 0 for no limit */
    bool colour;
    const char *title;   /* these two for a page; they may be NULL */
    GPtrArray *pictures; /* Picture */
} Document;

typedef void Renderer(const Document *document, GString *out);
