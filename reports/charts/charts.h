/* The charts. Each writes the data and the gnuplot commands for one picture, and knows nothing of
 * files or terminals. */
#pragma once

#include "reports/labels/labels.h"
#include "reports/util/display.h"

/* Lengths are in the SVG's pixels. The PNG is the same picture at a finer grain. */
enum { CHART_WIDTH = 800, CHART_FONT_SIZE = 12 };

/* Of monospaced text, and of digits in any. */
#define CHART_CHARACTER_WIDTH (0.62 * CHART_FONT_SIZE)

/* From the Okabe-Ito palette, which stays distinct with every common colour blindness. */
#define CHART_BLUE "0x0072b2"
#define CHART_ORANGE "0xe69f00"
#define CHART_VERMILION "0xd55e00"
#define CHART_GREY "0x999999"

typedef struct {
    const char *title;
    GString *data;     /* tab-separated; the commands know the file as `data` */
    GString *commands; /* they end in one `plot`; the top margin is not theirs to set */
    GPtrArray *notes;  /* char *: lines under the title */
    uint32_t height;   /* below the notes */
} Chart;

/* Returns false if the profile has no data for the chart. */
typedef bool ChartBuilder(Chart *chart, const Labels *labels);
