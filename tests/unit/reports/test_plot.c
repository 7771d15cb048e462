/* The charts, drawn by the real gnuplot into a directory with an awkward name. */
#include "reports/charts/plot.h"
#include "tests/unit/reports/sample.h"

static int make_directory(void **state)
{
    *state = g_dir_make_tmp("-charts 'a\" `b` $c\n%XXXXXX", NULL);
    return *state ? 0 : -1;
}

static int remove_directory(void **state)
{
    sample_remove_directory(*state);
    g_free(*state);
    return 0;
}

/* NULL if there is no such file. */
static char *read_file(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static void plot(const Profile *profile, const char *directory)
{
    g_autoptr(GError) error = NULL;
    if (!plot_profile(profile, &(HardwareOptions){0}, directory, &error))
        fail_msg("%s", error->message);
}

static void collect_text(GMarkupParseContext *context, const char *text, gsize size, gpointer out,
                         GError **error)
{
    g_string_append_len(out, text, (gssize)size);
}

/* What a reader of the SVG sees, which must be well-formed. */
static char *svg_text(const char *directory, const char *name)
{
    static const GMarkupParser parser = {.text = collect_text};
    g_autofree char *svg = read_file(directory, name);
    assert_non_null(svg);
    assert_lacks(svg, "]]>");
    GString *text = g_string_new(NULL);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, text, NULL);
    assert_true(g_markup_parse_context_parse(context, svg, -1, NULL));
    assert_true(g_markup_parse_context_end_parse(context, NULL));
    g_string_replace(text, "\u2060", "", 0); /* invisible */
    return g_string_free(text, false);
}

static void every_chart_is_drawn(void **state)
{
    static const char *const charts[][3] = {
        {"mix", "Instruction mix", "1,001 (25.0%)"},
        {"operations", "Operations by type", "mul f64"},
        {"functions", "Instructions by function", "4,003 (>99.9%)"},
        {"allocations", "Allocation size against accesses", "never accessed"},
    };
    g_autoptr(Profile) profile = sample_profile();
    profile->complete = false;
    profile->incomplete_reason = "stopped by Ctrl-C";
    plot(profile, *state);
    for (size_t i = 0; i < G_N_ELEMENTS(charts); i++) {
        g_autofree char *svg_name = g_strconcat(charts[i][0], ".svg", NULL);
        g_autofree char *text = svg_text(*state, svg_name);
        assert_contains(text, charts[i][1]);
        assert_contains(text, charts[i][2]);
        assert_contains(text, "INCOMPLETE RUN: stopped by Ctrl-C");
        g_autofree char *png_name = g_strconcat(charts[i][0], ".png", NULL);
        g_autofree char *png = read_file(*state, png_name);
        assert_true(png && g_str_has_prefix(png, "\x89PNG"));
        g_autofree char *pdf_name = g_strconcat(charts[i][0], ".pdf", NULL);
        g_autofree char *pdf = read_file(*state, pdf_name);
        assert_true(pdf && g_str_has_prefix(pdf, "%PDF"));
    }
    g_autofree char *points = read_file(*state, "allocations.dat");
    assert_string_equal(points, "# size\taccesses\tblocks\n"
                                "16\t0\t1\n32\t0\t1\n64\t0\t1\n8000\t1000\t2\n");
}

static void the_analyses_are_drawn(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    ROW(profile->objects.rows, ProfileObject, 0)->name = "`a`@\"";
    ROW(profile->fields.layouts, ProfileLayout, 0)->name = "`s`@\"";
    ROW(profile->fields.rows, ProfileField, 2)->field = "`f`@\"<&";
    plot(profile, *state);
    g_autofree char *fields = svg_text(*state, "fields.svg");
    assert_contains(fields, "`s`@\"");
    assert_contains(fields, "`f`@\"<&");
    g_autofree char *offsets = svg_text(*state, "offsets.svg");
    assert_contains(offsets, "`a`@\"");
    g_autofree char *misses = svg_text(*state, "misses.svg");
    assert_contains(misses, "`a`@\"");
    assert_contains(misses, "374 (74.8%); LL 125");

    /* x has bits 64 to 128. The last of a's ranges ends with the block. */
    g_autofree char *boxes = read_file(*state, "fields.dat");
    assert_contains(boxes, "\t64\t128\tfield\t900\t\"x\"\t\"900\"\n");
    g_autofree char *bars = read_file(*state, "offsets.dat");
    assert_contains(bars, "\n0\t4096\t8000\t488\t0\t8000\t512\n1\t0\t");
}

static void names_stay_text(void **state)
{
    static const char *const names[][2] = {
        {SAMPLE_ODD_NAME, "=a\"b'`c`\\n@d_^$%s#\\n<&|\\x1b["},
        {"&#x41;]]>\\U+0041 \\101 \"7 {/Symbol a}\\", "&#x41;]]>\\U+0041 \\101 \"7 {/Symbol a}\\"},
        {"größe計", "größe\\u8a08"},
    };
    g_autoptr(Profile) profile = sample_profile();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        sample_add_function(profile, names[i][0], 1);
        g_ptr_array_add(profile->run.functions, (gpointer)names[i][0]);
    }
    profile_derive(profile);
    plot(profile, *state);
    /* One chart has the names in its data, and the other only in its script. */
    g_autofree char *bars = svg_text(*state, "functions.svg");
    g_autofree char *heading = svg_text(*state, "mix.svg");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_contains(bars, names[i][1]);
        assert_contains(heading, names[i][1]);
    }
}

static void many_bars_are_summed(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    for (uint32_t i = 0; i < 48; i++)
        sample_add_function(profile, "f", 100000000000);
    profile_derive(profile);
    plot(profile, *state);
    /* 19 of the 50 have a bar. The rest are 29 * 10^11 + 4,003 + 2. */
    g_autofree char *data = read_file(*state, "functions.dat");
    assert_contains(data, "\n\"31 others\"\t2900000004005\t");
}

static void arithmetic_keeps_its_bars(void **state)
{
    g_autoptr(Profile) profile = profile_new();
    for (uint32_t i = 0; i < 30; i++)
        APPEND(profile->operations, ProfileOperation, "logic", "i32", 100);
    APPEND(profile->operations, ProfileOperation, "div", "f64", 1);
    plot(profile, *state);
    /* Of 20 bars, div and the sum take two, which leaves 18 for the 30. */
    g_autofree char *data = read_file(*state, "operations.dat");
    assert_contains(data, "\n\"div f64\"\t1\t");
    assert_contains(data, "\n\"12 others\"\t1200\t");
}

static void a_chart_without_data_leaves_no_files(void **state)
{
    g_autoptr(Profile) earlier = sample_profile();
    plot(earlier, *state);
    g_autoptr(Profile) profile = profile_new();
    APPEND(profile->classes, ProfileCount, "return", 1);
    plot(profile, *state);
    g_autoptr(GDir) directory = g_dir_open(*state, 0, NULL);
    uint32_t files = 0;
    for (const char *name; (name = g_dir_read_name(directory)); files++)
        assert_true(g_str_has_prefix(name, "mix."));
    assert_int_equal(files, 5); /* The script, the data and three pictures. */
}

static GError *plot_with_path(const Profile *profile, const char *directory, const char *path)
{
    g_autofree char *usual = g_strdup(g_getenv("PATH"));
    GError *error = NULL;
    g_setenv("PATH", path, true);
    bool drawn = plot_profile(profile, &(HardwareOptions){0}, directory, &error);
    g_setenv("PATH", usual, true);
    assert_false(drawn);
    return error;
}

static void without_gnuplot_the_scripts_stay_and_run_later(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    plot(profile, *state);
    g_autofree char *expected = svg_text(*state, "mix.svg");

    g_autoptr(GError) error = plot_with_path(profile, *state, *state);
    assert_contains(error->message, "install gnuplot");
    assert_contains(error->message, "'gnuplot *.gp'");
    assert_null(read_file(*state, "mix.svg"));

    const char *arguments[] = {"sh", "-c", "gnuplot *.gp", NULL};
    g_autofree char *complaints = NULL;
    assert_true(g_spawn_sync(*state, (char **)arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                             NULL, &complaints, NULL, NULL));
    assert_lacks(complaints, ".gp");
    g_autofree char *again = svg_text(*state, "mix.svg");
    assert_string_equal(again, expected);
}

static void a_failing_gnuplot_is_quoted(void **state)
{
    g_autofree char *fake = g_build_filename(*state, "gnuplot", NULL);
    assert_true(g_file_set_contents_full(
        fake, "#!/bin/sh\necho half >mix.svg\necho 'unknown terminal' >&2\nexit 1\n", -1,
        G_FILE_SET_CONTENTS_NONE, 0700, NULL));
    g_autoptr(Profile) profile = sample_profile();
    g_autoptr(GError) error = plot_with_path(profile, *state, *state);
    assert_contains(error->message, "gnuplot failed: unknown terminal");
    assert_contains(error->message, "'gnuplot mix.gp'");
    assert_null(read_file(*state, "mix.svg"));
}

#define IN_DIRECTORY(test) cmocka_unit_test_setup_teardown(test, make_directory, remove_directory)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_DIRECTORY(every_chart_is_drawn),
        IN_DIRECTORY(the_analyses_are_drawn),
        IN_DIRECTORY(names_stay_text),
        IN_DIRECTORY(many_bars_are_summed),
        IN_DIRECTORY(arithmetic_keeps_its_bars),
        IN_DIRECTORY(a_chart_without_data_leaves_no_files),
        IN_DIRECTORY(without_gnuplot_the_scripts_stay_and_run_later),
        IN_DIRECTORY(a_failing_gnuplot_is_quoted),
    };
    return cmocka_run_group_tests_name("plot", tests, NULL, NULL);
}
