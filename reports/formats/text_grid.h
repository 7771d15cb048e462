/* Lays a table's rows out in aligned columns of text, within a width. */
#pragma once

#include "reports/document/table.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_TITLE,
    STYLE_QUIET,
    STYLE_SOURCE,
    STYLE_WARNING,
    STYLE_ALARM
} TextStyle;

typedef struct {
    char *text; /* The text is cleaned, and has no colour codes. */
    TextStyle style;
} TextLine;

/* Returns an empty array of TextLine, which owns the lines' text. */
GArray *grid_lines_new(void);

/* Takes ownership of `text`. */
void grid_add_line(GArray *lines, TextStyle style, char *text);

/* Cleans and wraps a sentence. */
void grid_add_paragraph(GArray *lines, TextStyle style, const char *text, uint32_t width);

/* A number is never shortened, so lines exceed `width` if the numbers alone do. */
void grid_add_table(GArray *lines, const Table *table, uint32_t width);

uint32_t grid_width(const GArray *lines);
