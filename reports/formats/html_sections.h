/* Writes the sections of the HTML page, each with its entry in the list of contents. */
#pragma once

#include "reports/document/document.h"
#include "reports/formats/html_data.h"
#include "reports/formats/html_notes.h"

/* What the sections of one page share. The caller owns all the members. */
typedef struct {
    HtmlData *data;
    HtmlNotes *notes;
    GHashTable *ids;       /* This is the set of the sections' ids, which it owns. */
    GHashTable *fragments; /* This maps each Table whose rows are stored to their fragment. */
} HtmlPage;

/* A run of consecutive sections. */
typedef struct {
    GString *contents, *markup;
    const char *chapter; /* This is the chapter of the last section. */
} HtmlSections;

/* Adds the table at `first`, and the rest of its series. Returns the index of the next table. */
uint32_t html_add_table(HtmlPage *page, HtmlSections *sections, const GPtrArray *tables,
                        uint32_t first);
void html_add_flame_graph(HtmlPage *page, HtmlSections *sections, const Table *tree);
void html_add_charts(HtmlPage *page, HtmlSections *sections, const GPtrArray *pictures);

/* Stores each FunctionView as a fragment. Returns the number of their index, which has a line for
 * each: its fragment, a tab and its name. The line is empty if the function has no view. */
uint32_t html_store_views(HtmlPage *page, const GPtrArray *views);
