/* Chooses the tables, builds only those, and hands them to a format. A new format needs one row in
 * `formats`. */
#include "reports/report/report.h"

#include "reports/charts/plot.h"
#include "reports/document/document.h"
#include "reports/exports/callgrind.h"
#include "reports/exports/dhat.h"
#include "reports/exports/dot.h"
#include "reports/exports/folded.h"
#include "reports/exports/json.h"
#include "reports/formats/csv.h"
#include "reports/formats/html.h"
#include "reports/formats/markdown.h"
#include "reports/formats/text.h"
#include "reports/page/flame_graph.h"
#include "reports/page/function_views.h"
#include "reports/profile/graph/data_graph.h"
#include "reports/report/screen.h"
#include "reports/report/table_registry.h"
#include "reports/tables/annotate.h"
#include "reports/tables/code_locations.h"

G_DEFINE_QUARK(stepcount_report_error, report_error)

#define ALL "all"
#define ANNOTATE "annotate"
#define SOURCE "source"
#define NEWER_RUN "with this version of stepcount"

enum { SCREEN_SERIES = 3 }; /* The default report shows this many tables of a series. */

struct ReportFormat {
    const char *name;
    /* A format either renders tables, or exports the whole profile. */
    Renderer *render;
    void (*export)(const Profile *, const HardwareOptions *, GString *);
    uint32_t screen_top, named_top; /* These are the defaults of --top, without and with --table. */
    bool is_page; /* The format is a web page, with room for every table and for the charts. */
    /* This names the other program that reads the format. Such a format can hold only a single
     * profile. */
    const char *viewer;
    bool needs_heap, needs_graph, needs_tree;
};

static const ReportFormat formats[] = {
    {"text", .render = formats_text, .screen_top = 5, .named_top = 20},
    {"csv", .render = formats_csv},
    {"markdown", .render = formats_markdown, .screen_top = 8, .named_top = 20},
    {"html", .render = formats_html, .is_page = true},
    {"json", .export = exports_json},
    {"callgrind", .export = exports_callgrind, .viewer = "KCachegrind"},
    {"dhat", .export = exports_dhat, .viewer = "DHAT's viewer", .needs_heap = true},
    {"folded", .export = exports_folded, .viewer = "A flame graph", .needs_tree = true},
    {"dot", .export = exports_dot, .viewer = "Graphviz", .needs_graph = true},
};

G_STATIC_ASSERT(NEED_COUNT <= 64);

/* Returns a bit for each need that is met. */
static uint64_t needs_met(const bool has[PART_COUNT], const HardwareOptions *hardware)
{
    uint64_t met = UINT64_C(1) << PART_CORE | (uint64_t)(hardware->models != NULL) << NEEDS_MODEL |
                   (uint64_t)(hardware->rate > 0) << NEEDS_SIZING |
                   (uint64_t)(hardware->cpu_name != NULL) << NEEDS_CPU;
    if (hardware->models && !model_is_cpu(hardware->models->pdata[0]))
        met |= (uint64_t)has[PART_DATA_PATH] << NEEDS_MEMORIES |
               (uint64_t)has[PART_GRAPH] << NEEDS_SCHEDULE |
               (uint64_t)(has[PART_GRAPH] && hardware->explore) << NEEDS_DESIGNS;
    for (PartId id = PART_CORE; id < PART_COUNT; id++)
        met |= (uint64_t)has[id] << id;
    return met;
}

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
    for (size_t i = 0; table_registry_at(i); i++)
        g_string_append_printf(names, "%s, ", table_registry_at(i)->name);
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

bool report_check_tables(const char *const *tables, GError **error)
{
    static const char *const others[] = {SOURCE, ANNOTATE, ALL, NULL};
    if (tables && !*tables) {
        set_unknown_name(error, "table", "", report_table_names());
        return false;
    }
    for (; tables && *tables; tables++) {
        if (!table_registry_find(*tables) && !g_strv_contains(others, *tables)) {
            set_unknown_name(error, "table", *tables, report_table_names());
            return false;
        }
    }
    return true;
}

/* Returns how a run or a report must differ to meet a need, as in "with --cache" or "without
 * --no-heap". Returns NULL if the need is met. */
static char *remedy_for(uint32_t need, const bool has[PART_COUNT], const HardwareOptions *hardware)
{
    static const char *const options[NEED_COUNT] = {
        [NEEDS_MODEL] = "--model",
        [NEEDS_SIZING] = "--model, --clock and --rate",
        [NEEDS_CPU] = "--cpu",
        [NEEDS_MEMORIES] = "an accelerator's --model, of a run with --dataflow",
        [NEEDS_SCHEDULE] = "an accelerator's --model, of a single run with --dataflow",
        [NEEDS_DESIGNS] = "--explore"};
    if (needs_met(has, hardware) >> need & 1)
        return NULL;
    if (need >= PART_COUNT)
        return g_strconcat("with ", options[need], NULL);
    if ((need == PART_CALL_DETAILS || need == PART_EACH_CALL) && has[PART_CALLS])
        return g_strdup(NEWER_RUN);
    const ProfilePart *part = profile_part(profile_part_to_blame(has, need));
    return g_strconcat(part->is_default ? "without " : "with ", part->option, NULL);
}

bool report_check_profile(const ReportOptions *options, const Profile *profile, GError **error)
{
    if (!options->format->needs_graph)
        return true;
    if (!profile->has[PART_GRAPH]) {
        g_set_error(error, REPORT_ERROR, 0,
                    "--format %s draws the graph of the data path, but there is none; record at "
                    "least one call, in a single process, with --dataflow",
                    options->format->name);
        return false;
    }
    g_autoptr(GArray) nodes = graph_decode(profile, error);
    return nodes != NULL;
}

bool report_check_recorded(const ReportOptions *options, const bool has[PART_COUNT], GError **error)
{
    if (options->format->needs_graph && !has[PART_DATAFLOW]) {
        g_set_error(error, REPORT_ERROR, 0,
                    "--format %s draws the data path, and so needs a run with --dataflow",
                    options->format->name);
        return false;
    }
    if (options->format->needs_heap && !has[PART_HEAP]) {
        g_set_error(
            error, REPORT_ERROR, 0, "--format %s shows heap blocks, and so needs a run without %s",
            options->format->name, profile_part(profile_part_to_blame(has, PART_HEAP))->option);
        return false;
    }
    if (options->format->needs_tree && !has[PART_CALL_DETAILS]) {
        g_set_error(error, REPORT_ERROR, 0,
                    "--format %s shows the call tree, and so needs a run %s", options->format->name,
                    has[PART_CALLS] ? NEWER_RUN : "without --counts-only");
        return false;
    }
    if (hardware_wants_schedule(&options->hardware) && !has[PART_GRAPH]) {
        g_set_error(error, REPORT_ERROR, 0,
                    "--units, --ports and --explore need the graph of the data path, which %s",
                    has[PART_DATAFLOW] ? "this profile lacks, as a sum or an old profile does; "
                                         "record a single run with --dataflow"
                                       : "only a run with --dataflow records");
        return false;
    }
    for (const char *const *name = options->tables; name && *name; name++) {
        const TableKind *kind = table_registry_find(*name);
        g_autofree char *remedy = kind ? remedy_for(kind->needs, has, &options->hardware) : NULL;
        if (remedy && !options->format->export) {
            g_set_error(error, REPORT_ERROR, 0, "the table '%s' needs a %s %s", *name,
                        kind->needs >= NEEDS_MODEL ? "report" : "run", remedy);
            return false;
        }
    }
    return true;
}

static void add_series(GPtrArray *tables, const TableKind *kind, const Labels *labels, uint64_t top)
{
    const uint32_t first = tables->len;
    kind->build_series(tables, kind->name, labels, top);
    for (uint32_t i = first; i < tables->len; i++) {
        Table *table = tables->pdata[i];
        table->chapter = table_registry_chapter(kind);
        table->series = kind->title;
    }
}

static void add_kind(GPtrArray *tables, const TableKind *kind, const Labels *labels, uint64_t top)
{
    g_autofree char *remedy = remedy_for(kind->needs, labels->profile->has, &labels->hardware);
    if (kind->build_series && !remedy) {
        add_series(tables, kind, labels, top);
        return;
    }
    Table *table = table_new(kind->name, kind->title);
    table->chapter = table_registry_chapter(kind);
    g_ptr_array_add(tables, table);
    if (remedy) {
        table_warn(table, "The table '%s' was not recorded; run again %s.", kind->name,
                   labels->profile->run.narrowed_from ? "with --func" : remedy);
        return;
    }
    table->top = kind->never_cut ? 0 : top;
    kind->build(table, labels);
    table->never_cut = kind->never_cut;
    table_cut(table, top);
}

static bool is_available(const TableKind *kind, const Labels *labels)
{
    return needs_met(labels->profile->has, &labels->hardware) >> kind->needs & 1;
}

static void set_needs(GPtrArray *tables, const Labels *labels)
{
    for (uint32_t i = 0; i < tables->len; i++)
        ((Table *)tables->pdata[i])->needs_met = needs_met(labels->profile->has, &labels->hardware);
}

static gboolean has_name(gconstpointer table, gconstpointer name)
{
    return g_str_equal(((const Table *)table)->name, name);
}

/* Adds the tables of the default report. Returns the footer that names the other tables. */
static char *add_screen(GPtrArray *tables, const Labels *labels, const ReportOptions *options)
{
    const uint64_t top = report_top(options);
    const uint64_t series_top = options->top < 0 ? MIN(top, SCREEN_SERIES) : top;
    g_autoptr(GHashTable) empty = g_hash_table_new(NULL, NULL);
    const TableKind *kind;
    for (size_t i = 0; (kind = table_registry_at(i)); i++) {
        if (!is_available(kind, labels) || !kind->on_screen || !kind->on_screen(labels) ||
            (kind->is_for_people && options->format->render == formats_csv))
            continue;
        add_kind(tables, kind, labels, kind->build_series ? series_top : top);
        const Table *last = tables->pdata[tables->len - 1];
        if (last->rows->len == 0 && last->findings->len == 0) {
            g_ptr_array_remove_index(tables, tables->len - 1);
            g_hash_table_add(empty, (gpointer)kind);
        }
    }
    set_needs(tables, labels);
    if (options->top < 0 && options->format->render == formats_text)
        screen_fit(labels->profile, &(Document){profile_incomplete(labels->profile), tables,
                                                .width = options->width});
    GString *further = g_string_new(NULL);
    for (size_t i = 0; (kind = table_registry_at(i)); i++)
        if (is_available(kind, labels) && !g_hash_table_contains(empty, kind) &&
            !g_ptr_array_find_with_equal_func(tables, kind->name, has_name, NULL))
            g_string_append_printf(further, "%s%s", further->len ? ", " : "", kind->name);
    return g_string_free(g_string_prepend(further, "More with --annotate or --table "), false);
}

/* Adds every table that was recorded and is not empty. Returns the footer that names the empty
 * ones, or NULL. */
static char *add_page(GPtrArray *tables, const Labels *labels, uint64_t top)
{
    GString *empty = g_string_new(NULL);
    const TableKind *kind;
    for (size_t i = 0; (kind = table_registry_at(i)); i++) {
        g_autofree char *remedy = remedy_for(kind->needs, labels->profile->has, &labels->hardware);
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

/* "all" includes the tables of a default run even if this run lacks them, so that a note can say
 * so. */
static bool is_in_all(const TableKind *kind, const Labels *labels)
{
    return is_available(kind, labels) ||
           (kind->needs < PART_COUNT && profile_part(kind->needs)->is_default);
}

static void add_named(GPtrArray *tables, const Labels *labels, const char *const *names,
                      uint64_t top)
{
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    for (; *names; names++) {
        const TableKind *kind;
        for (size_t i = 0; (kind = table_registry_at(i)); i++)
            if ((g_str_equal(*names, ALL) ? is_in_all(kind, labels)
                                          : g_str_equal(*names, kind->name)) &&
                g_hash_table_add(added, (gpointer)kind))
                add_kind(tables, kind, labels, top);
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
    return options->format->export == exports_json;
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
    g_autofree char *region = profile_region(labels->profile);
    if (command->len == 0)
        return g_steal_pointer(&region);
    g_autofree char *program = g_path_get_basename(command->pdata[0]);
    return g_strdup_printf("Profile of %s, counting %s", program, region);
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
        footer = add_screen(tables, labels, options);
    add_listings(tables, labels, options);
    set_needs(tables, labels);
    g_autoptr(GPtrArray) pictures = plot_pictures_new();
    if (report_wants_pictures(options))
        plot_add_profile_pictures(pictures, labels);
    g_autoptr(Table) flame_graph = report_wants_pictures(options) ? flame_graph_new(labels) : NULL;
    g_autoptr(GPtrArray) views =
        format->is_page
            ? function_views_new(labels, tables, top, needs_met(profile->has, &options->hardware))
            : NULL;
    g_autofree char *title = title_of(labels);
    report_render_document((Document){profile_incomplete(labels->profile), tables, footer,
                                      .title = title, .pictures = pictures, .views = views,
                                      .flame_graph = flame_graph},
                           options, out);
}
