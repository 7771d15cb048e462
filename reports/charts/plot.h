/* Has gnuplot draw charts, either into files or for the HTML page. */
#pragma once

#include "reports/charts/chart.h"

#define PLOT_ERROR (plot_error_quark())
GQuark plot_error_quark(void);

typedef enum {
    PLOT_ERROR_FAILED,
    PLOT_ERROR_NO_GNUPLOT,
    /* gnuplot cannot write one of the formats. Every chart has been drawn in the others. */
    PLOT_ERROR_NO_TERMINAL,
} PlotError;

/* Writes NAME.gp and NAME.dat into `directory`, which exists, for each chart that the profile has
 * data for, and then has gnuplot draw NAME.svg, NAME.png and NAME.pdf. If gnuplot is missing or
 * fails, the scripts stay and the error says how to run them. */
bool plot_profile(const Profile *profile, const HardwareOptions *hardware, const char *directory,
                  GError **error);

/* Does the same as plot_profile() for one chart of a diff or a sweep. `build` works like a
 * ChartBuilder, and must name its subject in the chart's notes. */
bool plot_chart(const char *name, bool (*build)(Chart *chart, const void *subject),
                const void *subject, const char *directory, GError **error);

/* These draw charts for the HTML page, and leave no files. Each chart that has data adds a Picture
 * to the array. */
GPtrArray *plot_pictures_new(void);
void plot_add_profile_pictures(GPtrArray *pictures, const Labels *labels);
void plot_add_picture(GPtrArray *pictures, bool (*build)(Chart *chart, const void *subject),
                      const void *subject);
