/* The options that say how a profile is shown, which a run and `report` share. */
#pragma once

#include "driver/cli/cli.h"
#include "reports/models/model.h"
#include "reports/report/report.h"

typedef struct {
    char *format, *top, *report_path, *plot_directory, *cpu, *clock, *rate;
    GStrv table_lists, model_lists;
    gboolean annotate;

    GStrv tables;
    ReportOptions options;
} Show;

void show_add_options(Show *show, GOptionContext *context);
/* Its two halves. The help for a sweep leaves out what needs one profile. */
void show_add_lists(GOptionContext *context, const char *formats, const char *tables);
void show_add_entries(Show *show, bool for_sweep, GOptionContext *context);
/* The names in the lists of --table. */
GStrv show_split_tables(GStrv lists);
/* Checks the options and that their files can be written, and opens the models. The report is to
 * go to `fd`, unless the user named a file. */
bool show_prepare(Show *show, int fd, GError **error);
/* After that, the first --model, or NULL. All of them are in `options.hardware`. */
const Model *show_model(const Show *show);
/* Writes the report, to `fd` unless the user named a file, and then the charts. */
bool show_profile(Show *show, const Profile *profile, int fd, GError **error);
/* Saves the profile for -o. Like a report in JSON, it warns if that is too large to be loaded. */
bool show_save(const Profile *profile, const char *path, GError **error);
/* The two halves of writing any report: the first fits `options` to where it is going. */
void show_fit(Show *show, int fd);
bool show_write(const Show *show, const GString *text, int fd, GError **error);
void show_clear(Show *show);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Show, show_clear)
