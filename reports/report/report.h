/* Shows a profile in one of the formats. */
#pragma once

#include "reports/models/hardware_options.h"
#include "reports/profile/profile.h"

#define REPORT_ERROR (report_error_quark())
GQuark report_error_quark(void);

typedef struct Document Document;
typedef struct ReportFormat ReportFormat;

typedef struct {
    const ReportFormat *format;
    /* These are the names of the tables to show, ending in NULL. A NULL array selects the default
     * tables. */
    const char *const *tables;
    bool annotate; /* This adds the disassembly beside its source. */
    int64_t top;   /* A table shows this many rows: 0 means all, and -1 the format's default. */
    bool colour;
    uint32_t width; /* Text is fitted to this many columns; 0 means no limit. */
    HardwareOptions hardware;
} ReportOptions;

/* These fail on an unknown name, with a message that lists the valid ones. "all" names every
 * table. */
const ReportFormat *report_format_find(const char *name, GError **error);
bool report_check_tables(const char *const *tables, GError **error);

/* Fails if a profile with these parts lacks a table that `options` name, or the data that their
 * format needs. The name "all" never causes a failure. */
bool report_check_recorded(const ReportOptions *options, const bool has[PART_COUNT],
                           GError **error);

/* Fails if the format needs a graph, and the profile has none or a damaged one. */
bool report_check_profile(const ReportOptions *options, const Profile *profile, GError **error);

/* Fails if the format can hold only a single profile, and so cannot show a `subject` such as
 * "diff". */
bool report_check_general(const ReportOptions *options, const char *subject, GError **error);

/* These return the names for --help, separated by ", ". The caller frees the text. `only_general`
 * leaves out the formats that can hold only a single profile. */
char *report_format_names(bool only_general);
char *report_table_names(void);

/* Appends the report to `out`. */
void report_render(const Profile *profile, const ReportOptions *options, GString *out);

/* The remaining functions serve diffs and sweeps, which build their own documents.
 *
 * report_top() returns how many rows a table may have, with 0 for all. */
uint64_t report_top(const ReportOptions *options);
/* Tells whether the format is JSON, which the caller must then write itself. */
bool report_wants_json(const ReportOptions *options);
/* Renders a document in the format, width and colours of `options`. */
void report_render_document(Document document, const ReportOptions *options, GString *out);

/* Tells whether the format is a web page. */
bool report_is_page(const ReportOptions *options);
/* Tells whether the report is a web page that includes the charts. */
bool report_wants_pictures(const ReportOptions *options);
