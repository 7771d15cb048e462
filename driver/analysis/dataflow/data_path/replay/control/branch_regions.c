/* The join is the branch's immediate post-dominator, in the innermost loop that has all its ways,
 * and without that loop's exits. Compilers copy a loop's test into each way, and with those exits
 * the ways would not meet until the loop ends.
 *
 * The values that differ are found by value numbering: each value gets a hash of how it was
 * computed, and a value whose hashes differ where ways meet gets a new one. */
#include "driver/analysis/dataflow/data_path/replay/control/branch_regions.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/control/threaded_code.h"
#include "driver/util/compare.h"

/* Of a larger region, only so many instructions are looked at. The rest may change any register. */
enum { MAX_REGION = 2048 };
#define END_OF_WAYS PROFILE_NONE

typedef struct {
    uint32_t row;
    uint32_t next_edge;
    bool is_reached;
    uint64_t sides;       /* This has a bit for each side of the branch that leads here. */
    ValueNumbers *before; /* This is NULL until some way has arrived. */
} Step;

typedef struct {
    LiftedCode *code;
    const LiftedSite *branch;
    BranchRegion *region;
    GHashTable *steps; /* This maps a row to its Step. */
    GPtrArray *order;  /* The Steps are in depth-first postorder. */
    Variables variables;
    Step join;
    ValueNumbers start; /* In these, what a loop on the ways changes is chosen already. */

    bool is_cut;
    bool has_untaken; /* The branch has a last edge that the flow graph lacks. */
    UntakenWay untaken;
} Search;

static uint32_t common_loop(const LiftedCode *code, uint32_t row)
{
    uint32_t loop = code->nest->innermost[row];
    for (const WeightedEdge *edge = weighted_graph_begin(code->flow, row);
         edge < weighted_graph_end(code->flow, row); edge++)
        while (loop != PROFILE_NONE && !loop_nest_contains(code->nest, loop, edge->to))
            loop = loop_nest_at(code->nest, loop)->parent;
    return loop;
}

static uint32_t edge_count(const Search *search, uint32_t row)
{
    const WeightedGraph *flow = search->code->flow;
    return MAX((uint32_t)(weighted_graph_end(flow, row) - weighted_graph_begin(flow, row)), 1) +
           (search->has_untaken && row == search->branch->row);
}

static bool is_untaken(const Search *search, uint32_t row, uint32_t index)
{
    return search->has_untaken && row == search->branch->row &&
           index + 1 == edge_count(search, row);
}

/* Returns false for an exit of the loop. A return, and the next turn, are END_OF_WAYS. */
static bool follow(const Search *search, uint32_t row, uint32_t index, uint32_t *to)
{
    const LiftedCode *code = search->code;
    const WeightedEdge *edge = weighted_graph_begin(code->flow, row) + index;
    const uint32_t loop = search->region->loop;
    *to = is_untaken(search, row, index)               ? search->untaken.row
          : edge < weighted_graph_end(code->flow, row) ? edge->to
                                                       : END_OF_WAYS;
    if (loop == PROFILE_NONE || *to == END_OF_WAYS)
        return true;
    const bool stays = loop_nest_contains(code->nest, loop, *to);
    *to = *to == loop_nest_at(code->nest, loop)->header ? END_OF_WAYS : *to;
    return stays;
}

/* Returns the rows of a shortest path to END_OF_WAYS, backwards. It is empty if there is none. */
static GArray *find_path(const Search *search)
{
    g_autoptr(GHashTable) came_from = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    GArray *path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(queue, search->branch->row);
    for (uint32_t i = 0; i < queue->len && path->len == 0; i++) {
        const uint32_t row = g_array_index(queue, uint32_t, i);
        for (uint32_t k = 0, to = 0; k < edge_count(search, row) && path->len == 0; k++) {
            if (!follow(search, row, k, &to) || to == search->branch->row ||
                g_hash_table_contains(came_from, GUINT_TO_POINTER(to)))
                continue;
            g_hash_table_insert(came_from, GUINT_TO_POINTER(to), GUINT_TO_POINTER(row));
            g_array_append_val(to == END_OF_WAYS ? path : queue, to);
        }
    }
    for (uint32_t row = END_OF_WAYS; path->len > 0 && row != search->branch->row;) {
        row = GPOINTER_TO_UINT(g_hash_table_lookup(came_from, GUINT_TO_POINTER(row)));
        g_array_append_val(path, row);
    }
    return path;
}

/* The post-dominator is the first node of any path that no detour from an earlier one passes by. */
static uint32_t find_join(const Search *search)
{
    g_autoptr(GArray) path = find_path(search);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (uint32_t i = 0; i < path->len; i++)
        g_hash_table_insert(positions, GUINT_TO_POINTER(g_array_index(path, uint32_t, i)),
                            GUINT_TO_POINTER(i));
    uint32_t farthest = path->len;
    for (uint32_t i = path->len; i-- > 0;) {
        if (i == farthest)
            return g_array_index(path, uint32_t, i);
        g_ptr_array_add(waiting, GUINT_TO_POINTER(g_array_index(path, uint32_t, i)));
        while (waiting->len > 0) {
            const uint32_t row =
                GPOINTER_TO_UINT(g_ptr_array_steal_index_fast(waiting, waiting->len - 1));
            gpointer position = NULL;
            for (uint32_t k = 0, to = 0; k < edge_count(search, row); k++) {
                if (!follow(search, row, k, &to))
                    continue;
                if (g_hash_table_lookup_extended(positions, GUINT_TO_POINTER(to), NULL, &position))
                    farthest = MIN(farthest, GPOINTER_TO_UINT(position));
                else if (g_hash_table_add(seen, GUINT_TO_POINTER(to)))
                    g_ptr_array_add(waiting, GUINT_TO_POINTER(to));
            }
        }
    }
    return END_OF_WAYS;
}

static Step *add_step(Search *search, uint32_t row)
{
    Step *step = g_new(Step, 1);
    *step = (Step){row};
    g_hash_table_insert(search->steps, GUINT_TO_POINTER(row), step);
    return step;
}

static void order_steps(Search *search)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, add_step(search, search->branch->row));
    while (stack->len > 0) {
        Step *step = stack->pdata[stack->len - 1];
        uint32_t to = 0;
        if (step->next_edge == edge_count(search, step->row)) {

            g_ptr_array_add(search->order, g_ptr_array_steal_index(stack, stack->len - 1));
        } else if (follow(search, step->row, step->next_edge++, &to) && to != search->join.row &&
                   to != END_OF_WAYS &&
                   !g_hash_table_contains(search->steps, GUINT_TO_POINTER(to))) {
            search->is_cut |= g_hash_table_size(search->steps) >= MAX_REGION;
            if (!search->is_cut)
                g_ptr_array_add(stack, add_step(search, to));
        }
    }
}

static void arrive(Step *to, const ValueNumbers *values)
{
    if (to->before)
        value_numbers_merge(to->before, values, to->row);
    else
        to->before = g_memdup2(values, sizeof *values);
}

static void note_turn(Search *search, const ValueNumbers *header, const ValueNumbers *values)
{
    search->region->has_loop = true;
    for (uint32_t i = 0; i < G_N_ELEMENTS(values->of); i++)
        search->start.of[i] |= header->of[i] != values->of[i] ? NUMBER_CHOSEN : 0;
}

static void number_step(Search *search, Step *step)
{
    const LiftedSite *site = lifted_row(search->code, step->row);
    g_autofree ValueNumbers *values = g_memdup2(step->before, sizeof *values);
    if (site && site != search->branch) {
        value_numbers_apply(values, &search->variables, site);
        search->region->has_later_tests |=
            site->role.branches_on_data && step->sides & (step->sides - 1);
    }
    step->is_reached = true;
    for (uint32_t k = 0, row = 0; k < edge_count(search, step->row); k++) {
        if (!follow(search, step->row, k, &row))
            continue;
        Step *to = g_hash_table_lookup(search->steps, GUINT_TO_POINTER(row));

        if (to)
            to->sides |= site == search->branch ? UINT64_C(1) << k % 64 : step->sides;
        for (uint32_t i = 0; is_untaken(search, step->row, k) && i < search->untaken.count; i++)
            value_numbers_apply(values, &search->variables, search->untaken.sites[i]);
        if (to && to->is_reached)
            note_turn(search, to->before, values);
        else
            arrive(to ? to : &search->join, values);
    }
}

static void number_steps(Search *search)
{
    const GPtrArray *order = search->order;
    g_clear_pointer(&search->join.before, g_free);
    arrive(order->pdata[order->len - 1], &search->start);
    for (uint32_t i = order->len; i-- > 0;)
        number_step(search, order->pdata[i]);
    for (uint32_t i = 0; i < order->len; i++) {
        Step *step = order->pdata[i];
        g_clear_pointer(&step->before, g_free);
        step->is_reached = false;
    }
}

static void *keep(LiftedCode *code, const GArray *array)
{
    const size_t size = (size_t)array->len * g_array_get_element_size((GArray *)array);
    return size ? memcpy(slabs_take(&code->slabs, size), array->data, size) : NULL;
}

static Rows keep_rows(LiftedCode *code, GArray *rows)
{
    g_array_sort(rows, compare_uint32);
    const Rows kept = {rows->len, keep(code, rows)};
    g_array_unref(rows);
    return kept;
}

/* Lists the places that have a number other than 0. */
static ChosenValues keep_places(const Search *search, const ValueNumbers *places, RegisterSet kept)
{
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(ChosenValue));
    for (uint32_t i = 0; i < FIRST_VARIABLE + search->variables.count; i++) {
        if (!places->of[i] || i == PLACE_OF_FLAGS || (i < REGISTER_COUNT && kept >> i & 1))
            continue;
        const ChosenValue value = i < FIRST_VARIABLE
                                      ? (ChosenValue){value_numbers_register(i)}
                                      : search->variables.all[i - FIRST_VARIABLE].value;
        g_array_append_val(chosen, value);
    }
    return (ChosenValues){chosen->len, keep(search->code, chosen)};
}

static void find_chosen(Search *search)
{
    BranchRegion *region = search->region;
    const Convention *convention = search->code->convention;
    ThreadedCode threaded = {0};
    region->is_long = region->has_loop;
    if (threaded_code_find(
            search->code, search->branch,
            &(RegionShape){region->loop, region->join, region->has_loop, region->has_later_tests},
            search->has_untaken ? &search->untaken : NULL, &search->variables, &threaded)) {
        region->is_long = false;
        region->has_later_tests = true;
        region->own = keep_rows(search->code, threaded.own);
        region->waiting = keep_rows(search->code, threaded.differing);
        region->own_results =
            keep_places(search, &threaded.own_results, REGISTER_BIT(convention->sp));
    }
    const ValueNumbers *at_join = search->join.before ? search->join.before : &search->start;
    ValueNumbers differing = {0};
    for (uint32_t i = 0; i < G_N_ELEMENTS(differing.of); i++)
        differing.of[i] = (at_join->of[i] & NUMBER_CHOSEN && !threaded.shared.of[i]) ||
                          (search->is_cut && i < FIRST_VARIABLE);
    region->chosen = keep_places(search, &differing,
                                 region->join == PROFILE_NONE ? convention->preserved
                                                              : REGISTER_BIT(convention->sp));
}

BranchRegion *branch_region_find(LiftedCode *code, const LiftedSite *branch,
                                 const BranchRegion *outer)
{
    BranchRegion *region = slabs_take(&code->slabs, sizeof *region);

    region->loop = common_loop(code, branch->row);
    g_autoptr(GHashTable) steps = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    Search search = {code, branch, region, steps, order, {code}};
    const UntakenEnd end = untaken_way_find(code, branch, &search.untaken);
    if (end == UNTAKEN_LEAVES && region->loop != PROFILE_NONE && branch->role.branches_on_data) {
        *region = (BranchRegion){region->loop, PROFILE_NONE, .has_loop = true, .is_long = true};
        return region;
    }
    search.has_untaken = end == UNTAKEN_REJOINS;
    search.join.row = find_join(&search);
    const bool is_next_turn = search.join.row == END_OF_WAYS && region->loop != PROFILE_NONE;
    region->join = is_next_turn ? loop_nest_at(code->nest, region->loop)->header : search.join.row;
    /* Ways that meet in a dispatch node part again at once. */
    if (region->join != PROFILE_NONE && !lifted_row(code, region->join))
        region->join = PROFILE_NONE;
    if (region->join != PROFILE_NONE)
        lifted_row(code, region->join)->is_join = true;

    /* The last turns of an unrolled loop show no later ones, but the earlier turns did. */
    region->has_later_tests = outer && outer->has_later_tests && outer->join == region->join;
    order_steps(&search);
    g_autofree ValueNumbers *distinct = value_numbers_new();
    search.start = *distinct;
    number_steps(&search);
    if (region->has_loop)
        number_steps(&search);
    find_chosen(&search);
    g_free(search.join.before);
    return region;
}

bool rows_contain(const Rows *rows, uint32_t row)
{
    return rows->count > 0 && bsearch(&row, rows->all, rows->count, sizeof row, compare_uint32);
}
