/* What every chart has in common. A chart's builder writes the data and the gnuplot commands for
 * one picture, and knows nothing of files or terminals. */
#pragma once

#include "reports/labels/labels.h"
#include "reports/util/display.h"

/* Lengths are in the SVG's pixels. The PNG is the same picture at a higher resolution, and the PDF
 * has 96 of them to the inch. */
enum { CHART_WIDTH = 800, CHART_FONT_SIZE = 12 };

/* This is the width of a monospaced character, and of a digit in any font. */
#define CHART_CHARACTER_WIDTH (0.62 * CHART_FONT_SIZE)

/* These colours are from the Okabe-Ito palette, which stays distinct with every common colour
 * blindness. */
#define CHART_BLUE "0x0072b2"
#define CHART_ORANGE "0xe69f00"
#define CHART_VERMILION "0xd55e00"
#define CHART_GREY "0x999999"

typedef struct {
    const char *title;
    GString *data; /* The data is tab-separated. The commands refer to its file as `data`. */
    /* The commands end in one `plot`, and must not set the top margin. A fixed `pointsize` has to
     * be multiplied by `marker_scale`. */
    GString *commands;
    GPtrArray *notes; /* These lines (char *) go under the title. */
    /* These lines (char *) are a table's warnings too. They follow the notes, except on the HTML
     * page, which says each only once. */
    GPtrArray *warnings;
    uint32_t height; /* This is the height without the title and the notes. */
} Chart;

/* Returns false if the profile has no data for the chart. */
typedef bool ChartBuilder(Chart *chart, const Labels *labels);
