#include "driver/program/inlining/loop_ownership.h"

#include "driver/symbols/inlined/caller_lines.h"

/* A vector load may be the host's, folded into an operation of the copy's or scheduled among them.
 * The scalar form of the same loop then has no such work. */
static bool only_loads_vector(const FlowNode *node)
{
    return node->data_size > sizeof(uint64_t) && !node->stores && !node->is_arithmetic;
}

/* Rates how surely a node shows that its copy is running. A jump within the host shows nothing,
 * since it may be all that is left of a copy whose code was merged with another's. */
static uint32_t confidence(const FlowNode *node)
{
    if (!node->is_work && (node->flow == FLOW_JUMP || node->class == CLASS_NOP))
        return 0;
    return node->has_position ? 2 + (node->is_work && !only_loads_vector(node)) : 1;
}

static void find_representatives(CopyLoops *loops)
{
    const FlowGraph *graph = loops->graph;
    uint32_t highest = 1;
    for (uint32_t i = 0; i < graph->count; i++) {
        loops->nodes[i] = (LoopFacts){.loop = NODE_NONE};
        loops->nodes[i].is_inside = copy_is_within(graph->nodes[i].copy, loops->copy);
        if (loops->nodes[i].is_inside)
            highest = MAX(highest, confidence(&graph->nodes[i]));
    }
    for (uint32_t i = 0; i < graph->count; i++)
        loops->nodes[i].is_representative =
            loops->nodes[i].is_inside && confidence(&graph->nodes[i]) == highest;
}

/* A statement at a label is left out, since it may lie before the label. */
static void find_caller_statements(CopyLoops *loops, const GArray *statements)
{
    const FlowGraph *graph = loops->graph;
    const LineRange lines = inlined_caller_lines(graph->binary, loops->copy->inlined);
    for (uint32_t i = 0; i < statements->len; i++) {
        const LineRow *row = &g_array_index(statements, LineRow, i);
        if (row->line < lines.first || row->line > lines.last ||
            g_strcmp0(row->file, lines.file) != 0)
            continue;
        const uint32_t node = flow_graph_find(graph, row->address);
        if (node != NODE_NONE && adjacency_count(&graph->predecessors, node) == 1)
            loops->nodes[node].begins_caller_statement = true;
    }
}

/* LLVM does not repeat a row for a basic block that has the position of the one before it. */
static bool belongs_to_host(const CopyLoops *loops, uint32_t index)
{
    const FlowGraph *graph = loops->graph;
    const FlowNode *node = &graph->nodes[index];
    if (loops->nodes[index].is_inside || node->has_position)
        return !loops->nodes[index].is_inside;
    const uint32_t start = graph->is_from_llvm && node->row && node->row->line != 0
                               ? flow_graph_find(graph, node->row->address)
                               : NODE_NONE;
    return start != NODE_NONE && !loops->nodes[start].is_inside;
}

/* GCC gives the host's positions to branches that it makes up inside the copy, such as tests for
 * overlapping arrays. So a branch counts as a decision of the host only if it leaves a loop.
 * Returns whether any more such branches were found. */
static bool add_exits(const CopyLoops *loops, const uint32_t *ranks, bool *is_decision)
{
    const FlowGraph *graph = loops->graph;
    bool has_added = false;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (is_decision[i] || !belongs_to_host(loops, i) || !graph->nodes[i].branches)
            continue;
        uint32_t stays = 0;
        FOR_EACH_NEIGHBOUR(next, graph->successors, i)
        {
            stays += ranks[next] == ranks[i];
        }
        is_decision[i] = stays > 0 && stays < adjacency_count(&graph->successors, i);
        has_added |= is_decision[i];
    }
    return has_added;
}

static void find_own_loops(CopyLoops *loops)
{
    const FlowGraph *graph = loops->graph;
    g_autofree bool *is_decision = flow_graph_array(graph, sizeof(bool));
    for (uint32_t i = 0; i < graph->count; i++) {
        const FlowNode *node = &graph->nodes[i];
        is_decision[i] = loops->nodes[i].begins_caller_statement ||
                         (belongs_to_host(loops, i) &&
                          ((node->branches && graph->is_from_llvm) || node->flow == FLOW_CALL ||
                           flow_node_jumps_indirectly(node)));
    }
    g_autofree uint32_t *ranks = NULL;
    do {
        g_free(ranks);
        ranks = flow_graph_components(graph, is_decision);
    } while (add_exits(loops, ranks, is_decision));
    for (uint32_t i = 0; i < graph->count; i++) {
        loops->nodes[i].rank = ranks[i];
        FOR_EACH_NEIGHBOUR(next, graph->successors, i)
        {
            loops->nodes[i].is_in_own_loop |= ranks[next] == ranks[i];
        }
    }
}

/* Sets `body` to the nodes of the loop that `header` begins. The body is empty if it begins none,
 * or only one of the copy's own. `visited_by` says for which header each node was last added. */
static void find_body(const CopyLoops *loops, uint32_t header, GArray *body, uint32_t *visited_by)
{
    const Adjacency *predecessors = &loops->graph->predecessors;
    const uint32_t top = loops->nodes[header].rank;
    g_array_set_size(body, 0);
    FOR_EACH_NEIGHBOUR(latch, *predecessors, header)
    {
        if (loops->nodes[latch].rank > top) {
            visited_by[latch] = header + 1;
            g_array_append_val(body, latch);
        }
    }
    for (uint32_t i = 0; i < body->len; i++) {
        const uint32_t node = g_array_index(body, uint32_t, i);
        FOR_EACH_NEIGHBOUR(before, *predecessors, node)
        {
            const uint32_t rank = loops->nodes[before].rank;
            if (visited_by[before] == header + 1 || rank < top ||
                (loops->nodes[node].rank == top && rank != top))
                continue;
            visited_by[before] = header + 1;
            g_array_append_val(body, before);
        }
    }
}

static void find_host_loops(CopyLoops *loops)
{
    const uint32_t count = loops->graph->count;
    g_autofree uint32_t *visited_by = flow_graph_array(loops->graph, sizeof(uint32_t));
    g_autoptr(GArray) body = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t header = 0; header < count; header++) {
        LoopFacts *top = &loops->nodes[header];
        find_body(loops, header, body, visited_by);
        for (uint32_t i = 0; i < body->len; i++)
            top->is_header |= loops->nodes[g_array_index(body, uint32_t, i)].is_representative;
        for (uint32_t i = 0; top->is_header && i < body->len; i++) {
            LoopFacts *node = &loops->nodes[g_array_index(body, uint32_t, i)];
            node->depth++;
            if (node->loop == NODE_NONE || loops->nodes[node->loop].rank < top->rank)
                node->loop = header;
            if (node->is_representative)
                loops->deepest = MAX(loops->deepest, node->depth);
        }
    }
}

CopyLoops *copy_loops_find(const FlowGraph *graph, const InlinedHost *host, const MarkedCopy *copy)
{
    CopyLoops *loops = g_malloc(sizeof *loops + graph->count * sizeof(LoopFacts));
    *loops = (CopyLoops){graph, copy};
    find_representatives(loops);
    if (host->marks_statements)
        find_caller_statements(loops, host->statements);
    find_own_loops(loops);
    find_host_loops(loops);
    return loops;
}
