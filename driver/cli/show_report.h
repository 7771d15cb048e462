/* Parses the report options, such as --format, --table and --model, and writes a profile's report
 * and charts as they ask. A run and the subcommands share this. */
#pragma once

#include "driver/cli/cli.h"
#include "reports/models/model.h"
#include "reports/report/report.h"

typedef struct {
    char *format, *top, *report_path, *plot_directory, *cpu, *clock, *rate;
    GStrv table_lists, model_lists, unit_lists, port_lists;
    gboolean annotate, explore;

    GStrv tables;
    ReportOptions options;
} Show;

void show_add_options(Show *show, GOptionContext *context);
/* These are the two halves of show_add_options(). The help for a sweep leaves out the options that
 * need a single profile. */
void show_add_lists(GOptionContext *context, const char *formats, const char *tables);
void show_add_entries(Show *show, bool for_sweep, GOptionContext *context);
/* Returns the names in the comma-separated lists of --table. The caller frees them. */
GStrv show_split_tables(GStrv lists);
/* Checks the options and that their files can be written, and opens the models. The report is to
 * go to `fd`, unless the user named a file. */
bool show_prepare(Show *show, int fd, GError **error);
/* After show_prepare(), returns the first --model, or NULL. All of them are in
 * `options.hardware`. */
const Model *show_model(const Show *show);
/* Writes the report, to `fd` unless the user named a file, and then the charts. */
bool show_profile(Show *show, const Profile *profile, int fd, GError **error);
/* Takes the error of drawing charts. If only a format is missing, this prints the error as a
 * warning, clears it, and returns true. */
bool show_forgive_plot(GError **error);
/* Saves the profile for -o, compressed if the path ends in ".gz". Warns if it is too large to be
 * loaded again. */
bool show_save(const Profile *profile, const char *path, GError **error);
/* Any report is written in two steps. show_fit() adapts `options` to the width and colours of the
 * destination, and show_write() writes the rendered text there. */
void show_fit(Show *show, int fd);
bool show_write(const Show *show, const GString *text, int fd, GError **error);
void show_clear(Show *show);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Show, show_clear)
