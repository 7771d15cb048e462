/* Chooses the tables, builds those and no others, and hands them to a format. A new table or
 * format is one row here. */
#include "reports/report/report.h"

#include "reports/charts/plot.h"
#include "reports/exports/exports.h"
#include "reports/formats/formats.h"
#include "reports/profile/json/json.h"
#include "reports/tables/tables.h"

G_DEFINE_QUARK(stepcount_report_error, report_error)

#define ALL "all"
#define ANNOTATE "annotate"
#define SOURCE "source"

enum { SCREEN_SERIES = 3 }; /* tables of one kind on the default screen */

struct ReportFormat {
    const char *name;
    Renderer *render;                                             /* of tables; or else */
    void (*export)(const Profile *, const Hardware *, GString *); /* of the whole profile */
    uint32_t screen_top, named_top; /* rows by default, without and with --table */
    bool is_page;                   /* has room for every table, and for the charts */
    const char *viewer;             /* another program's, which shows nothing but one profile */
    bool needs_heap;
};

static const ReportFormat formats[] = {
    {"text", .render = formats_text, .screen_top = 8, .named_top = 20},
    {"csv", .render = formats_csv},
    {"markdown", .render = formats_markdown, .screen_top = 8, .named_top = 20},
    {"html", .render = formats_html, .is_page = true},
    {"json", .export = profile_to_json_estimated},
    {"callgrind", .export = exports_callgrind, .viewer = "KCachegrind"},
    {"dhat", .export = exports_dhat, .viewer = "DHAT's viewer", .needs_heap = true},
};

typedef struct {
    const char *name, *title;
    TableBuilder *build;
    /* The option that kept a run from recording what the table needs, or NULL. */
    const char *(*prevented_by)(const Profile *);
    /* Whether it is on the default screen, if it has rows. */
    bool (*on_screen)(const Labels *);
    bool whole; /* short by nature and misleading in part, so never cut */
    Analysis needs;
    SeriesBuilder *build_series; /* in place of `build` */
    const char *chapter;         /* which the kinds that follow are in too */
} TableKind;

static const struct {
    Analysis analysis;
    size_t flag; /* where in Profile */
    const char *option;
} analyses[] = {
    {ANALYSIS_OBJECTS, offsetof(Profile, has_objects), "--cache or --fields"},
    {ANALYSIS_FIELDS, offsetof(Profile, has_fields), "--fields"},
    {ANALYSIS_CACHE, offsetof(Profile, has_cache), "--cache"},
    {ANALYSIS_BRANCH, offsetof(Profile, has_branch), "--branch"},
    {ANALYSIS_DATAFLOW, offsetof(Profile, has_dataflow), "--dataflow"},
};

static uint32_t recorded_analyses(const Profile *profile, const Hardware *hardware)
{
    uint32_t recorded = (hardware->models ? ANALYSIS_MODEL : 0) |
                        (hardware->rate > 0 ? ANALYSIS_SIZING : 0) |
                        (hardware->cpu_name ? ANALYSIS_CPU : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(analyses); i++)
        if (G_STRUCT_MEMBER(const bool, profile, analyses[i].flag))
            recorded |= analyses[i].analysis;
    return recorded;
}

static const char *without_addresses(const Profile *profile)
{
    return profile->has_addresses ? NULL : "--counts-only";
}

static const char *without_heap(const Profile *profile)
{
    if (profile->has_heap)
        return NULL;
    return profile->has_addresses ? "--no-heap" : "--counts-only";
}

static bool always(const Labels *labels)
{
    return true;
}

static bool with_several_threads(const Labels *labels)
{
    return labels->profile->threads->len > 1;
}

static bool with_several_models(const Labels *labels)
{
    return labels->estimates->len > 1;
}

static const TableKind kinds[] = {
    {"summary", "Summary", tables_summary, .on_screen = always, .whole = true},
    {"operations", "Operations by type", tables_operations, .on_screen = always, .whole = true,
     .chapter = "Instructions"},
    {"software", "Operations done in software", tables_software, without_addresses, always,
     .whole = true},
    {"classes", "Instruction classes", tables_classes, .on_screen = always},
    {"opcodes", "Opcodes", tables_opcodes, .on_screen = always},
    {"functions", "Instructions by function", tables_functions, .on_screen = always},
    {"lines", "Instructions by source line", .build = tables_lines},
    {"threads", "Threads", tables_threads, .on_screen = with_several_threads},
    {"memory", "Memory traffic", tables_memory, without_addresses, always, .whole = true,
     .chapter = "Memory"},
    {"globals", "Global variables", tables_globals, .prevented_by = without_addresses},
    {"allocations", "Most accessed allocations", tables_allocations, without_heap,
     .on_screen = always},
    {"sites", "Allocations by site", tables_sites, .prevented_by = without_heap},
    {"sizes", "Allocations by size in bytes", tables_sizes, without_heap, .whole = true},
    {"reallocs", "Chains of reallocations", tables_reallocs, .prevented_by = without_heap},
    {"untouched", "Allocations never accessed", tables_untouched, .prevented_by = without_heap},
    {"syscalls", "System calls", tables_system_calls, .on_screen = always, .chapter = "System"},
    {"vdso", "vDSO calls", tables_vdso_calls, .on_screen = always},
    {"branches", "Simulated branch prediction", tables_branches, .on_screen = always, .whole = true,
     .needs = ANALYSIS_BRANCH, .chapter = "Branches and caches"},
    {"mispredicts", "Most mispredicted branches", tables_mispredicts, .on_screen = always,
     .needs = ANALYSIS_BRANCH},
    {"cache", "Simulated caches", tables_cache, .on_screen = always, .whole = true,
     .needs = ANALYSIS_CACHE},
    {"misses", "Cache misses by instruction", tables_misses, .needs = ANALYSIS_CACHE},
    {"objects", "Data objects", tables_objects, .on_screen = always, .needs = ANALYSIS_OBJECTS,
     .chapter = "Data"},
    {"patterns", "Dominant stride by data object", tables_patterns, .on_screen = always,
     .needs = ANALYSIS_OBJECTS},
    {"strides", "Strides by load and store", tables_strides, .on_screen = always,
     .needs = ANALYSIS_OBJECTS},
    {"types", "Types of heap objects", tables_types, .on_screen = always, .needs = ANALYSIS_FIELDS},
    {"fields", "Most accessed fields", tables_fields, .on_screen = always,
     .needs = ANALYSIS_FIELDS},
    {"layout", "Layouts", .on_screen = always, .needs = ANALYSIS_FIELDS,
     .build_series = tables_layout},
    {"advice", "Cache lines that hot members occupy", tables_advice, .needs = ANALYSIS_FIELDS},
    {"roles", "What the operations are for", tables_roles, .on_screen = always, .whole = true,
     .needs = ANALYSIS_DATAFLOW, .chapter = "Dataflow"},
    {"parallelism", "Critical path", tables_parallelism, .on_screen = always, .whole = true,
     .needs = ANALYSIS_DATAFLOW},
    {"path", "Instructions on the critical path", tables_path, .on_screen = always,
     .needs = ANALYSIS_DATAFLOW},
    {"estimate", "Estimate", tables_estimate, .on_screen = always, .whole = true,
     .needs = ANALYSIS_MODEL, .chapter = "Hardware"},
    {"sizing", "Sizing", tables_sizing, .on_screen = always, .whole = true,
     .needs = ANALYSIS_SIZING},
    {"units", "Units needed", tables_units, .on_screen = always, .whole = true,
     .needs = ANALYSIS_SIZING},
    {"models", "Models side by side", tables_models, .on_screen = with_several_models,
     .whole = true, .needs = ANALYSIS_MODEL},
    {"cpu", "Cycles on a real processor", tables_cpu, .on_screen = always, .whole = true,
     .needs = ANALYSIS_CPU},
    {"blocks", "Cycles by block", tables_blocks, .on_screen = always, .needs = ANALYSIS_CPU},
};

char *report_format_names(bool only_general)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!only_general || !formats[i].viewer)
            g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    return g_string_free(names, false);
}

char *report_table_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_string_append_printf(names, "%s, ", kinds[i].name);
    return g_string_free(g_string_append(names, SOURCE ", " ANNOTATE ", " ALL), false);
}

static void set_unknown_name(GError **error, const char *what, const char *name, char *names)
{
    g_autofree char *clean = display_clean(name);
    g_set_error(error, REPORT_ERROR, 0, "no %s '%s'; choose from %s", what, clean, names);
    g_free(names);
}

const ReportFormat *report_format_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].name, name))
            return &formats[i];
    set_unknown_name(error, "format", name, report_format_names(false));
    return NULL;
}

static const TableKind *find_kind(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(kinds[i].name, name))
            return &kinds[i];
    return NULL;
}

bool report_check_tables(const char *const *tables, GError **error)
{
    static const char *const others[] = {SOURCE, ANNOTATE, ALL, NULL};
    if (tables && !*tables) {
        set_unknown_name(error, "table", "", report_table_names());
        return false;
    }
    for (; tables && *tables; tables++) {
        if (!find_kind(*tables) && !g_strv_contains(others, *tables)) {
            set_unknown_name(error, "table", *tables, report_table_names());
            return false;
        }
    }
    return true;
}

/* How a run must differ to record the table: "with --cache", "without --no-heap"; or NULL. */
static char *remedy_for(const TableKind *kind, const Profile *profile, const Hardware *hardware)
{
    const uint32_t missing = kind->needs & ~recorded_analyses(profile, hardware);
    if (missing & ANALYSIS_SIZING)
        return g_strdup("with --model, --clock and --rate");
    if (missing & ANALYSIS_CPU)
        return g_strdup("with --cpu");
    if (missing & ANALYSIS_MODEL)
        return g_strdup("with --model");
    for (size_t i = 0; i < G_N_ELEMENTS(analyses); i++)
        if (missing & analyses[i].analysis)
            return g_strconcat("with ", analyses[i].option, NULL);
    const char *option = kind->prevented_by ? kind->prevented_by(profile) : NULL;
    return option ? g_strconcat("without ", option, NULL) : NULL;
}

bool report_check_recorded(const ReportOptions *options, const Profile *parts, GError **error)
{
    if (options->format->needs_heap && !parts->has_heap) {
        g_set_error(error, REPORT_ERROR, 0,
                    "--format %s shows heap blocks, and so needs a run without %s",
                    options->format->name, without_heap(parts));
        return false;
    }
    for (const char *const *name = options->tables; name && *name; name++) {
        const TableKind *kind = find_kind(*name);
        g_autofree char *remedy = kind ? remedy_for(kind, parts, &options->hardware) : NULL;
        if (remedy && !options->format->export) {
            g_set_error(error, REPORT_ERROR, 0, "the table '%s' needs a %s %s", *name,
                        kind->needs >= ANALYSIS_MODEL ? "report" : "run", remedy);
            return false;
        }
    }
    return true;
}

static const char *chapter_of(const TableKind *kind)
{
    while (!kind->chapter && kind > kinds)
        kind--;
    return kind->chapter;
}

static void add_series(GPtrArray *tables, const TableKind *kind, const Labels *labels, uint64_t top)
{
    const uint32_t first = tables->len;
    kind->build_series(tables, kind->name, labels, top);
    for (uint32_t i = first; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        table->chapter = chapter_of(kind);
        table->series = kind->title;
    }
}

static void add_kind(GPtrArray *tables, const TableKind *kind, const Labels *labels, uint64_t top)
{
    g_autofree char *remedy = remedy_for(kind, labels->profile, &labels->hardware);
    if (kind->build_series && !remedy) {
        add_series(tables, kind, labels, top);
        return;
    }
    Table *table = table_new(kind->name, kind->title);
    table->chapter = chapter_of(kind);
    g_ptr_array_add(tables, table);
    if (remedy) {
        table_warn(table, "The table '%s' was not recorded; run again %s.", kind->name, remedy);
        return;
    }
    kind->build(table, labels);
    table->whole = kind->whole;
    table_cut(table, top);
}

/* Returns the line that names the further tables. */
static char *add_screen(GPtrArray *tables, const Labels *labels, uint64_t top, uint64_t series_top)
{
    GString *further = g_string_new(NULL);
    for (const TableKind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        g_autofree char *remedy = remedy_for(kind, labels->profile, &labels->hardware);
        if (remedy)
            continue;
        if (!kind->on_screen || !kind->on_screen(labels)) {
            g_string_append_printf(further, "%s%s", further->len ? "," : "", kind->name);
            continue;
        }
        add_kind(tables, kind, labels, kind->build_series ? series_top : top);
        const Table *last = tables->pdata[tables->len - 1];
        if (last->rows->len == 0 && last->findings->len == 0)
            g_ptr_array_remove_index(tables, tables->len - 1);
    }
    return g_string_free(g_string_prepend(further, "More with --annotate or --table "), false);
}

/* Every table that was recorded and has something to say. Returns the line that names the rest. */
static char *add_page(GPtrArray *tables, const Labels *labels, uint64_t top)
{
    GString *empty = g_string_new(NULL);
    for (const TableKind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        g_autofree char *remedy = remedy_for(kind, labels->profile, &labels->hardware);
        if (remedy)
            continue;
        add_kind(tables, kind, labels, top);
        const Table *last = tables->pdata[tables->len - 1];
        if (last->rows->len || last->findings->len || last->warnings->len)
            continue;
        g_string_append_printf(empty, "%s%s", empty->len ? "; " : "No rows in: ", kind->title);
        g_ptr_array_remove_index(tables, tables->len - 1);
    }
    return g_string_free(empty, empty->len == 0);
}

static void add_listings(GPtrArray *tables, const Labels *labels, const ReportOptions *options)
{
    static const TableKind source = {SOURCE, "Source", .build_series = tables_source,
                                     .chapter = "Code"};
    static const TableKind annotate = {ANNOTATE, "Disassembly", .build_series = tables_annotate,
                                       .chapter = "Code"};
    const char *const *names = options->tables;
    if (names ? g_strv_contains(names, SOURCE) : report_is_page(options))
        add_series(tables, &source, labels, report_top(options));
    if (options->annotate || (names ? g_strv_contains(names, ANNOTATE) : report_is_page(options)))
        add_series(tables, &annotate, labels, report_top(options));
}

static void add_named(GPtrArray *tables, const Labels *labels, const char *const *names,
                      uint64_t top)
{
    bool added[G_N_ELEMENTS(kinds)] = {false};
    for (; *names; names++) {
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            const bool in_all =
                !(kinds[i].needs & ~recorded_analyses(labels->profile, &labels->hardware));
            if (added[i] ||
                !(g_str_equal(*names, ALL) ? in_all : g_str_equal(*names, kinds[i].name)))
                continue;
            add_kind(tables, &kinds[i], labels, top);
            added[i] = true;
        }
    }
}

static void free_table(gpointer table)
{
    table_free(table);
}

uint64_t report_top(const ReportOptions *options)
{
    if (options->top >= 0)
        return (uint64_t)options->top;
    return options->tables ? options->format->named_top : options->format->screen_top;
}

bool report_check_general(const ReportOptions *options, const char *subject, GError **error)
{
    const ReportFormat *format = options->format;
    if (format->viewer)
        g_set_error(error, REPORT_ERROR, 0,
                    "%s cannot show a %s; use --format %s with 'stepcount report', on one profile",
                    format->viewer, subject, format->name);
    return !format->viewer;
}

bool report_wants_json(const ReportOptions *options)
{
    return options->format->export == profile_to_json_estimated;
}

bool report_is_page(const ReportOptions *options)
{
    return options->format->is_page;
}

bool report_wants_pictures(const ReportOptions *options)
{
    return report_is_page(options) && (!options->tables || g_strv_contains(options->tables, ALL));
}

void report_render_document(Document document, const ReportOptions *options, GString *out)
{
    document.width = options->width;
    document.colour = options->colour;
    options->format->render(&document, out);
}

static char *title_of(const Labels *labels)
{
    const GPtrArray *command = labels->profile->run.command;
    g_autofree char *region = labels_region(labels);
    if (command->len == 0)
        return g_steal_pointer(&region);
    g_autofree char *program = g_path_get_basename(command->pdata[0]);
    return g_strdup_printf("%s: %s", program, region);
}

void report_render(const Profile *profile, const ReportOptions *options, GString *out)
{
    const ReportFormat *format = options->format;
    if (format->export) {
        format->export(profile, &options->hardware, out);
        return;
    }
    const uint64_t top = report_top(options);
    g_autoptr(Labels) labels = labels_new(profile);
    labels_apply_hardware(labels, &options->hardware);
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(free_table);
    g_autofree char *footer = NULL;
    if (options->tables)
        add_named(tables, labels, options->tables, top);
    else if (format->is_page)
        footer = add_page(tables, labels, top);
    else
        footer = add_screen(tables, labels, top, options->top < 0 ? MIN(top, SCREEN_SERIES) : top);
    add_listings(tables, labels, options);
    for (uint32_t i = 0; i < tables->len; i++)
        ((Table *)tables->pdata[i])->analyses = recorded_analyses(profile, &options->hardware);
    g_autoptr(GPtrArray) pictures = plot_pictures_new();
    if (report_wants_pictures(options))
        plot_add_profile_pictures(pictures, labels);
    g_autofree char *title = title_of(labels);
    report_render_document(
        (Document){labels_incomplete(labels), tables, footer, .title = title, .pictures = pictures},
        options, out);
}
