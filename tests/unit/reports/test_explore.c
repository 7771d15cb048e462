/* On random graphs, the scheduler against a plain one, and the search against trying everything. */
#include "reports/schedule/named_limits.h"
#include "tests/unit/reports/sample_graph.h"

#include <math.h>

/* These are in the order of the kinds that random_graph() makes, after the call. */
enum { LOAD, MUL, ADD, DIV, KINDS, NODES = 40, GRAPHS = 40, MOST_COUNT = 6 };
static const char *const names[KINDS] = {"x", "mul.f32", "add.f32", "div.f32"};
static const uint32_t latencies[KINDS] = {1, 4, 5, 16}, intervals[KINDS] = {1, 1, 1, 16};

static SampleGraph *random_graph(GRand *random)
{
    static const char *const ops[KINDS] = {NULL, "mul", "add", "div"};
    SampleGraph *graph = sample_graph_new();
    sample_memory(graph, "x", 64);
    for (int32_t i = 1; i < NODES; i++) {
        const int32_t kind = i <= KINDS ? i - 1 : g_rand_int_range(random, 0, 10) / 3;
        uint32_t inputs[2];
        for (uint32_t k = 0; k < 2; k++)
            inputs[k] =
                i > 1 && g_rand_boolean(random) ? (uint32_t)g_rand_int_range(random, 1, i) : NO;
        if (kind == LOAD)
            sample_read(graph, 0, NO);
        else
            sample_float(graph, ops[kind], inputs[0], inputs[1]);
    }
    return graph;
}

/* Returns the node of this kind that is ready and has the longest path to the end, or 0. */
static uint32_t most_urgent(const GraphNode *nodes, const uint32_t *heights, const uint32_t *ends,
                            uint32_t kind, uint32_t now)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < NODES; i++) {
        bool is_ready = nodes[i].kind == kind + 1 && !ends[i];
        for (uint32_t k = 0; k < 2 && nodes[i].inputs[k] != NO; k++)
            is_ready &= ends[nodes[i].inputs[k]] && ends[nodes[i].inputs[k]] <= now;
        if (is_ready && heights[i] > heights[best])
            best = i;
    }
    return best;
}

static bool has_room(const uint32_t *busy, uint32_t kind, uint32_t lead, uint32_t count)
{
    for (uint32_t i = 0; i < intervals[kind]; i++)
        if (busy[lead + i] >= count)
            return false;
    return true;
}

/* Takes the nodes from the last in `order`, and starts each as near to the end as there is room. */
static uint32_t justify_plainly(const GraphNode *nodes, const uint32_t *order,
                                const uint32_t *counts)
{
    uint32_t after[NODES] = {0}, busy[KINDS][NODES * 32] = {0}, cycles = 0;
    for (uint32_t i = NODES - 1; i-- > 0;) {
        const GraphNode *node = &nodes[order[i]];
        const uint32_t kind = node->kind - 1;
        uint32_t lead = after[order[i]] + latencies[kind];
        while (!has_room(busy[kind], kind, lead, counts[kind]))
            lead++;
        for (uint32_t k = 0; k < intervals[kind]; k++)
            busy[kind][lead + k]++;
        for (uint32_t k = 0; k < 2 && node->inputs[k] != NO; k++)
            after[node->inputs[k]] = MAX(after[node->inputs[k]], lead);
        cycles = MAX(cycles, lead);
    }
    return cycles;
}

static uint32_t schedule_plainly(const GraphNode *nodes, const uint32_t *counts)
{
    uint32_t heights[NODES] = {0}, ends[NODES] = {0}, free_at[KINDS][MOST_COUNT] = {0}, last = 0;
    uint32_t order[NODES], used[KINDS] = {0};
    for (uint32_t i = NODES - 1; i > 0; i--) {
        heights[i] += latencies[nodes[i].kind - 1];
        for (uint32_t k = 0; k < 2 && nodes[i].inputs[k] != NO; k++)
            heights[nodes[i].inputs[k]] = MAX(heights[nodes[i].inputs[k]], heights[i]);
    }
    for (uint32_t now = 0, left = NODES - 1; left; now++)
        for (uint32_t kind = 0; kind < KINDS; kind++)
            for (uint32_t unit = 0; unit < counts[kind]; unit++) {
                const uint32_t node = most_urgent(nodes, heights, ends, kind, now);
                if (!node || free_at[kind][unit] > now)
                    continue;
                free_at[kind][unit] = now + intervals[kind];
                ends[node] = now + latencies[kind];
                last = MAX(last, ends[node]);
                used[kind] = MAX(used[kind], unit + 1);
                order[NODES - 1 - left--] = node;
            }
    const uint32_t justified = justify_plainly(nodes, order, used);
    assert_true(justified <= last);
    return justified;
}

/* The counts are in the order of `names`. */
static Design *design_with(const DesignSpace *space, const uint32_t *counts)
{
    uint32_t *ordered = g_new0(uint32_t, KINDS + 1);
    for (uint32_t i = 0; i < KINDS; i++)
        for (uint32_t kind = 0; kind < KINDS; kind++)
            if (g_str_equal(resource_at(space->resources, i)->name, names[kind]))
                ordered[i] = counts[kind];
    return design_new(space, ordered);
}

static void the_scheduler_equals_a_plain_one(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t round = 0; round < GRAPHS; round++) {
        g_autoptr(SampleGraph) graph = random_graph(random);
        const DesignSpace *space =
            sample_accelerator(graph, "asic-45nm", NULL, NULL, 0, NULL)->space;
        for (uint32_t i = 0; i < 10; i++) {
            uint32_t counts[KINDS];
            for (uint32_t kind = 0; kind < KINDS; kind++)
                counts[kind] = (uint32_t)g_rand_int_range(random, 1, 4);
            Design *design = design_with(space, counts);
            assert_int_equal(design->schedule->total,
                             schedule_plainly(ROW(graph->nodes, GraphNode, 0), counts));
            design_free(design);
        }
    }
}

static double least_size(const DesignSpace *space, double budget)
{
    double least = INFINITY;
    for (uint32_t code = 0; code < MOST_COUNT * MOST_COUNT * MOST_COUNT * MOST_COUNT; code++) {
        uint32_t counts[KINDS];
        for (uint32_t kind = 0, rest = code; kind < KINDS; kind++, rest /= MOST_COUNT)
            counts[kind] = 1 + rest % MOST_COUNT;
        Design *design = design_with(space, counts);
        least = design->cycles <= budget ? MIN(least, design->size) : least;
        design_free(design);
    }
    return least;
}

static void no_smaller_design_is_fast_enough(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (uint32_t round = 0; round < GRAPHS; round++) {
        g_autoptr(SampleGraph) graph = random_graph(random);
        const double budget = (double)sample_accelerator(graph, "asic-45nm", NULL, NULL, 0, NULL)
                                  ->space->fastest->total +
                              round % 4;
        Accelerator *accelerator = sample_accelerator(graph, "asic-45nm", NULL, NULL, budget, NULL);
        const Design *chosen = accelerator_chosen(accelerator);
        assert_true(accelerator->chosen_is_least && chosen->cycles <= budget);
        assert_true(chosen->size <= least_size(accelerator->space, budget));
        assert_true(accelerator_sized(accelerator)->size == chosen->size);
    }
}

static void each_design_is_what_its_options_give(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3), again = g_rand_new_with_seed(3);
    for (uint32_t round = 0; round < GRAPHS / 4; round++) {
        g_autoptr(SampleGraph) graph = random_graph(random), twin = random_graph(again);
        const char *model = round % 2 ? "asic-45nm" : "fpga-zynq7";
        Accelerator *accelerator = sample_accelerator(graph, model, NULL, NULL, 0, NULL);
        const GPtrArray *designs = accelerator_designs(accelerator);
        for (uint32_t i = 0; i < designs->len; i++) {
            const Design *design = designs->pdata[i], *before = designs->pdata[i - (i > 0)];
            assert_true(i == 0 || (design->size > before->size && design->cycles < before->cycles));
            const GArray *resources = design->space->resources;
            g_autofree char *units = named_limits_format(resources, design->counts, false);
            g_autofree char *ports = named_limits_format(resources, design->counts, true);
            const Design *named =
                accelerator_schedule(sample_accelerator(twin, model, units, ports, 0, NULL));
            assert_true(named->cycles == design->cycles && named->size == design->size);
            if (i + 1 == designs->len)
                assert_int_equal(design->schedule->total, design->space->fastest->total);
        }
    }
}

static void counts_are_refined_one_by_one(void **state)
{
    g_autoptr(SampleGraph) graph = sample_graph_new();
    const uint32_t x = sample_memory(graph, "x", 16384), y = sample_memory(graph, "y", 16384);
    for (uint32_t i = 0; i < 4096; i++)
        sample_write(graph, y, sample_float(graph, "mul", sample_read(graph, x, NO), NO));
    /* With k multipliers, a call takes ceil(4,096 / k) + 5 cycles. */
    static const uint32_t budgets[][2] = {{1029, 4}, {1028, 5}, {1000, 5}, {46, 100}, {6, 4096}};
    for (size_t i = 0; i < G_N_ELEMENTS(budgets); i++) {
        const Design *chosen = accelerator_chosen(
            sample_accelerator(graph, "asic-45nm", NULL, NULL, budgets[i][0], NULL));
        assert_int_equal(sample_count(chosen, "mul.f32"), budgets[i][1]);
        assert_int_equal(sample_count(chosen, "y"), budgets[i][1]);
    }
    assert_null(accelerator_chosen(sample_accelerator(graph, "asic-45nm", NULL, NULL, 5, NULL)));

    Accelerator *held = sample_accelerator(graph, "asic-45nm", NULL, "x=2", 1000, NULL);
    const GPtrArray *designs = accelerator_designs(held);
    assert_null(accelerator_chosen(held));
    assert_int_equal(designs->len, 2);
    assert_int_equal(((const Design *)designs->pdata[0])->schedule->total, 4096 + 5);
    assert_int_equal(((const Design *)designs->pdata[1])->schedule->total, 2048 + 5);
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scheduler_equals_a_plain_one),
        cmocka_unit_test(no_smaller_design_is_fast_enough),
        cmocka_unit_test(each_design_is_what_its_options_give),
        cmocka_unit_test(counts_are_refined_one_by_one),
    };
    return cmocka_run_group_tests_name("explore", tests, NULL, NULL);
}
