/* Chooses the tables, builds those and no others, and hands them to a format. A new table or
 * format is one row here. */
#include "reports/report.h"

#include "reports/formats/formats.h"
#include "reports/profile_json.h"
#include "reports/tables/tables.h"

G_DEFINE_QUARK(stepcount_report_error, report_error)

#define ALL "all"
#define ANNOTATE "annotate"

struct ReportFormat {
    const char *name;
    Renderer *render;                           /* of tables; or else */
    void (*export)(const Profile *, GString *); /* of the whole profile */
    uint32_t screen_top, named_top;             /* rows by default, without and with --table */
};

static const ReportFormat formats[] = {
    {"text", .render = formats_text, .screen_top = 8, .named_top = 20},
    {"csv", .render = formats_csv},
    {"markdown", .render = formats_markdown, .screen_top = 8, .named_top = 20},
    {"json", .export = profile_to_json},
};

typedef struct {
    const char *name, *title;
    TableBuilder *build;
    /* The option that kept a run from recording what the table needs, or NULL. */
    const char *(*prevented_by)(const Profile *);
    /* Whether it is on the default screen, if it has rows. */
    bool (*on_screen)(const Profile *);
    bool whole; /* short by nature and misleading in part, so never cut */
} TableKind;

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

static bool always(const Profile *profile)
{
    return true;
}

static bool with_several_threads(const Profile *profile)
{
    return profile->threads->len > 1;
}

static const TableKind kinds[] = {
    {"summary", "Summary", tables_summary, .on_screen = always, .whole = true},
    {"operations", "Operations by type", tables_operations, .on_screen = always, .whole = true},
    {"classes", "Instruction classes", tables_classes, .on_screen = always},
    {"opcodes", "Opcodes", tables_opcodes, .on_screen = always},
    {"functions", "Instructions by function", tables_functions, .on_screen = always},
    {"lines", "Instructions by source line", .build = tables_lines},
    {"threads", "Threads", tables_threads, .on_screen = with_several_threads},
    {"memory", "Memory traffic", tables_memory, without_addresses, always, .whole = true},
    {"globals", "Global variables", tables_globals, .prevented_by = without_addresses},
    {"allocations", "Most accessed allocations", tables_allocations, without_heap,
     .on_screen = always},
    {"sites", "Allocations by site", tables_sites, .prevented_by = without_heap},
    {"sizes", "Allocations by size in bytes", tables_sizes, without_heap, .whole = true},
    {"reallocs", "Chains of reallocations", tables_reallocs, .prevented_by = without_heap},
    {"untouched", "Allocations never accessed", tables_untouched, .prevented_by = without_heap},
    {"syscalls", "System calls", tables_system_calls, .on_screen = always},
    {"vdso", "vDSO calls", tables_vdso_calls, .on_screen = always},
};

char *report_format_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    return g_string_free(names, false);
}

char *report_table_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_string_append_printf(names, "%s, ", kinds[i].name);
    return g_string_free(g_string_append(names, ANNOTATE ", " ALL), false);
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
    set_unknown_name(error, "format", name, report_format_names());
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
    if (tables && !*tables) {
        set_unknown_name(error, "table", "", report_table_names());
        return false;
    }
    for (; tables && *tables; tables++) {
        if (!find_kind(*tables) && !g_str_equal(*tables, ALL) && !g_str_equal(*tables, ANNOTATE)) {
            set_unknown_name(error, "table", *tables, report_table_names());
            return false;
        }
    }
    return true;
}

static const char *prevented_by(const TableKind *kind, const Profile *profile)
{
    return kind->prevented_by ? kind->prevented_by(profile) : NULL;
}

bool report_check_recorded(const ReportOptions *options, bool has_addresses, bool has_heap,
                           GError **error)
{
    const Profile parts = {.has_addresses = has_addresses, .has_heap = has_heap};
    for (const char *const *name = options->tables; name && *name; name++) {
        const TableKind *kind = find_kind(*name);
        const char *option = kind ? prevented_by(kind, &parts) : NULL;
        if (option && !options->format->export) {
            g_set_error(error, REPORT_ERROR, 0, "the table '%s' needs a run without %s", *name,
                        option);
            return false;
        }
    }
    return true;
}

static Table *build_table(const TableKind *kind, const Labels *labels, uint64_t top)
{
    Table *table = table_new(kind->name, kind->title);
    const char *option = prevented_by(kind, labels->profile);
    if (option) {
        table_warn(table, "The table '%s' was not recorded; run again without %s.", kind->name,
                   option);
        return table;
    }
    kind->build(table, labels);
    table_cut(table, kind->whole ? 0 : top);
    return table;
}

/* Returns the line that names the further tables. */
static char *add_screen(GPtrArray *tables, const Labels *labels, uint64_t top)
{
    GString *further = g_string_new(NULL);
    for (const TableKind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (prevented_by(kind, labels->profile))
            continue;
        if (!kind->on_screen || !kind->on_screen(labels->profile)) {
            g_string_append_printf(further, "%s%s", further->len ? "," : "", kind->name);
            continue;
        }
        g_autoptr(Table) table = build_table(kind, labels, top);
        if (table->rows->len)
            g_ptr_array_add(tables, g_steal_pointer(&table));
    }
    return g_string_free(g_string_prepend(further, "More with --annotate or --table "), false);
}

static void add_named(GPtrArray *tables, const Labels *labels, const char *const *names,
                      uint64_t top)
{
    bool added[G_N_ELEMENTS(kinds)] = {false};
    for (; *names; names++) {
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            if (added[i] || !(g_str_equal(*names, ALL) || g_str_equal(*names, kinds[i].name)))
                continue;
            g_ptr_array_add(tables, build_table(&kinds[i], labels, top));
            added[i] = true;
        }
    }
}

static void free_table(gpointer table)
{
    table_free(table);
}

void report_render(const Profile *profile, const ReportOptions *options, GString *out)
{
    const ReportFormat *format = options->format;
    if (format->export) {
        format->export(profile, out);
        return;
    }
    uint64_t top = options->tables ? format->named_top : format->screen_top;
    if (options->top >= 0)
        top = (uint64_t)options->top;

    g_autoptr(Labels) labels = labels_new(profile);
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(free_table);
    g_autofree char *footer = NULL;
    if (options->tables)
        add_named(tables, labels, options->tables, top);
    else
        footer = add_screen(tables, labels, top);
    if (options->annotate || (options->tables && g_strv_contains(options->tables, ANNOTATE)))
        tables_annotate(tables, ANNOTATE, labels, top);

    const Document document = {labels_incomplete(labels), tables, footer, options->width,
                               options->colour};
    format->render(&document, out);
}
