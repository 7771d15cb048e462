/* Reading models and frequencies. */
#include "reports/models/builtin.h"
#include "reports/models/model.h"
#include "reports/models/open.h"
#include "reports/models/parse.h"
#include "reports/models/quantity.h"
#include "tests/unit/reports/sample.h"

#include <string.h>

#define HEAD "stepcount-model: 1\n"

static Model *parse(const char *text, GError **error)
{
    return model_parse(text, strlen(text), "dir/my.model", error);
}

static void assert_figure(const Model *model, const char *op, const char *type, FigureKind kind,
                          double value, FigureBasis basis)
{
    assert_non_null(model);
    const Figure *figure = &model_entry(model, op, type)->figures[kind];
    assert_true(G_APPROX_VALUE(figure->value, value, 1e-9));
    assert_int_equal(figure->basis, basis);
}

static void an_entry_covers_each_operation_and_type(void **state)
{
    g_autoptr(Model) model = parse(HEAD "add, sub i8, f32: energy_pj 0.5 published cycles 2\n"
                                        "mul f32: energy_pj 2 published cycles 3 derived\n"
                                        "fma f64: cycles 9\n",
                                   NULL);
    assert_figure(model, "sub", "i8", FIGURE_ENERGY, 0.5, BASIS_PUBLISHED);
    assert_figure(model, "add", "f32", FIGURE_CYCLES, 2, BASIS_ASSUMED);
    assert_figure(model, "add", "i16", FIGURE_ENERGY, 0, BASIS_NONE);
    assert_figure(model, "fma", "f32", FIGURE_ENERGY, 2 + 0.5, BASIS_DERIVED);
    assert_figure(model, "fma", "f32", FIGURE_CYCLES, 3 + 2, BASIS_ASSUMED);
    assert_figure(model, "fma", "i8", FIGURE_CYCLES, 0, BASIS_NONE);
    assert_string_equal(model_name(model), "my.model");
    uint32_t cycles = 0;
    assert_true(model_latency(model, "fma", "f64", &cycles));
    assert_int_equal(cycles, 9);
    assert_false(model_latency(model, "load", NULL, &cycles));
    assert_false(model_latency(model, "add", NULL, &cycles));
}

static void the_way_of_saving_makes_no_difference(void **state)
{
    static const char *const texts[] = {
        "\xef\xbb\xbfstepcount-model: 1\r\nname: chip\r\nadd f32: energy_pj 0.9 published\r\n",
        "stepcount-model:1\rname:chip\radd f32:energy_pj .9 published",
        "\n  STEPCOUNT-MODEL : 1 \n\tName: Chip \n ADD\tF32 :  Energy_pJ\u00a09E-1  Published \n",
        "# 4 \xb5m\n" HEAD "name: chip # mine\nadd f32: energy_pj 0.90 published # or so\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Model) model = parse(texts[i], NULL);
        assert_figure(model, "add", "f32", FIGURE_ENERGY, 0.9, BASIS_PUBLISHED);
        assert_string_equal(model_name(model), "chip");
    }
    gsize size = 0;
    g_autofree char *wide = g_convert(texts[0], -1, "UTF-16LE", "UTF-8", NULL, &size, NULL);
    g_autoptr(Model) model = model_parse(wide, size, "wide", NULL);
    assert_figure(model, "add", "f32", FIGURE_ENERGY, 0.9, BASIS_PUBLISHED);
}

static void faults_are_named_with_their_line(void **state)
{
    static const char *const cases[][2] = {
        {"", "dir/my.model has no entries"},
        {"add f32: cycles 1", "dir/my.model:1: not a model"},
        {"stepcount-model: 2\n", ":1: a model of version 2 needs a newer stepcount"},
        {HEAD "\r\n# x\r\nspeed: 3", ":4: unknown key 'speed'"},
        {HEAD "sram 8k: energy_pj 1", ":2: 'sram' takes one size in bytes"},
        {HEAD "d1, sram: energy_pj 1", ":2: 'sram' takes one size in bytes"},
        {HEAD "sram 64: cycles 1", ":2: 'sram' takes no cycles"},
        {HEAD "sram 64: energy_pj 1\nsram 64: energy_pj 2", ":3: duplicate entry for 'sram 64'"},
        {HEAD "port: energy_pj 1", ":2: 'port' takes no energy_pj"},
        {HEAD "add f33: cycles 1", ":2: unknown key 'f33'"},
        {HEAD "add f32: energy 1", ":2: unknown key 'energy'"},
        {HEAD "add f32: cycles 1 guessed", ":2: unknown key 'guessed'"},
        {HEAD "add f32 cycles 1", ":2: no colon"},
        {HEAD "add f32:", ":2: the entry has no figures"},
        {HEAD "add f32: cycles", ":2: cycles has no number"},
        {HEAD "add f32: energy_pj 0,9", "not '0,9'"},
        {HEAD "add f32: energy_pj 1.2.3", "not '1.2.3'"},
        {HEAD "add f32: energy_pj nan", "not 'nan'"},
        {HEAD "add f32: energy_pj inf", "not 'inf'"},
        {HEAD "add f32: energy_pj 0x10", "not '0x10'"},
        {HEAD "add f32: energy_pj 1e999", "out of range"},
        {HEAD "add f32: energy_pj 1e-999", "out of range"},
        {HEAD "add f32: cycles 4294967296", "out of range"},
        {HEAD "add f32: energy_pj -0.9", ":2: energy_pj cannot be negative"},
        {HEAD "add f32: cycles 1.5", "must be a whole number"},
        {HEAD "div f32: interval 0", "at least 1"},
        {HEAD "add: cycles 1", "'add' needs a type"},
        {HEAD "f32: cycles 1", "does not say what it is for"},
        {HEAD "load f32: cycles 1", "'load' takes no type"},
        {HEAD "load: lut 1", "'load' takes no lut"},
        {HEAD "add f32: cycles 1 cycles 2", ":2: duplicate cycles"},
        {HEAD "add f32: cycles 1\nsub, ADD f32: lut 2",
         ":3: duplicate entry for 'add f32', which line 2"},
        {HEAD "name: a\nname: b", ":3: duplicate 'name', which line 2"},
        {HEAD "kind: gpu", "not 'gpu'"},
        {HEAD "word_bytes: 0", "not '0'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

static void the_digest_follows_the_latencies_alone(void **state)
{
    g_autoptr(Model) a = parse(HEAD "add f32: cycles 5 lut 1\nload: cycles 1", NULL);
    g_autoptr(Model) b =
        parse(HEAD "load: cycles 1\nadd f32: cycles 5\nd1: cycles 2\nexp f32: cycles 9", NULL);
    g_autoptr(Model) c = parse(HEAD "add f32: cycles 5 lut 1\nload: cycles 2", NULL);
    assert_string_equal(model_latency_digest(a), model_latency_digest(b));
    assert_string_not_equal(model_latency_digest(a), model_latency_digest(c));
    /* Profiles hold it: printf 'add f32 5\nload i8 1\n' | sha256sum */
    assert_string_equal(model_latency_digest(a), "e3db1ee378999f71");
}

static void every_built_in_figure_states_its_basis(void **state)
{
    uint32_t count = 0;
    for (; model_builtin_name(count); count++) {
        const char *name = model_builtin_name(count);
        g_autoptr(Model) model = model_open(name, NULL);
        assert_string_equal(model_name(model), name);
        assert_false(g_regex_match_simple("^[^#\n]*\\b(energy_pj|cycles|area_um2|dsp|lut|ff) "
                                          "[0-9.]++(?! (published|derived|assumed))",
                                          model_builtin_text(name), G_REGEX_MULTILINE, 0));
    }
    assert_int_equal(count, 4);
}

static void derived_figures_keep_their_ratios(void **state)
{
    g_autoptr(Model) old = model_open("asic-45nm", NULL), new = model_open("asic-7nm", NULL);
    assert_figure(old, "logic", "i32", FIGURE_ENERGY, 0.21 * 0.1, BASIS_DERIVED);
    assert_figure(old, "shift", "i32", FIGURE_ENERGY, 4.9 * 0.1, BASIS_DERIVED);
    assert_figure(old, "div", "f32", FIGURE_ENERGY, 7.1 * 3.7, BASIS_DERIVED);
    assert_figure(old, "sqrt", "f32", FIGURE_ENERGY, 7.1 * 3.7, BASIS_ASSUMED);
    assert_figure(new, "shift", "i32", FIGURE_ENERGY, 4.9 * 0.03, BASIS_DERIVED);
    assert_figure(new, "div", "f32", FIGURE_ENERGY, 7.1 * 1.31, BASIS_DERIVED);
}

static void frequencies_are_read_as_people_write_them(void **state)
{
    static const struct {
        const char *text;
        double hertz;
    } good[] = {{"200MHz", 2e8},  {" 200 mhz ", 2e8}, {"1.5G", 1.5e9},    {"2e8", 2e8},
                {"44.1k", 44100}, {"48,000", 48000},  {"48 kS/s", 48000}, {".5/s", 0.5}};
    static const char *const bad[] = {"",    "0",     "-5",    "k",   "1,5M", "0,500",
                                      "nan", "1e999", "200ms", "5 5", "\xff"};
    double hertz = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        assert_true(quantity_parse_frequency(good[i].text, &hertz));
        assert_true(G_APPROX_VALUE(hertz, good[i].hertz, 1e-6));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(quantity_parse_frequency(bad[i], &hertz));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_covers_each_operation_and_type),
        cmocka_unit_test(the_way_of_saving_makes_no_difference),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(the_digest_follows_the_latencies_alone),
        cmocka_unit_test(every_built_in_figure_states_its_basis),
        cmocka_unit_test(derived_figures_keep_their_ratios),
        cmocka_unit_test(frequencies_are_read_as_people_write_them),
    };
    return cmocka_run_group_tests_name("model", tests, NULL, NULL);
}
