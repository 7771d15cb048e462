/* Charts, drawn by gnuplot. */
#pragma once

#include "reports/charts/charts.h"

#define PLOT_ERROR (plot_error_quark())
GQuark plot_error_quark(void);

/* Writes NAME.gp and NAME.dat into `directory`, which exists, for each chart that the profile has
 * data for, and then has gnuplot draw NAME.svg and NAME.png. If gnuplot is missing or fails, the
 * scripts stay and the error says how to run them. */
bool plot_profile(const Profile *profile, const Hardware *hardware, const char *directory,
                  GError **error);

/* The same for a chart of other things than one profile. `build` is as a ChartBuilder, and names
 * its subject in the chart's notes. */
bool plot_chart(const char *name, bool (*build)(Chart *chart, const void *subject),
                const void *subject, const char *directory, GError **error);

/* The same charts for a page, which leave no files. Each that has data adds a Picture. */
GPtrArray *plot_pictures_new(void);
void plot_add_profile_pictures(GPtrArray *pictures, const Labels *labels);
void plot_add_picture(GPtrArray *pictures, bool (*build)(Chart *chart, const void *subject),
                      const void *subject);
