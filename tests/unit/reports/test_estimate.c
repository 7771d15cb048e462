/* Estimates and sizing against sums worked out here. sample.c has the sample's counts. */
#include "reports/models/open.h"
#include "reports/models/parse.h"
#include "reports/schedule/sizing.h"
#include "tests/unit/reports/sample_graph.h"

#include <math.h>
#include <string.h>

#define assert_near(value, expected) assert_true(G_APPROX_VALUE(value, expected, 1e-6))

static ProfileInstruction *instruction(const Profile *profile, uint32_t index)
{
    return ROW(profile->instructions, ProfileInstruction, index);
}

static char *render(const Profile *profile, Model *model, const char *format, const char *table)
{
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_ptr_array_add(models, model);
    return sample_render(
        profile, format,
        (ReportOptions){.tables = TABLES(table), .top = -1, .hardware = {models, 2e8, 1e6}});
}

static Sizing *size(const Estimate *estimate, double clock_hz, double rate)
{
    return sizing_new(estimate, &(HardwareOptions){NULL, clock_hz, rate}, 0);
}

static double needed(const Sizing *sizing, const char *op, const char *type)
{
    for (uint32_t i = 0; i < sizing->units->len; i++) {
        const SizedUnit *unit = ROW(sizing->units, SizedUnit, i);
        if (g_str_equal(unit->op, op) && g_str_equal(unit->type, type))
            return unit->needed;
    }
    return -1;
}

static void an_accelerator_pays_for_operations_and_bytes(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    g_autoptr(Model) model = model_open("asic-45nm", NULL);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    assert_near(estimate->energy_pj, 1000 * 12.95 + 1000 * 0.2 + (16016 + 72) * 2.5);
    assert_near(estimate->cycles, 1000 * 4 + 1000 * 1 + (16016 + 72) / 8.0);
    assert_int_equal(estimate->storage_bytes, 2 * 8000 + 64);
    assert_near(estimate->sums[FIGURE_AREA].value, 26950 + 274 + 16064 * 4);
    assert_int_equal(estimate->unpriced, 0);
    assert_int_equal(estimate->warnings->len, 0);
}

static void misses_move_lines(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    profile->has[PART_CACHE] = true;
    profile->cache = (ProfileCaches){.d1 = {1024, 2, 32}, .ll = {8192, 8, 128}};
    profile->counters =
        (Counters){.cache.i1 = 9, .cache.d1 = 500, .cache.ll = 130, .cache.ll_fetches = 5};
    g_autoptr(Model) model = model_open("asic-45nm", NULL);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    assert_near(estimate->energy_pj,
                12950 + 200 + 16088 * 2.5 + 500 * 32 * 12.5 + (130 - 5) * 128 * 162.5);
    assert_near(estimate->sums[FIGURE_AREA].value, 26950 + 274 + (1024 + 8192) * 4);

    profile->cache.ll.size = 16384;
    g_autoptr(Estimate) on_chip = estimate_new(profile, model);
    assert_near(on_chip->energy_pj, 12950 + 200 + 16088 * 2.5);
    assert_near(on_chip->sums[FIGURE_AREA].value, 26950 + 274 + 16064 * 4);
}

static void a_cpu_pays_for_every_step(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    g_autoptr(Model) model = model_open("cortex-m4", NULL);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    /* Each 8 bytes are two words; the string's 64 stores are one each. */
    const double accesses = 2002 * 2 * 2 + (2 + 64) * 2;
    const double control = 1000 * 1 + 999 * 2 + (1 + 2) * 3;
    const double cycles = 1000 * 60 + 1000 * 2 + 1 + accesses + control;
    assert_near(estimate->cycles, cycles);
    assert_near(estimate->energy_pj, cycles * 100);
    assert_contains(estimate->warnings->pdata[0], "another ISA");

    g_autoptr(Sizing) exact = size(estimate, cycles * 10, 10);
    g_autoptr(Sizing) slow = size(estimate, cycles * 10 - 1, 10);
    assert_int_equal(exact->verdict, VERDICT_FITS);
    assert_int_equal(slow->verdict, VERDICT_TOO_SLOW);

    profile->arch = "armv7e-m";
    g_autoptr(Estimate) native = estimate_new(profile, model);
    assert_int_equal(native->warnings->len, 0);
}

static void only_an_accelerator_drops_loop_control(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    profile->has[PART_DATAFLOW] = true;
    instruction(profile, 2)->role = "data";
    instruction(profile, 3)->role = "control";
    profile_derive(profile);
    g_autoptr(Model) asic = model_open("asic-45nm", NULL), cpu = model_open("cortex-m4", NULL);
    g_autoptr(Estimate) estimate = estimate_new(profile, asic);
    assert_near(estimate->energy_pj, 1000 * 12.95 + 16088 * 2.5);
    g_autofree char *text = render(profile, asic, "text", "estimate");
    assert_contains(text, "Left out as loop control and other control flow: add i64 (1,000)");
    assert_contains(text, "Energy figures: derived for mul f64; the rest published.\n");
    g_autofree char *csv = render(profile, cpu, "csv", "estimate");
    assert_contains(csv, "cortex-m4,add,i64,1000,200.0000,200000.0000,");
}

static void what_is_not_priced_is_listed(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    sample_add_operation(instruction(profile, 2), "exp", "f32", 7);
    sample_add_operation(instruction(profile, 2), "mul", "f80", 5);
    sample_add_function(profile, "odd", 3)->class = "undecoded";
    profile_derive(profile);
    g_autoptr(Model) model = model_open("asic-45nm", NULL);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    assert_int_equal(estimate->unpriced, 3);
    assert_true(estimate->sums[FIGURE_AREA].is_partial);
    g_autofree char *text = render(profile, model, "text", "estimate");
    assert_contains(text, "missing from the energy: exp f32 (7), mul f80 (5), undecoded (3).");
    assert_contains(text, "missing from the cycles: exp f32 (7), mul f80 (5), undecoded (3).");
    g_autofree char *csv = render(profile, model, "csv", "estimate");
    assert_contains(csv, "asic-45nm,exp,f32,7,,,,,,");
    g_autofree char *json = render(profile, model, "json", "estimate");
    assert_contains(json, "\"count\": 7,\n        \"energy_pj\": null");
}

static void units_follow_from_the_cycles_of_a_call(void **state)
{
    static const char text[] = "stepcount-model: 1\n"
                               "add f32: energy_pj 1 cycles 5 lut 10\n"
                               "sub f32: energy_pj 1 cycles 5 lut 10\n"
                               "mul f32: energy_pj 4 cycles 4 lut 100\n"
                               "div f32: energy_pj 9 cycles 16 lut 1000\n"
                               "div f64: energy_pj 9 cycles 16 interval 2 lut 10000\n"
                               "fma f64: energy_pj 7 cycles 6 lut 100000\n"
                               "d1: energy_pj 2 cycles 0.25 lut 0\n";
    g_autoptr(Model) model = model_parse(text, strlen(text), "text", NULL);
    g_autoptr(Profile) profile = profile_new();
    profile->calls = 10;
    profile->has[PART_OBJECTS] = true;
    ProfileInstruction *row = sample_add_function(profile, "f", 1);
    row->cost.traffic = (Traffic){1, 1, 8000, 1000};
    sample_add_operation(row, "fma", "f32", 3000);
    sample_add_operation(row, "sub", "f32", 10);
    sample_add_operation(row, "div", "f32", 200);
    sample_add_operation(row, "div", "f64", 200);
    sample_add_operation(row, "fma", "f64", 1500);
    profile_derive(profile);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    g_autoptr(Sizing) sizing = size(estimate, 1e8, 1e6); /* 100 cycles a call */
    assert_near(needed(sizing, "mul", "f32"), 3);        /* 300 */
    assert_near(needed(sizing, "add", "f32"), 4);        /* 300 + 1 */
    assert_near(needed(sizing, "div", "f32"), 4);        /* 20 * 16 */
    assert_near(needed(sizing, "div", "f64"), 1);        /* 20 * 2 */
    assert_near(needed(sizing, "fma", "f64"), 2);        /* 150 */
    assert_near(needed(sizing, "d1", "byte"), 3);        /* 900 / 4 */
    assert_near(sizing->resources[FIGURE_LUT].value, 300 + 40 + 4000 + 10000 + 200000);
    assert_near(sizing->bytes_per_second, 900e6);
    assert_near(sizing->power_mw, (300 * (4 + 1) + 1 + 40 * 9 + 150 * 7 + 900 * 2) * 1e-3);
    assert_int_equal(sizing->warnings->len, 0);
}

static void without_a_graph_only_the_serial_time_decides(void **state)
{
    g_autoptr(Model) asic = model_open("asic-45nm", NULL);
    g_autoptr(Profile) profile = sample_profile();
    profile->has[PART_DATAFLOW] = true;
    g_autoptr(Estimate) estimate = estimate_new(profile, asic);
    const double serial = 1000 * 4 + 1000 * 1 + 2002 + 65; /* mul, add, loads and stores */
    g_autoptr(Sizing) fits = size(estimate, serial, 1), open = size(estimate, serial - 1, 1);
    assert_int_equal(fits->verdict, VERDICT_FITS);
    assert_int_equal(open->verdict, VERDICT_UNKNOWN);
    assert_contains(open->finding, "run with --dataflow");

    APPEND(profile->operations, ProfileOperation, "mul", "f80", 1);
    g_autoptr(Estimate) unpriced = estimate_new(profile, asic);
    g_autoptr(Sizing) unsure = size(unpriced, 1e9, 1);
    assert_int_equal(unsure->verdict, VERDICT_UNKNOWN);
}

static void a_path_with_other_latencies_is_left_out(void **state)
{
    g_autoptr(Model) asic = model_open("asic-45nm", NULL), fpga = model_open("fpga-zynq7", NULL);
    g_autoptr(Profile) profile = sample_profile();
    profile->has[PART_DATAFLOW] = profile->has[PART_TIMED_PATH] = true;
    profile->timed_path = (ProfileTimedPath){"asic-45nm", model_latency_digest(asic), 1000};
    g_autofree char *same = render(profile, asic, "json", "all");
    assert_contains(same, "\"timed_path\"");
    g_autofree char *other = render(profile, fpga, "text", "all");
    assert_contains(other, "The path in cycles is left out");
    g_autofree char *json = render(profile, fpga, "json", "all");
    assert_lacks(json, "timed_path");
}

static void each_memory_has_the_energy_of_its_size(void **state)
{
    static const uint64_t sizes[] = {4, 8192, 16384, 1 << 30};
    g_autoptr(SampleGraph) graph = sample_graph_new();
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        sample_read(graph, sample_memory(graph, &"abcd"[i], sizes[i]), NO);
    const Estimate *sized =
        sample_accelerator(graph, "asic-45nm", NULL, NULL, 0, NULL)->space->estimate;
    /* 16 KB is halfway from 8 to 32 on a logarithmic scale. The ends take the nearest entry. */
    assert_near(sized->energy_pj, 4 * (0.329 + 1.25 + sqrt(1.25 * 2.5) + 32.5));
    assert_int_equal(sized->storage_bytes, 4 + 8192 + 16384 + (1 << 30));
    const Estimate *flat =
        sample_accelerator(graph, "stepcount-model: 1\nd1: energy_pj 3", NULL, NULL, 0, NULL)
            ->space->estimate;
    assert_near(flat->energy_pj, 4 * 4 * 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_accelerator_pays_for_operations_and_bytes),
        cmocka_unit_test(misses_move_lines),
        cmocka_unit_test(a_cpu_pays_for_every_step),
        cmocka_unit_test(only_an_accelerator_drops_loop_control),
        cmocka_unit_test(what_is_not_priced_is_listed),
        cmocka_unit_test(units_follow_from_the_cycles_of_a_call),
        cmocka_unit_test(without_a_graph_only_the_serial_time_decides),
        cmocka_unit_test(a_path_with_other_latencies_is_left_out),
        cmocka_unit_test(each_memory_has_the_energy_of_its_size),
    };
    return cmocka_run_group_tests_name("estimate", tests, NULL, NULL);
}
