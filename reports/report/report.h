/* Shows a profile in one of the formats. */
#pragma once

#include "reports/models/hardware.h"
#include "reports/profile/profile.h"

#define REPORT_ERROR (report_error_quark())
GQuark report_error_quark(void);

typedef struct Document Document;
typedef struct ReportFormat ReportFormat;

typedef struct {
    const ReportFormat *format;
    /* The names of the tables to show, ending in NULL, or NULL for the default screen. */
    const char *const *tables;
    bool annotate; /* add the disassembly beside its source */
    int64_t top;   /* rows in a table; 0 for all; -1 for the format's own default */
    bool colour;
    uint32_t width; /* of the terminal, or 0 to cut nothing */
    Hardware hardware;
} ReportOptions;

/* These fail with a message that lists the valid names. "all" names every table. */
const ReportFormat *report_format_find(const char *name, GError **error);
bool report_check_tables(const char *const *tables, GError **error);

/* Fails if a profile with these parts lacks a table that `options` name, or what their format
 * shows; "all" never does.  */
bool report_check_recorded(const ReportOptions *options, const bool has[PART_COUNT],
                           GError **error);

/* Fails if the format is only for one profile, and so not for a `subject` such as "diff". */
bool report_check_general(const ReportOptions *options, const char *subject, GError **error);

/* The names, separated by ", ", for --help. The caller frees them. */
char *report_format_names(bool only_general);
char *report_table_names(void);

/* Appends the report to `out`. */
void report_render(const Profile *profile, const ReportOptions *options, GString *out);

/* For reports of other things than one profile. The rows that a table may have, 0 for all; whether
 * the format is JSON, which the caller must then write itself; and else the rendering of a
 * document, which gets its width and colour from `options`. */
uint64_t report_top(const ReportOptions *options);
bool report_wants_json(const ReportOptions *options);
void report_render_document(Document document, const ReportOptions *options, GString *out);

/* Whether the report is for a browser; and whether it then has charts in it. */
bool report_is_page(const ReportOptions *options);
bool report_wants_pictures(const ReportOptions *options);
