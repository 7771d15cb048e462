#include "driver/analysis/dataflow/loop_facts.h"

struct LoopFacts {
    const WeightedGraph *flow;
    const LoopNest *nest;
    const uint32_t *rows;
    GHashTable
        *with_loops;   /* This is a set of functions. Vector code is a loop that was unrolled. */
    uint32_t *sources; /* Each node of the flow graph has its source, or 0. */
    /* Each node has the one that leads to it, or PROFILE_NONE unless there is just one. */
    uint32_t *predecessors;
    bool *is_part; /* For each loop, this says whether it is only a part of the one around it. */
};

static bool is_vector_code(const ProfileInstruction *row)
{
    return instruction_is_of(row, "vector float") || instruction_is_of(row, "vector integer") ||
           row->cost.traffic.bytes_written > 16 * row->cost.instructions;
}

LoopFacts *loop_facts_new(const LoopNest *nest, const uint32_t *rows, uint32_t count)
{
    LoopFacts *facts = g_new(LoopFacts, 1);
    const WeightedGraph *flow = nest->graph;
    *facts = (LoopFacts){flow,
                         nest,
                         rows,
                         g_hash_table_new(NULL, NULL),
                         g_new0(uint32_t, flow->node_count),
                         g_new(uint32_t, flow->node_count),
                         g_new0(bool, nest->loops->len + 1)};
    for (uint32_t i = 0; i < count; i++)
        if (rows[i] != PROFILE_NONE)
            facts->sources[rows[i]] = i;
    for (uint32_t i = 0; i < flow->node_count; i++)
        facts->predecessors[i] = PROFILE_NONE;
    for (uint32_t i = 0; i < flow->edges->len; i++) {
        const WeightedEdge *edge = &g_array_index(flow->edges, WeightedEdge, i);
        if (edge->count == flow->arrivals[edge->to])
            facts->predecessors[edge->to] = edge->from;
    }
    for (uint32_t i = 0; i < flow->profile->instructions->len; i++)
        if (facts->nest->innermost[i] != PROFILE_NONE ||
            is_vector_code(weighted_graph_instruction(flow, i)))
            g_hash_table_add(facts->with_loops,
                             GUINT_TO_POINTER(weighted_graph_instruction(flow, i)->function));
    return facts;
}

void loop_facts_free(LoopFacts *facts)
{

    g_hash_table_unref(facts->with_loops);
    g_free(facts->is_part);
    g_free(facts->sources);
    g_free(facts->predecessors);
    g_free(facts);
}

static uint32_t loop_of(const LoopFacts *facts, uint32_t source)
{
    const uint32_t row = facts->rows[source];
    return row == PROFILE_NONE ? PROFILE_NONE : facts->nest->innermost[row];
}

void loop_facts_compare_steps(LoopFacts *facts, uint32_t source, uint32_t other)
{
    const uint32_t inner = loop_of(facts, source), outer = loop_of(facts, other);
    if (inner == PROFILE_NONE || outer == PROFILE_NONE ||
        !loop_nest_contains(facts->nest, outer, facts->rows[source]))
        return;
    const ProfileInstruction *a = weighted_graph_instruction(facts->flow, facts->rows[source]);
    const ProfileInstruction *b = weighted_graph_instruction(facts->flow, facts->rows[other]);
    const bool is_copy = a->line == b->line && g_str_equal(a->text, b->text);
    for (uint32_t loop = inner; is_copy && loop != outer;
         loop = loop_nest_at(facts->nest, loop)->parent)
        facts->is_part[loop] = true;
}

uint64_t loop_facts_executions(const LoopFacts *facts, uint32_t source)
{
    if (facts->rows[source] == PROFILE_NONE)
        return 0;
    const ProfileInstruction *row = weighted_graph_instruction(facts->flow, facts->rows[source]);
    return row->cost.instructions - row->skipped;
}

uint32_t loop_facts_function(const LoopFacts *facts, uint32_t source)
{
    const uint32_t row = facts->rows[source];
    return row == PROFILE_NONE ? row : weighted_graph_instruction(facts->flow, row)->function;
}

bool loop_facts_is_vector(const LoopFacts *facts, uint32_t source)
{
    const uint32_t row = facts->rows[source];
    return row != PROFILE_NONE && is_vector_code(weighted_graph_instruction(facts->flow, row));
}

bool loop_facts_is_choice(const LoopFacts *facts, uint32_t source)
{
    const uint32_t row = facts->rows[source];
    uint32_t loop = loop_of(facts, source);
    while (loop != PROFILE_NONE && facts->is_part[loop])
        loop = loop_nest_at(facts->nest, loop)->parent;
    return loop != PROFILE_NONE &&
           loop_nest_staying(facts->nest, loop, row) >= facts->flow->arrivals[row];
}

bool loop_facts_is_decision(const LoopFacts *facts, uint32_t source)
{
    const uint32_t row = facts->rows[source];
    if (row == PROFILE_NONE)
        return false;
    if (!g_hash_table_contains(
            facts->with_loops,
            GUINT_TO_POINTER(weighted_graph_instruction(facts->flow, row)->function)))
        return true;
    return loop_facts_is_choice(facts, source) &&
           weighted_graph_end(facts->flow, row) - weighted_graph_begin(facts->flow, row) > 1;
}

uint32_t loop_facts_guard(const LoopFacts *facts, uint32_t source)
{
    uint32_t row = facts->rows[source];
    for (uint32_t i = 0; row != PROFILE_NONE && i < facts->flow->node_count; i++) {
        row = facts->predecessors[row];
        if (row != PROFILE_NONE &&
            weighted_graph_end(facts->flow, row) - weighted_graph_begin(facts->flow, row) > 1)
            return facts->sources[row];
    }
    return 0;
}

/* Gives each node of the loop the number of `steps` between the header and it, and returns false if
 * two ways disagree. PROFILE_NONE stands for the end of a turn. */
static bool ways_agree(const LoopFacts *facts, uint32_t loop, GHashTable *steps)
{
    const uint32_t header = loop_nest_at(facts->nest, loop)->header;
    g_autoptr(GHashTable) before = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_add(waiting, GUINT_TO_POINTER(header));
    while (waiting->len > 0) {
        gpointer key = g_ptr_array_steal_index_fast(waiting, waiting->len - 1), known;
        const uint32_t node = GPOINTER_TO_UINT(key);
        const uint32_t after =
            GPOINTER_TO_UINT(g_hash_table_lookup(before, key)) + g_hash_table_contains(steps, key);
        for (const WeightedEdge *edge = weighted_graph_begin(facts->flow, node);
             edge < weighted_graph_end(facts->flow, node); edge++) {
            if (!loop_nest_contains(facts->nest, loop, edge->to))
                continue;
            gpointer next = GUINT_TO_POINTER(edge->to == header ? PROFILE_NONE : edge->to);
            if (g_hash_table_lookup_extended(before, next, NULL, &known)) {
                if (GPOINTER_TO_UINT(known) != after)
                    return false;
                continue;
            }
            g_hash_table_insert(before, next, GUINT_TO_POINTER(after));
            if (edge->to != header)
                g_ptr_array_add(waiting, next);
        }
    }
    return true;
}

bool loop_facts_step_evenly(const LoopFacts *facts, const GArray *sources)
{
    g_autoptr(GHashTable) steps_in =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    for (uint32_t i = 0; i < sources->len; i++) {
        const uint32_t source = g_array_index(sources, uint32_t, i), row = facts->rows[source];
        gpointer loop = GUINT_TO_POINTER(loop_of(facts, source));
        if (GPOINTER_TO_UINT(loop) == PROFILE_NONE)
            continue;
        if (weighted_graph_instruction(facts->flow, row)->skipped > 0)
            return false;
        if (!g_hash_table_contains(steps_in, loop))
            g_hash_table_insert(steps_in, loop, g_hash_table_new(NULL, NULL));
        g_hash_table_add(g_hash_table_lookup(steps_in, loop), GUINT_TO_POINTER(row));
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, steps_in);
    for (void *loop, *steps; g_hash_table_iter_next(&iterator, &loop, &steps);)
        if (!ways_agree(facts, GPOINTER_TO_UINT(loop), steps))
            return false;
    return true;
}
