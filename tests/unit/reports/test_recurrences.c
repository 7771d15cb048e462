/* The recurrences of loops, and their drawing, on graphs that are written out node by node. */
#include "reports/models/node_latencies.h"
#include "reports/models/parse.h"
#include "reports/profile/loops/loops.h"
#include "tests/unit/reports/sample.h"

#include <math.h>
#include <string.h>

#define NO PROFILE_NONE

/* Each kind of node is an instruction of its own, on the line of that number. */
enum {
    CALL,
    OUTER,
    OUTER_EXIT,
    TURN,
    EXIT,
    JOIN,
    LOAD,
    STORE,
    FIXED_LOAD,
    FIXED_STORE,
    ADD,
    MUL,
    DIV,
    EXP,
    COMPARE,
    INTEGER_ADD,
    FUSED_MUL,
    FUSED_ADD,
    KIND_COUNT
};

static const char MODEL[] =
    "stepcount-model: 1\nadd f32: cycles 3\nmul f32: cycles 4\n"
    "div f32: cycles 20\nfma f32: cycles 5\nload: cycles 2\nstore: cycles 1\n";

typedef struct {
    Profile *profile;
    GArray *nodes;
    HardwareOptions hardware;
    Recurrence found;
} Graph;

static int make_graph(void **state)
{
    static const ProfileNodeKind kinds[KIND_COUNT] = {{"call"},
                                                      {"turn"},
                                                      {"exit"},
                                                      {"turn"},
                                                      {"exit"},
                                                      {"join"},
                                                      {"load"},
                                                      {"store"},
                                                      {"load", .is_fixed = true},
                                                      {"store", .is_fixed = true},
                                                      {"add", "f32"},
                                                      {"mul", "f32"},
                                                      {"div", "f32"},
                                                      {"exp", "f32"},
                                                      {"compare", "f32"},
                                                      {"add", "i32", .group = "sum"},
                                                      {"mul", "f32", .is_fused = true},
                                                      {"add", "f32", .is_fused = true}};
    Graph *graph = *state = g_new0(Graph, 1);
    Profile *profile = graph->profile = profile_new();
    profile->has[PART_DATAFLOW] = profile->has[PART_DATA_PATH] = profile->has[PART_GRAPH] = true;
    APPEND(profile->modules, ProfileModule, "/app");
    APPEND(profile->modules, ProfileModule, "/libc.so.6");
    APPEND(profile->files, ProfileFile, "/src/a.c",
           g_array_new(false, false, sizeof(ProfileSourceLine)));
    APPEND(profile->data_path.memories, ProfileMemory, "globals", "y", {NULL, NO, NO, NO}, 400);
    for (uint32_t i = 0; i < KIND_COUNT; i++) {
        ProfileInstruction *row = sample_add_function(profile, "kernel", 1);
        row->file = 0;
        row->line = i;
        ProfileNodeKind kind = kinds[i];
        kind.instruction = i == EXIT || i == OUTER_EXIT ? i - 1 : i;
        kind.memory = i >= LOAD && i <= FIXED_STORE ? 0 : NO;
        g_array_append_val(profile->graph.kinds, kind);
    }
    graph->nodes = g_array_new(false, false, sizeof(GraphNode));
    APPEND(graph->nodes, GraphNode, CALL, {NO, NO, NO});
    graph->hardware.models = g_ptr_array_new_with_free_func((GDestroyNotify)model_free);
    g_ptr_array_add(graph->hardware.models, model_parse(MODEL, strlen(MODEL), "text", NULL));
    return graph->hardware.models->pdata[0] ? 0 : -1;
}

static int free_graph(void **state)
{
    Graph *graph = *state;
    g_clear_pointer(&graph->found.steps, g_array_unref);
    g_ptr_array_unref(graph->hardware.models);
    g_array_unref(graph->nodes);
    profile_free(graph->profile);
    g_free(graph);
    return 0;
}

static uint32_t node(Graph *graph, uint32_t kind, uint32_t a, uint32_t b)
{
    APPEND(graph->nodes, GraphNode, kind, {a == NO ? b : a, a == NO ? NO : b, NO});
    return graph->nodes->len - 1;
}

static uint32_t leaf(Graph *graph, uint32_t kind)
{
    return node(graph, kind, NO, NO);
}

static void encode(Graph *graph)
{
    g_autofree char *text = graph_encode(ROW(graph->nodes, GraphNode, 0), graph->nodes->len);
    graph->profile->graph.nodes = profile_string(graph->profile, text);
}

static const Recurrence *find(Graph *graph, uint32_t header, bool has_model)
{
    encode(graph);
    g_autoptr(RecordedLoops) loops = recorded_loops_new(graph->profile, NULL);
    g_autofree uint32_t *latencies =
        has_model ? node_latencies(graph->profile, &graph->hardware) : NULL;
    g_clear_pointer(&graph->found.steps, g_array_unref);
    graph->found = recurrence_find(loops, recorded_loops_find(loops, header), latencies, NULL);
    return &graph->found;
}

static void assert_length(Graph *graph, uint32_t header, double operations, double cycles)
{
    const Recurrence *recurrence = find(graph, header, true);
    assert_false(recurrence_is_none(recurrence));
    assert_float_equal(recurrence->operations, operations, 1e-9);
    assert_float_equal(recurrence->cycles, cycles, 1e-9);
}

static void add_dot_product(Graph *graph, uint32_t turns, uint32_t *sum)
{
    for (uint32_t i = 0; i < turns; i++) {
        leaf(graph, TURN);
        *sum = node(graph, ADD, *sum, node(graph, DIV, leaf(graph, LOAD), NO));
    }
    leaf(graph, EXIT);
}

static void a_pipeline_does_not_count(void **state)
{
    add_dot_product(*state, 2, &(uint32_t){NO});
    assert_length(*state, TURN, 1, 3);
    const Recurrence *recurrence = find(*state, TURN, false);
    assert_true(isnan(recurrence->cycles));
    assert_int_equal(recurrence->recorded_turns, 2);
    assert_int_equal(recurrence->steps->len, 1);
    assert_int_equal(ROW(recurrence->steps, RecurrenceStep, 0)->line, ADD);
    assert_false(recurrence->is_reduction);
}

/* y[i] = x[i] * x[i - 1] reads a value of the turn before, which is no cycle. */
static void independent_turns_have_none(void **state)
{
    for (uint32_t i = 0, previous = NO; i < 10; i++) {
        leaf(*state, TURN);
        const uint32_t x = leaf(*state, LOAD);
        node(*state, STORE, node(*state, MUL, x, previous), NO);
        previous = x;
    }
    assert_true(recurrence_is_none(find(*state, TURN, true)));
    assert_int_equal(find(*state, TURN, true)->recorded_turns, 10);
}

static void single_turns_tell_nothing(void **state)
{
    uint32_t sum = NO;
    for (uint32_t i = 0; i < 3; i++)
        add_dot_product(*state, 1, &sum);
    assert_int_equal(find(*state, TURN, false)->recorded_turns, 0);
}

/* y[i] = y[i - 2] * c takes a load, a product and a store, 2 + 4 + 1 cycles, in two turns. */
static void a_distance_divides_the_length(void **state)
{
    uint32_t stores[2] = {NO, NO};
    for (uint32_t i = 0; i < 11; i++) {
        leaf(*state, TURN);
        stores[i % 2] =
            node(*state, STORE, node(*state, MUL, node(*state, LOAD, stores[i % 2], NO), NO), NO);
    }
    assert_length(*state, TURN, 0.5, 3.5);
    g_autofree char *dot = sample_render(((Graph *)*state)->profile, "dot", (ReportOptions){0});
    assert_contains(dot, "n7 -> n6 [color=\"#c0392b\", penwidth=2.2, fontcolor=\"#c0392b\", "
                         "style=dashed, constraint=false, label=\" 2 back\"]");
    assert_contains(dot, "m0 -> n6 ");
    assert_contains(dot, "n7 -> m0 ");
}

static void a_fixed_element_is_a_register(void **state)
{
    for (uint32_t i = 0, store = NO; i < 5; i++) {
        leaf(*state, TURN);
        const uint32_t product = node(*state, FUSED_MUL, node(*state, FIXED_LOAD, store, NO), NO);
        store = node(*state, FIXED_STORE, node(*state, FUSED_ADD, product, NO), NO);
    }
    assert_length(*state, TURN, 2, 5);
}

/* Two sums and a quotient are separate recurrences: 2 operations of 6 cycles, and 1 of 20. */
static void the_model_picks_the_recurrence(void **state)
{
    for (uint32_t i = 0, sum = NO, quotient = NO; i < 6; i++) {
        leaf(*state, TURN);
        sum = node(*state, ADD, node(*state, ADD, sum, NO), NO);
        quotient = node(*state, DIV, quotient, sum);
    }
    assert_length(*state, TURN, 1, 20);
    assert_float_equal(find(*state, TURN, false)->operations, 2, 1e-9);
}

static void joins_cost_nothing(void **state)
{
    Graph *graph = *state;
    for (uint32_t i = 0, decision = NO; i < 6; i++) {
        leaf(graph, TURN);
        decision = node(graph, JOIN, node(graph, COMPARE, node(graph, EXP, decision, NO), NO), NO);
    }
    assert_float_equal(find(graph, TURN, true)->operations, 2, 1e-9);
    assert_true(isnan(graph->found.cycles)); /* The model has neither operation. */
    ROW(graph->profile->files, ProfileFile, 0)->path = SAMPLE_ODD_NAME;
    g_autofree char *dot = sample_render(graph->profile, "dot", (ReportOptions){0});
    assert_contains(dot, "n14 -> n13 [color=\"#c0392b\"");
    assert_lacks(dot, "n5");
    assert_contains(dot, "exp f32 × 1\\n=a\\\"b'`c`\\\\n@d_^$%s#\\\\n<&amp;|\\\\x1b[:13\\n\"");
}

static void lanes_are_side_by_side(void **state)
{
    uint32_t sums[4] = {NO, NO, NO, NO};
    for (uint32_t i = 0; i < 40; i++) {
        if (i % 4 == 0)
            leaf(*state, TURN);
        sums[i % 4] = node(*state, INTEGER_ADD, sums[i % 4], leaf(*state, LOAD));
    }
    assert_float_equal(find(*state, TURN, false)->operations, 1, 1e-9);
    assert_true(find(*state, TURN, false)->is_reduction);
}

/* A checksum indexes a table with its own value, and a prefix sum stores each of its values. */
static void a_reduction_shows_no_partial_result(void **state)
{
    for (uint32_t i = 0, sum = NO; i < 8; i++) {
        leaf(*state, i < 4 ? TURN : OUTER);
        sum = node(*state, INTEGER_ADD, i < 4 ? node(*state, LOAD, sum, NO) : sum, NO);
        if (i >= 3)
            node(*state, i == 3 ? EXIT : STORE, i == 3 ? NO : sum, NO);
    }
    for (uint32_t i = 0; i < 2; i++) {
        const Recurrence *recurrence = find(*state, i ? OUTER : TURN, false);
        assert_float_equal(recurrence->operations, 1, 1e-9);
        assert_false(recurrence->is_reduction);
    }
}

static void a_list_has_only_loads(void **state)
{
    for (uint32_t i = 0, next = NO; i < 4; i++) {
        leaf(*state, TURN);
        next = node(*state, LOAD, next, NO);
    }
    assert_length(*state, TURN, 0, 2);
}

static void an_outer_loop_has_the_inner_chain(void **state)
{
    uint32_t sum = NO;
    for (uint32_t i = 0; i < 3; i++) {
        leaf(*state, OUTER);
        add_dot_product(*state, 5, &sum);
    }
    assert_length(*state, TURN, 1, 3);
    assert_length(*state, OUTER, 5, 15);
    g_autofree char *dot = sample_render(((Graph *)*state)->profile, "dot", (ReportOptions){0});
    assert_contains(dot, "from 15 iterations");
    assert_contains(dot, "n12 -> n10 [color=black]");
}

/* Each turn of the outer loop computes eight sums. Sum k reads sum from(k) of the turn before. */
static void add_rows(Graph *graph, uint32_t turns, uint32_t (*from)(uint32_t), bool reads_left)
{
    enum { WIDTH = 8 };
    uint32_t rows[2][WIDTH + 1];
    memset(rows, 0xff, sizeof rows);
    for (uint32_t i = 0; i < turns; i++) {
        leaf(graph, OUTER);
        for (uint32_t k = 0; k < WIDTH; k++)
            rows[i % 2][k] = node(graph, ADD, reads_left && k ? rows[i % 2][k - 1] : NO,
                                  rows[!(i % 2)][from(k)]);
    }
}

static uint32_t next_tap(uint32_t k)
{
    return k + 1;
}

static uint32_t same_column(uint32_t k)
{
    return k;
}

static uint32_t rotated(uint32_t k)
{
    return (k + 3) % 8;
}

static void a_transposed_filter_is_a_pipeline(void **state)
{
    add_rows(*state, 20, next_tap, false);
    assert_true(recurrence_is_none(find(*state, OUTER, true)));
}

/* A row of an edit distance can begin one cell after the row above it. */
static void a_wavefront_advances_by_one_cell(void **state)
{
    add_rows(*state, 20, same_column, true);
    assert_length(*state, OUTER, 1, 3);
}

static void stages_depend_on_each_other(void **state)
{
    add_rows(*state, 4, rotated, false);
    assert_length(*state, OUTER, 1, 3);
}

/* A random body is repeated, with inputs from up to three turns back. If each node runs as soon as
 * it can, the time of the latest one grows by the recurrence's length with each turn. */
static void random_bodies_agree_with_a_simulation(void **state)
{
    enum { BODY = 4, HALF = 600, TURNS = 2 * HALF, DISTANCES = 4 };
    static const uint32_t kinds[BODY] = {ADD, MUL, DIV, LOAD}, cycles[BODY] = {3, 4, 20, 2};
    Graph *graph = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t trial = 0; trial < 200; trial++) {
        uint32_t back[BODY][2], times[TURNS * BODY], latest[TURNS] = {0};
        for (uint32_t i = 0; i < 2 * BODY; i++)
            back[i / 2][i % 2] = g_rand_boolean(random)
                                     ? 0
                                     : (uint32_t)g_rand_int_range(random, 1, BODY * DISTANCES);
        g_array_set_size(graph->nodes, 1);
        for (uint32_t at = 0; at < TURNS * BODY; at++) {
            uint32_t inputs[2] = {NO, NO}, start = 0;
            for (uint32_t k = 0; k < 2; k++) {
                const uint32_t distance = back[at % BODY][k], from = at - distance;
                if (distance && distance <= at) {
                    inputs[k] = 2 + from + from / BODY; /* The call and the turns are nodes too. */
                    start = MAX(start, times[from]);
                }
            }
            if (at % BODY == 0)
                leaf(graph, TURN);
            node(graph, kinds[at % BODY], inputs[0], inputs[1]);
            times[at] = start + cycles[at % BODY];
            latest[at / BODY] = MAX(latest[at / BODY], times[at]);
        }
        const double slope = (double)(latest[TURNS - 1] - latest[HALF - 1]) / HALF;
        const Recurrence *recurrence = find(graph, TURN, true);
        assert_float_equal(recurrence_is_none(recurrence) ? 0 : recurrence->cycles, slope, 0.05);
    }
}

static void a_function_without_loops_is_drawn_by_call(void **state)
{
    Graph *graph = *state;
    for (uint32_t i = 0, store = NO; i < 4; i++) {
        if (i)
            leaf(graph, CALL);
        store =
            node(graph, FIXED_STORE, node(graph, MUL, node(graph, FIXED_LOAD, store, NO), NO), NO);
    }
    encode(graph);
    g_autofree char *dot =
        sample_render(graph->profile, "dot", (ReportOptions){.hardware = graph->hardware});
    assert_contains(dot, "for each call, from 4 calls");
    assert_contains(dot, "Recurrence, in red: 1 operation, 4 cycles");
}

static void a_drawing_needs_a_sound_graph(void **state)
{
    Profile *profile = ((Graph *)*state)->profile;
    const ReportOptions options = {report_format_find("dot", NULL)};
    g_autoptr(GError) damaged = NULL, missing = NULL;
    profile->graph.nodes = "AAAA";
    assert_false(report_check_profile(&options, profile, &damaged));
    assert_contains(damaged->message, "damaged");
    profile->has[PART_GRAPH] = false;
    assert_false(report_check_profile(&options, profile, &missing));
    assert_contains(missing->message, "there is none");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_graph, free_graph)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_pipeline_does_not_count),
        TEST(independent_turns_have_none),
        TEST(single_turns_tell_nothing),
        TEST(a_distance_divides_the_length),
        TEST(a_fixed_element_is_a_register),
        TEST(the_model_picks_the_recurrence),
        TEST(joins_cost_nothing),
        TEST(lanes_are_side_by_side),
        TEST(a_reduction_shows_no_partial_result),
        TEST(a_list_has_only_loads),
        TEST(an_outer_loop_has_the_inner_chain),
        TEST(a_transposed_filter_is_a_pipeline),
        TEST(a_wavefront_advances_by_one_cell),
        TEST(stages_depend_on_each_other),
        TEST(random_bodies_agree_with_a_simulation),
        TEST(a_function_without_loops_is_drawn_by_call),
        TEST(a_drawing_needs_a_sound_graph),
    };
    return cmocka_run_group_tests_name("recurrences", tests, NULL, NULL);
}
