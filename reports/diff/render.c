#include "reports/diff/render.h"

#include "reports/charts/plot.h"
#include "reports/diff/chart.h"
#include "reports/document/document.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#define ALL "all"

typedef struct {
    const char *name, *title;
    const char *name_title, *detail_title;
} SectionKind;

static const SectionKind kinds[DIFF_SECTIONS] = {
    [DIFF_SUMMARY] = {"summary", NULL, "Total"},
    [DIFF_CAUSES] = {"causes", "Causes, in likely cycles", "Cause", "Line"},
    [DIFF_OPERATIONS] = {"operations", "Operations by type", "Operation", "Type"},
    [DIFF_SOFTWARE] = {"software", "Operations done in software", "Operation", "Type"},
    [DIFF_OPCODES] = {"opcodes", "Opcodes", "Opcode"},
    [DIFF_FUNCTIONS] = {"functions", "Instructions by function, without callees", "Function"},
    [DIFF_PATH] = {"path", "Instructions on the critical path", "Opcode"},
    [DIFF_MEMORY] = {"memory", "Memory traffic", "Area", "Measure"},
    [DIFF_SITES] = {"sites", "Allocations by site", "Site", "Measure"},
    [DIFF_OBJECTS] = {"objects", "Data objects", "Object", "Measure"},
    [DIFF_MISSES] = {"misses", "Cache misses by function", "Function", "Measure"},
    [DIFF_MISS_LINES] = {"miss_lines", "Cache misses by line", "Line", "Measure"},
    [DIFF_BRANCHES] = {"branches", "Taken branches by line", "Line", "Function"},
    [DIFF_MISPREDICTS] = {"mispredicts", "Mispredicted branches by line", "Line", "Function"},
    [DIFF_ENERGY] = {"energy", "Estimated energy in pJ", "Item", "Type"},
    [DIFF_CYCLES] = {"cycles", "Estimated cycles", "Item", "Type"},
};

char *diff_table_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < DIFF_SECTIONS; i++)
        g_string_append_printf(names, "%s, ", kinds[i].name);
    return g_string_free(g_string_append(names, ALL), false);
}

static DiffSectionId find_section(const char *name)
{
    DiffSectionId id = 0;
    while (id < DIFF_SECTIONS && !g_str_equal(kinds[id].name, name))
        id++;
    return id;
}

bool diff_check_tables(const char *const *names, const Diff *diff, GError **error)
{
    for (; names && *names; names++) {
        const DiffSectionId id = find_section(*names);
        if (id == DIFF_SECTIONS && !g_str_equal(*names, ALL)) {
            g_autofree char *known = diff_table_names();
            g_set_error(error, DIFF_ERROR, 0, "no table '%s' in a diff; choose from %s", *names,
                        known);
            return false;
        }
        if (diff && id < DIFF_SECTIONS && diff->sections[id].missing) {
            g_set_error(error, DIFF_ERROR, 0, "cannot compare the table '%s': %s", *names,
                        diff->sections[id].missing);
            return false;
        }
    }
    return true;
}

static int64_t count_change(const DiffRow *row)
{
    return (int64_t)(row->counts[NEW] - row->counts[OLD]);
}

static double percent_of(const DiffRow *row)
{
    return (double)(100 * diff_change(row) / diff_value(row, OLD));
}

static Cell value_cell(const DiffRow *row, int side)
{
    return row->is_estimate ? cell_real(row->estimates[side]) : cell_count(row->counts[side]);
}

/* An estimate that is large or whole is shown to people without decimals. */
static Cell rounded(Cell cell)
{
    const double size = cell.type == CELL_RATIO ? fabs(cell.real) : INFINITY;
    return size < 1e18 && (size >= 1e3 || size == floor(size)) ? cell_signed(llround(cell.real))
                                                               : cell;
}

static void add_row(Table *table, DiffSectionId id, const DiffRow *row)
{
    const Cell old = value_cell(row, OLD), new = value_cell(row, NEW);
    const Cell change =
        row->is_estimate ? cell_real((double)diff_change(row)) : cell_signed(count_change(row));
    const Cell percent = diff_value(row, OLD) > 0 ? cell_real(percent_of(row)) : cell_empty();
    const bool has_changed = diff_change(row) != 0;
    const char *factor = table_keep(table, diff_describe_factor(row));
    TABLE_ADD(table, cell_text(row->name), cell_text(row->detail), old, new, change, percent,
              cell_text(row->title ? row->title : row->name), cell_text(diff_detail_title(id, row)),
              rounded(old), rounded(new), cell_if(has_changed, rounded(change)),
              cell_if(has_changed, factor ? cell_text(factor) : percent));
}

static Table *build_table(const Diff *diff, DiffSectionId id)
{
    const SectionKind *kind = &kinds[id];
    const Column columns[] = {
        {.key = "name"},
        {.key = "detail"},
        {.key = "old"},
        {.key = "new"},
        {.key = "change"},
        {.key = "percent"},
        {.title = kind->name_title, .elision = ELIDE_NAME},
        {.title = kind->detail_title, .elision = ELIDE_NAME},
        {.title = "Old"},
        {.title = "New"},
        {.title = "Change"},
        {.title = "Change (%)", .sorted_by = "percent"},
    };
    Table *table = table_new(kind->name, kind->title);
    table_set_columns(table, table_keep(table, g_memdup2(columns, sizeof columns)),
                      G_N_ELEMENTS(columns));
    const DiffSection *section = &diff->sections[id];
    for (uint32_t i = 0; i < section->rows->len; i++) {
        const DiffRow *row = diff_row(section, i);
        const bool repeats = diff->scope == SCOPE_INCLUSIVE && row->title &&
                             g_str_has_prefix(row->name, "inclusive_");
        if (!row->missing && !repeats && !row->is_repeat)
            add_row(table, id, row);
    }
    return table;
}

static void introduce(Table *table, const Diff *diff)
{
    table->title = table_printf(table, "From %s to %s%s", diff->sides[OLD].label,
                                diff->sides[NEW].label, diff_scope_phrase(diff->scope));
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < diff->explanation->len; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", (char *)diff->explanation->pdata[i]);
    table->subtitle = table_keep(table, g_string_free(text, false));
    if (diff->model)
        table_remark(table, "%s: %s", model_name(diff->model), ESTIMATE_CAVEAT);
}

/* The verdicts are in the report, so that a report saved by a CI job says by itself why the job
 * failed. */
static void add_verdicts(Table *table, const GPtrArray *conditions)
{
    for (uint32_t i = 0; i < conditions->len; i++) {
        const DiffCondition *condition = conditions->pdata[i];
        g_autofree char *change = diff_describe(&condition->row, "");
        g_ptr_array_add(table->findings,
                        g_strdup_printf("%s --fail-if '%s': %s went from %s.",
                                        condition->holds ? "FAILED" : "Passed", condition->text,
                                        condition->row.name, change));
    }
}

static void render_tables(const Diff *diff, const GPtrArray *conditions,
                          const ReportOptions *options, GString *out)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    g_autoptr(GString) unchanged = g_string_new(NULL);
    const char *const *names = options->tables;
    for (DiffSectionId id = 0; id < DIFF_SECTIONS; id++) {
        const bool is_named = names && g_strv_contains(names, kinds[id].name);
        if (diff->sections[id].missing || (names && !is_named && !g_strv_contains(names, ALL)))
            continue;
        if (!is_named && diff->sections[id].rows->len == 0) {
            if (id == DIFF_CAUSES)
                continue;
            g_string_append_printf(unchanged, "%s%s",
                                   unchanged->len ? "; " : "No change in: ", kinds[id].title);
            continue;
        }
        Table *table = build_table(diff, id);
        g_ptr_array_add(tables, table);
        if (id == DIFF_SUMMARY)
            introduce(table, diff);
        else
            table_cut(table, report_top(options));
    }
    add_verdicts(tables->pdata[0], conditions);
    for (uint32_t i = 0; i < diff->warnings->len; i++)
        table_warn(tables->pdata[0], "%s", (const char *)diff->warnings->pdata[i]);
    g_autoptr(GPtrArray) pictures = plot_pictures_new();
    if (report_wants_pictures(options))
        plot_add_picture(pictures, diff_chart, diff);
    g_autofree char *title =
        g_strdup_printf("Diff of %s and %s", diff->sides[OLD].label, diff->sides[NEW].label);
    report_render_document((Document){diff->incomplete, tables,
                                      unchanged->len ? unchanged->str : NULL, .title = title,
                                      .pictures = pictures},
                           options, out);
}

/* Names from the command line need not be UTF-8. */
static json_t *text_to_json(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *texts_to_json(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < texts->len; i++)
        json_array_append_new(array, text_to_json(texts->pdata[i]));
    return array;
}

static json_t *real_to_json(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *value_to_json(const DiffRow *row, int side)
{
    return row->is_estimate ? real_to_json(row->estimates[side])
                            : json_integer((json_int_t)row->counts[side]);
}

static json_t *row_to_json(const DiffRow *row)
{
    return json_pack(
        "{so so so so so so}", "name", text_to_json(row->name), "detail", text_to_json(row->detail),
        "old", value_to_json(row, OLD), "new", value_to_json(row, NEW), "change",
        row->is_estimate ? real_to_json((double)diff_change(row)) : json_integer(count_change(row)),
        "percent", diff_value(row, OLD) > 0 ? real_to_json(percent_of(row)) : json_null());
}

static json_t *side_to_json(const Diff *diff, const DiffSide *side)
{
    const char *function =
        diff->scope == SCOPE_PROFILE ? NULL : labels_function(side->labels, side->root);
    return json_pack("{so so so sb}", "file", text_to_json(side->name), "function",
                     text_to_json(function), "arch", text_to_json(side->profile->arch), "complete",
                     side->profile->complete);
}

static json_t *conditions_to_json(const GPtrArray *conditions)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < conditions->len; i++) {
        const DiffCondition *condition = conditions->pdata[i];
        json_t *object = row_to_json(&condition->row);
        json_object_set_new(object, "condition", text_to_json(condition->text));
        json_object_set_new(object, "holds", json_boolean(condition->holds));
        json_array_append_new(array, object);
    }
    return array;
}

static void render_json(const Diff *diff, const GPtrArray *conditions, GString *out)
{
    static const char *const scopes[] = {
        [SCOPE_PROFILE] = "profile", [SCOPE_INCLUSIVE] = "inclusive", [SCOPE_SELF] = "self"};
    json_t *left_out = json_object();
    json_t *root =
        json_pack("{ss si so so ss so so so so so}", "format", "stepcount-diff", "version", 1,
                  "old", side_to_json(diff, &diff->sides[OLD]), "new",
                  side_to_json(diff, &diff->sides[NEW]), "scope", scopes[diff->scope], "model",
                  text_to_json(diff->model ? model_name(diff->model) : NULL), "explanation",
                  texts_to_json(diff->explanation), "warnings", texts_to_json(diff->warnings),
                  "conditions", conditions_to_json(conditions), "left_out", left_out);
    for (DiffSectionId id = 0; id < DIFF_SECTIONS; id++) {
        const DiffSection *section = &diff->sections[id];
        if (section->missing) {
            json_object_set_new(left_out, kinds[id].name, text_to_json(section->missing));
            continue;
        }
        json_t *rows = json_array();
        for (uint32_t i = 0; i < section->rows->len; i++)
            if (!diff_row(section, i)->missing)
                json_array_append_new(rows, row_to_json(diff_row(section, i)));
        json_object_set_new(root, kinds[id].name, rows);
    }
    char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    g_string_append_c(g_string_append(out, text), '\n');
    free(text);
    json_decref(root);
}

void diff_render(const Diff *diff, const GPtrArray *conditions, const ReportOptions *options,
                 GString *out)
{
    if (report_wants_json(options))
        render_json(diff, conditions, out);
    else
        render_tables(diff, conditions, options, out);
}
