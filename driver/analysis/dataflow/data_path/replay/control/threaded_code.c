#include "driver/analysis/dataflow/data_path/replay/control/threaded_code.h"

enum { MAX_SIDES = 64, MAX_LENGTH = 512 };

typedef struct {
    const LiftedSite *site;
    ValueNumber result;
    uint32_t side;
    bool is_past_join;
} Numbered;

typedef struct {
    LiftedCode *code;
    uint32_t loop, join;
    Variables *variables;
    GArray *all;               /* This has each side's instructions in turn, as Numbered. */
    GHashTable *sides_of;      /* This maps a result to a bit for each side that computes it. */
    GHashTable *counter_tests; /* This is the set of the results of the branches on counters. */
    uint32_t side;
    bool has_joined;             /* That side has reached the join. */
    uint32_t tests, early_tests; /* So many sides reach a test on data, and before the join. */
    const LiftedSite *last_test;
    bool has_copied_test; /* Two of those tests are on one line, or have none. */
} Comparison;

static uint64_t sides_with(const Comparison *comparison, ValueNumber result)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(comparison->sides_of, GUINT_TO_POINTER(result)));
}

static bool is_shared(const Comparison *comparison, ValueNumber result)
{
    const uint64_t sides = sides_with(comparison, result);
    return sides & (sides - 1);
}

/* Returns whether the instruction tests data. One that never ran does, unless another side has the
 * same test on a counter. */
static bool add_instruction(Comparison *comparison, ValueNumbers *numbers, const LiftedSite *site)
{
    const Numbered numbered = {site, value_numbers_apply(numbers, comparison->variables, site),
                               comparison->side, comparison->has_joined};
    gpointer key = GUINT_TO_POINTER(numbered.result);
    g_array_append_val(comparison->all, numbered);
    g_hash_table_insert(comparison->sides_of, key,
                        GSIZE_TO_POINTER(sides_with(comparison, numbered.result) |
                                         UINT64_C(1) << comparison->side));
    if (site->site->instruction.flow != FLOW_BRANCH || site->role.branches_on_data)
        return site->role.branches_on_data;
    if (site->row != PROFILE_NONE)
        g_hash_table_add(comparison->counter_tests, key);
    return !g_hash_table_contains(comparison->counter_tests, key);
}

/* Returns the most frequent successor within the loop, or PROFILE_NONE. */
static uint32_t next_row(const Comparison *comparison, uint32_t row)
{
    const LiftedCode *code = comparison->code;
    const WeightedEdge *best = NULL;
    for (const WeightedEdge *edge = weighted_graph_begin(code->flow, row);
         edge < weighted_graph_end(code->flow, row); edge++)
        if ((comparison->loop == PROFILE_NONE ||
             loop_nest_contains(code->nest, comparison->loop, edge->to)) &&
            (!best || edge->count > best->count))
            best = edge;
    return best ? best->to : PROFILE_NONE;
}

/* Returns 0 if the line is unknown. The instruction must have run. */
static uint32_t line_of(const Comparison *comparison, const LiftedSite *site)
{
    return weighted_graph_instruction(comparison->code->flow, site->row)->line;
}

static void follow_side(Comparison *comparison, const UntakenWay *untaken, uint32_t row)
{
    ValueNumbers *numbers = value_numbers_new();
    bool tests = false;
    comparison->has_joined = false;
    const LiftedSite *last = NULL;
    for (uint32_t i = 0; untaken && i < untaken->count && !tests; i++)
        tests = add_instruction(comparison, numbers, untaken->sites[i]);
    for (uint32_t i = 0; i < MAX_LENGTH && !tests && row != PROFILE_NONE; i++) {
        const LiftedSite *site = lifted_row(comparison->code, row);
        comparison->has_joined |= row == comparison->join;
        tests = site && add_instruction(comparison, numbers, site);
        last = site ? site : last;
        row = next_row(comparison, row);
    }
    if (tests && last) {
        const LiftedSite *other = comparison->last_test;
        comparison->has_copied_test |=
            other && other != last && line_of(comparison, other) == line_of(comparison, last);
        comparison->last_test = last;
    }
    comparison->tests += tests;
    comparison->early_tests += tests && !comparison->has_joined;
    comparison->side++;
    g_free(numbers);
}

/* The sides of a nested choice have tests too. Copies also begin another turn: they step a counter
 * alike, their tests are one of the source's, or the region shows it. */
static bool are_copies(const Comparison *comparison, const RegionShape *region)
{
    bool shares_counter = false;
    for (uint32_t i = 0; i < comparison->all->len; i++) {
        const Numbered *each = &g_array_index(comparison->all, Numbered, i);
        shares_counter |= each->site->role.is_counter && !each->site->is_data &&
                          each->site->site->instruction.operation_count > 0 &&
                          is_shared(comparison, each->result);
    }
    return comparison->early_tests > 0 && comparison->tests > 1 &&
           (shares_counter || (comparison->has_copied_test && !region->has_loop) ||
            (comparison->early_tests > 1 && (region->has_loop || region->has_later_tests)));
}

/* An instruction is the source's own side of a choice if no other side has code of its line. */
static bool is_own_side(const Comparison *comparison, const Numbered *numbered)
{
    if (numbered->site->row == PROFILE_NONE || numbered->site->role.branches_on_data)
        return false;
    const uint32_t line = line_of(comparison, numbered->site);
    for (uint32_t i = 0; line && i < comparison->all->len; i++) {
        const Numbered *each = &g_array_index(comparison->all, Numbered, i);
        if (each->side != numbered->side &&
            (each->site->row == PROFILE_NONE || line_of(comparison, each->site) == line))
            return false;
    }
    return line;
}

static void describe(const Comparison *comparison, ThreadedCode *threaded)
{
    ValueNumbers differing = {0};
    *threaded = (ThreadedCode){g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                               g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    bool is_own = true;
    for (uint32_t i = 0; i < comparison->all->len; i++) {
        const Numbered *each = &g_array_index(comparison->all, Numbered, i);
        const bool differs = !is_shared(comparison, each->result);
        is_own = (i == 0 || is_own || each[-1].side != each->side) && is_own_side(comparison, each);
        value_numbers_mark_written(differs ? &differing : &threaded->shared, comparison->variables,
                                   each->site);
        if (is_own && differs)
            value_numbers_mark_written(&threaded->own_results, comparison->variables, each->site);
        if (!each->is_past_join && (is_own || (differs && each->site->row != PROFILE_NONE)))
            g_array_append_val(is_own ? threaded->own : threaded->differing, each->site->row);
    }
    for (uint32_t i = 0; i < G_N_ELEMENTS(differing.of); i++)
        threaded->shared.of[i] &= ~differing.of[i];
}

bool threaded_code_find(LiftedCode *code, const LiftedSite *branch, const RegionShape *region,
                        const UntakenWay *untaken, Variables *variables, ThreadedCode *threaded)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Numbered));
    g_autoptr(GHashTable) sides_of = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) counter_tests = g_hash_table_new(NULL, NULL);
    Comparison comparison = {code, region->loop, region->join, variables,
                             all,  sides_of,     counter_tests};
    for (const WeightedEdge *edge = weighted_graph_begin(code->flow, branch->row);
         edge < weighted_graph_end(code->flow, branch->row) && comparison.side + 1 < MAX_SIDES;
         edge++)
        follow_side(&comparison, NULL, edge->to);
    if (untaken)
        follow_side(&comparison, untaken, untaken->row);
    if (!are_copies(&comparison, region))
        return false;
    describe(&comparison, threaded);
    return true;
}
