/* Schedules against those worked out by hand. In asic-45nm a load or store takes 1 cycle, an f32
 * multiplication 4, an addition 5 and a division 16; for i32, 3 and 1. */
#include "reports/schedule/sizing.h"
#include "tests/unit/reports/sample_graph.h"

#define ASIC "asic-45nm"
#define assert_near(value, expected) assert_true(G_APPROX_VALUE(value, expected, 1e-6))

enum { X, Y };

static SampleGraph *with_memories(void)
{
    SampleGraph *graph = sample_graph_new();
    sample_memory(graph, "x", 8192);
    sample_memory(graph, "y", 32768);
    return graph;
}

/* Adds y[i] = x[i] OP constant, `count` times. */
static SampleGraph *add_map(SampleGraph *graph, const char *op, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        sample_write(graph, Y, sample_float(graph, op, sample_read(graph, X, NO), NO));
    return graph;
}

static const Design *schedule(SampleGraph *graph, const char *model, const char *units,
                              const char *ports)
{
    Accelerator *accelerator = sample_accelerator(graph, model, units, ports, 0, NULL);
    assert_non_null(accelerator);
    return accelerator_schedule(accelerator);
}

static uint64_t cycles(SampleGraph *graph, const char *units, const char *ports)
{
    return (uint64_t)schedule(graph, ASIC, units, ports)->cycles;
}

static char *show(SampleGraph *graph, const char *format)
{
    return sample_render(
        graph->profile, format,
        (ReportOptions){.tables = TABLES("all"), .top = -1, .hardware = graph->hardware});
}

static Verdict verdict(SampleGraph *graph, double budget, const char *words)
{
    Accelerator *accelerator = sample_accelerator(graph, ASIC, NULL, NULL, budget, NULL);
    g_autoptr(Sizing) sizing = sizing_new(accelerator->space->estimate, &graph->hardware, 0);
    assert_contains(sizing->finding, words);
    return sizing->verdict;
}

static void independent_products_share_the_multipliers(void **state)
{
    g_autoptr(SampleGraph) graph = add_map(with_memories(), "mul", 100);
    /* The last of ceil(100 / k) rounds starts after the others, and takes 1 + 4 + 1 cycles. */
    assert_int_equal(cycles(graph, "mul.f32=1", NULL), 99 + 6);
    assert_int_equal(cycles(graph, "mul.f32=7", NULL), 14 + 6);
    assert_int_equal(cycles(graph, NULL, NULL), 6);

    const Design *design = schedule(graph, ASIC, "mul.f32=4", NULL);
    assert_near(design->cycles, 24 + 6);
    assert_int_equal(sample_count(design, "x"), 4);
    assert_near(design_busy(design, 2), 25.0 / 30);
    assert_near(design->resources[FIGURE_AREA].value, 4 * 7700 + (8192 + 32768) * 4 + 2 * 3 * 691);
    assert_near(design_energy_pj(design), 100 * (3.7 + 4 * 1.25 + 4 * 2.5));
    assert_near(design_power_mw(design, 3e8), 1870e-12 * 3e8 / 30 * 1e3);
    g_autofree char *text = show(graph, "csv");
    assert_contains(text, ",30.0000,6.0000,mul.f32,");
}

static void a_divider_is_not_pipelined(void **state)
{
    g_autoptr(SampleGraph) graph = add_map(with_memories(), "div", 10);
    assert_int_equal(cycles(graph, "div.f32=1", NULL), 1 + 10 * 16 + 1);
    assert_int_equal(cycles(graph, "div.f32=3", NULL), 1 + 4 * 16 + 1);
    const char *model = "stepcount-model: 1\ndiv f32: cycles 16 interval 2";
    assert_near(schedule(graph, model, "div=1", NULL)->cycles, 9 * 2 + 16);
    g_autofree char *text = show(graph, "text");
    assert_contains(text, "no cycles for a load");
}

static void a_call_lasts_while_its_units_and_ports_are_busy(void **state)
{
    g_autoptr(SampleGraph) graph = add_map(with_memories(), "mul", 64);
    const char *instant = "stepcount-model: 1\nmul f32: cycles 0";
    assert_near(schedule(graph, instant, "mul=2", NULL)->cycles, 64 / 2.0);
    assert_near(schedule(graph, instant, NULL, "x=1")->cycles, 64);
    assert_near(schedule(graph, instant, NULL, NULL)->cycles, 1);

    /* Five multipliers have the last result after 12 * 8 + 2 cycles, but are busy for 13 * 8. */
    const char *slow = "stepcount-model: 1\nmul f32: cycles 2 interval 8";
    assert_near(schedule(graph, slow, "mul=5", NULL)->cycles, 13 * 8);
    assert_near(design_busy(schedule(graph, slow, "mul=4", NULL), 2), 1);
    const Design *sized = accelerator_sized(sample_accelerator(graph, slow, NULL, NULL, 100, NULL));
    assert_int_equal(sample_count(sized, "mul.f32"), 6);
}

static void a_unit_is_free_when_the_next_call_could_need_it(void **state)
{
    const char *model = "stepcount-model: 1\nadd f32: cycles 5\nmul f32: cycles 2 interval 8";
    g_autoptr(SampleGraph) alike = with_memories(), mixed = with_memories();
    /* The multiplier is busy from cycle 5 to 13, and the next call needs it 5 cycles in. */
    sample_float(alike, "mul", sample_float(alike, "add", NO, NO), NO);
    assert_near(schedule(alike, model, "mul=1", NULL)->worst_cycles, 13 - 5);
    /* Here the next call needs it at once. */
    sample_float(mixed, "mul", sample_float(mixed, "add", NO, NO), NO);
    sample_call(mixed);
    sample_float(mixed, "mul", NO, NO);
    assert_near(schedule(mixed, model, "mul=1", NULL)->worst_cycles, 13);
}

/* Adds y[i] = x[i] after `steps` multiplications, and then a `last` operation if that is not NULL.
 */
static SampleGraph *add_chains(SampleGraph *graph, uint32_t count, uint32_t steps, const char *last)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t value = sample_read(graph, X, NO);
        for (uint32_t step = 0; step < steps; step++)
            value = sample_float(graph, "mul", value, NO);
        sample_write(graph, Y, last ? sample_float(graph, last, value, NO) : value);
    }
    return graph;
}

static void results_do_not_queue_at_the_end(void **state)
{
    g_autoptr(SampleGraph) graph = add_chains(with_memories(), 64, 4, NULL);
    /* One port takes one result a cycle, so the multipliers' last 4 cycles start one product each.
     * The other 252 start in pairs. A load comes before, and 3 more cycles and a store after. */
    const uint64_t least = 1 + 252 / 2 + 4 + 3 + 1;
    assert_int_equal(cycles(graph, "mul=2", "x=2,y=1"), least);
    assert_int_equal(cycles(graph, "mul=2", "y=1"), least);
    const Design *sized =
        accelerator_chosen(sample_accelerator(graph, ASIC, NULL, "x=2", (double)least, NULL));
    assert_int_equal(sample_count(sized, "mul.f32"), 2);
    assert_int_equal(sample_count(sized, "y"), 1);

    /* One divider takes a product every 16 cycles. Counted from the end, the multiplier can serve
     * only 1, 2 and 3 chains in its first spans of 16 cycles, each once in 4 cycles. So it is idle
     * for 12 + 8 + 4 cycles. */
    g_autoptr(SampleGraph) divided = add_chains(with_memories(), 64, 32, "div");
    assert_int_equal(cycles(divided, "mul=1,div=1", "y=1"),
                     1 + 64 * 32 + (12 + 8 + 4) + 3 + 16 + 1);
}

static void a_port_with_time_to_spare_is_no_bottleneck(void **state)
{
    /* Two multipliers need 64 / 2 cycles, and the port 16. Each product has a load of its own. */
    g_autoptr(SampleGraph) graph = with_memories();
    for (uint32_t i = 0; i < 16; i++) {
        uint32_t sum = NO;
        for (uint32_t k = 0; k < 4; k++)
            sum = sample_float(graph, "add",
                               sample_float(graph, "mul", sample_read(graph, X, NO), NO), sum);
        sample_write(graph, Y, sum);
    }
    const Design *design = schedule(graph, ASIC, "mul=2", "y=1");
    g_autoptr(GPtrArray) names =
        design_bottlenecks(design, accelerator_of(&graph->hardware, 0)->limits);
    assert_int_equal(names->len, 1);
    assert_string_equal(names->pdata[0], "mul.f32");
}

static uint32_t add_sum(SampleGraph *graph, ProfileNodeKind kind, uint32_t count, uint32_t sum)
{
    for (uint32_t i = 0; i < count; i++)
        sum = sample_node(graph, kind, sum, sample_read(graph, X, NO));
    return sum;
}

static void a_serial_sum_needs_one_adder(void **state)
{
    g_autoptr(SampleGraph) graph = with_memories();
    add_sum(graph, (ProfileNodeKind){"add", "f32"}, 64, NO);
    assert_int_equal(cycles(graph, "add.f32=8", NULL), 1 + 64 * 5);
    const Design *design = schedule(graph, ASIC, NULL, NULL);
    assert_int_equal(sample_count(design, "add.f32"), 1);
    assert_int_equal(sample_count(design, "x"), 1);
    g_autofree char *text = show(graph, "csv");
    assert_contains(text, ",dependences,");
}

static uint32_t add_tree(SampleGraph *graph, uint32_t leaves)
{
    if (leaves == 1)
        return sample_read(graph, X, NO);
    const uint32_t left = add_tree(graph, leaves / 2);
    return sample_float(graph, "add", left, add_tree(graph, leaves / 2));
}

static void a_tree_takes_its_depth(void **state)
{
    g_autoptr(SampleGraph) graph = with_memories();
    add_tree(graph, 8);
    assert_int_equal(cycles(graph, NULL, NULL), 1 + 3 * 5);
    /* The first level's last sum starts 1 or 3 cycles late. */
    assert_int_equal(cycles(graph, "add.f32=2", NULL), 1 + 1 + 3 * 5);
    assert_int_equal(cycles(graph, "add.f32=1", NULL), 1 + 3 + 3 * 5);
    assert_int_equal(cycles(graph, NULL, "x=1"), 8 + 3 * 5);
}

static void an_integer_sum_is_rebalanced(void **state)
{
    const ProfileNodeKind add = {"add", "i32", .group = "sum"};
    g_autoptr(SampleGraph) chain = with_memories(), lanes = with_memories();
    add_sum(chain, add, 63, sample_read(chain, X, NO));
    const uint32_t lane = add_sum(lanes, add, 31, sample_read(lanes, X, NO));
    sample_node(lanes, add, lane, add_sum(lanes, add, 31, sample_read(lanes, X, NO)));
    for (uint32_t i = 0; i < 2; i++) {
        assert_int_equal(cycles(i ? chain : lanes, NULL, NULL), 1 + 6);
        assert_int_equal(cycles(i ? chain : lanes, "add.i32=1", NULL), 1 + 63);
        assert_int_equal(cycles(i ? chain : lanes, NULL, "x=1"), 64 + 1);
    }

    /* Each partial sum is needed, so these stay in their order. */
    g_autoptr(SampleGraph) prefix = with_memories();
    for (uint32_t i = 0, sum = NO; i < 64; i++)
        sample_write(prefix, Y, sum = add_sum(prefix, add, 1, sum));
    assert_int_equal(cycles(prefix, NULL, NULL), 1 + 64 + 1);
}

static void a_recurrence_passes_through_joins(void **state)
{
    g_autoptr(SampleGraph) graph = with_memories();
    for (uint32_t i = 0, decision = NO; i < 1024; i++) {
        sample_node(graph, (ProfileNodeKind){"turn"}, NO, NO);
        const uint32_t product = sample_float(graph, "mul", decision, NO);
        const uint32_t error = sample_float(graph, "sub", sample_read(graph, X, NO), product);
        decision = sample_node(graph, (ProfileNodeKind){"join"},
                               sample_float(graph, "compare", error, NO), NO);
    }
    assert_int_equal(cycles(graph, "sub.f32=1", NULL), 1024 * (4 + 5 + 1));
    assert_int_equal(verdict(graph, 10239, "at least 10,240 cycles"), VERDICT_TOO_SLOW);
    assert_int_equal(verdict(graph, 10240, "allows"), VERDICT_FITS);
}

static void loads_and_stores_share_the_ports(void **state)
{
    g_autoptr(SampleGraph) graph = with_memories();
    for (uint32_t i = 0; i < 50; i++) {
        const uint32_t first = sample_read(graph, X, NO);
        sample_write(graph, Y, sample_float(graph, "add", first, sample_read(graph, X, NO)));
    }
    assert_int_equal(cycles(graph, NULL, "x=1"), 100 + 5 + 1);
    assert_int_equal(cycles(graph, NULL, " X = 2 , y=1"), 50 + 5 + 1);

    g_autoptr(SampleGraph) in_place = with_memories();
    for (uint32_t i = 0; i < 50; i++)
        sample_write(in_place, X, sample_float(in_place, "mul", sample_read(in_place, X, NO), NO));
    assert_int_equal(cycles(in_place, NULL, "x=1"), 100);
}

static void a_fused_pair_is_one_operation_if_the_model_has_it(void **state)
{
    g_autoptr(SampleGraph) graph = with_memories();
    for (uint32_t i = 0; i < 20; i++) {
        const uint32_t product =
            sample_node(graph, (ProfileNodeKind){"mul", "f32", .is_fused = true}, NO, NO);
        sample_node(graph, (ProfileNodeKind){i % 2 ? "add" : "sub", "f32", .is_fused = true},
                    product, NO);
    }
    assert_int_equal(cycles(graph, "fma.f32=2", NULL), 9 + 4 + 5);
    assert_int_equal(cycles(graph, "mul.f32=1,fma.f32=2", NULL), 19 + 4 + 5);
    const Design *design =
        schedule(graph, "stepcount-model: 1\nfma f32: cycles 6 energy_pj 2", "FMA.F32=2", NULL);
    assert_near(design->cycles, 9 + 6);
    assert_near(design_energy_pj(design), 20 * 2);
    assert_int_equal(design->space->estimate->rows->len, 1);
    assert_int_equal(sample_count(design, "mul.f32"), 0);
}

/* Each call loads a state, applies `op` to it and to the end of a long chain, and stores it. */
static double interval(bool is_fixed, uint32_t distance, ProfileNodeKind op, const char *units)
{
    g_autoptr(SampleGraph) graph = with_memories();
    uint32_t stores[2] = {NO, NO};
    for (uint32_t call = 0; call < 9; call++) {
        if (call)
            sample_call(graph);
        const uint32_t input = add_sum(graph, (ProfileNodeKind){"mul", "f32"}, 12, NO);
        uint32_t *store = &stores[call % distance];
        const uint32_t old = sample_node(
            graph, (ProfileNodeKind){"load", .memory = Y, .is_fixed = is_fixed}, *store, NO);
        const uint32_t value = sample_node(graph, op, sample_node(graph, op, old, input), NO);
        *store = sample_node(graph, (ProfileNodeKind){"store", .memory = Y, .is_fixed = is_fixed},
                             value, NO);
    }
    const Design *design = schedule(graph, ASIC, units, NULL);
    assert_int_equal(design->space->graph->calls->len, 1);
    return design_interval(design, accelerator_of(&graph->hardware, 0)->limits);
}

static void calls_overlap_as_far_as_state_and_units_allow(void **state)
{
    const ProfileNodeKind add = {"add", "f32"};
    assert_near(interval(true, 1, add, NULL), 2 * 5);
    assert_near(interval(false, 1, add, NULL), 1 + 2 * 5 + 1);
    assert_near(interval(false, 2, add, NULL), (1 + 2 * 5 + 1) / 2.0);
    assert_near(interval(true, 1, add, "mul.f32=1"), 12);
    /* The state can be added last. */
    assert_near(interval(true, 1, (ProfileNodeKind){"add", "i32", .group = "sum"}, NULL), 1);
}

static void calls_that_differ_have_a_mean_and_a_worst(void **state)
{
    g_autoptr(SampleGraph) graph = with_memories();
    for (uint32_t call = 0; call < 3; call++) {
        if (call)
            sample_call(graph);
        add_sum(graph, (ProfileNodeKind){"add", "f32"}, call == 1 ? 8 : 2, NO);
    }
    const Design *design = schedule(graph, ASIC, NULL, NULL);
    assert_near(design->cycles, (11 + 41 + 11) / 3.0);
    assert_near(design->worst_cycles, 41);
    assert_int_equal(verdict(graph, 20, "or overlap the calls"), VERDICT_TOO_SLOW);
    assert_int_equal(verdict(graph, 21, "the slowest takes 41"), VERDICT_UNKNOWN);
    assert_int_equal(verdict(graph, 41, "allows"), VERDICT_FITS);
}

static void multiply_work(Profile *profile, uint64_t times)
{
    ROW(ROW(profile->instructions, ProfileInstruction, 0)->data_operations, ProfileOperation, 0)
        ->count *= times;
    ROW(profile->data_path.memories, ProfileMemory, X)->traffic.loads *= times;
}

static void a_part_of_the_run_proves_only_so_much(void **state)
{
    g_autoptr(SampleGraph) graph = with_memories();
    add_sum(graph, (ProfileNodeKind){"add", "f32"}, 20, NO);
    graph->profile->calls = 10;
    multiply_work(graph->profile, 10);
    assert_int_equal(
        verdict(graph, 101,
                "1 of the 10 calls. These first calls fit, and a run with --calls 1 judges"),
        VERDICT_UNKNOWN);
    assert_int_equal(verdict(graph, 100, "at least 101"), VERDICT_TOO_SLOW);

    graph->profile->calls = 5;
    assert_int_equal(cycles(graph, NULL, NULL), 2 * 101);
    assert_int_equal(verdict(graph, 1e6, "only 1 of the 5 calls. These first calls fit"),
                     VERDICT_UNKNOWN);
    assert_int_equal(verdict(graph, 21,
                             "only 1 of the 5 calls. The critical path takes at least 101 cycles "
                             "in the slowest recorded call"),
                     VERDICT_UNKNOWN);
    assert_int_equal(verdict(graph, 20, "at least 101 cycles in the slowest"), VERDICT_TOO_SLOW);

    graph->profile->calls = 1;
    graph->profile->graph.is_cut = true;
    assert_int_equal(verdict(graph, 1e6, "only the beginning"), VERDICT_UNKNOWN);
    assert_int_equal(verdict(graph, 100, "at least 101"), VERDICT_TOO_SLOW);
    g_autofree char *text = show(graph, "text");
    assert_contains(text, "the graph's times 10,");
}

static void a_missing_latency_proves_no_fit(void **state)
{
    g_autoptr(SampleGraph) graph = add_map(with_memories(), "exp", 4);
    assert_int_equal(verdict(graph, 1e6, "no cycles for exp f32"), VERDICT_UNKNOWN);
    assert_int_equal(verdict(graph, 2, "at least 3"), VERDICT_TOO_SLOW);
    g_autofree char *json = show(graph, "json");
    assert_contains(json, "Each is taken to need 1 cycle");
    assert_contains(json, "no area for exp.f32");
}

static void assert_refused(const char *units, const char *ports, const char *words)
{
    g_autoptr(SampleGraph) graph = add_map(with_memories(), "add", 1);
    g_autoptr(GError) error = NULL;
    assert_null(sample_accelerator(graph, ASIC, units, ports, 0, &error));
    assert_contains(error->message, words);
}

static void wrong_names_are_never_passed_over(void **state)
{
    assert_refused("mult.f32=1", NULL, "no unit 'mult.f32'");
    assert_refused("mul.float=1", NULL, "the types are i8, i16");
    assert_refused("", NULL, "such as mul.f32=2");
    assert_refused("add.f32=1,mul.f32", NULL, "not 'mul.f32'");
    assert_refused("add.f32=0", NULL, "not 'add.f32=0'");
    assert_refused("add.f32=1.5", NULL, "a whole number");
    assert_refused("add.f32=1,sub.f32=2", NULL, "an adder also subtracts");
    assert_refused(NULL, "z=1", "no memory 'z' for --ports; the data path has x, y");

    g_autoptr(SampleGraph) graph = add_map(with_memories(), "add", 9);
    sample_read(graph, sample_memory(graph, "table<1, 2>", 4), NO);
    assert_int_equal(cycles(graph, "add.f64=1", "table<1, 2>=1,x=3"), 2 + 7);
    g_autofree char *text = show(graph, "text");
    assert_contains(text, "--units add.f64 limits nothing, as the data path does not use that "
                          "unit. It uses add.f32.");
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(independent_products_share_the_multipliers),
        cmocka_unit_test(a_divider_is_not_pipelined),
        cmocka_unit_test(a_call_lasts_while_its_units_and_ports_are_busy),
        cmocka_unit_test(a_unit_is_free_when_the_next_call_could_need_it),
        cmocka_unit_test(results_do_not_queue_at_the_end),
        cmocka_unit_test(a_port_with_time_to_spare_is_no_bottleneck),
        cmocka_unit_test(a_serial_sum_needs_one_adder),
        cmocka_unit_test(a_tree_takes_its_depth),
        cmocka_unit_test(an_integer_sum_is_rebalanced),
        cmocka_unit_test(a_recurrence_passes_through_joins),
        cmocka_unit_test(loads_and_stores_share_the_ports),
        cmocka_unit_test(a_fused_pair_is_one_operation_if_the_model_has_it),
        cmocka_unit_test(calls_overlap_as_far_as_state_and_units_allow),
        cmocka_unit_test(calls_that_differ_have_a_mean_and_a_worst),
        cmocka_unit_test(a_part_of_the_run_proves_only_so_much),
        cmocka_unit_test(a_missing_latency_proves_no_fit),
        cmocka_unit_test(wrong_names_are_never_passed_over),
    };
    return cmocka_run_group_tests_name("schedule", tests, NULL, NULL);
}
