#include "driver/analysis/dataflow/source_cycles.h"

#include "driver/decode/instruction.h"

static void link_nodes(const SourceGraph *graph, Node *nodes, Edge *edges)
{
    Edge *edge = edges;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, graph->edges);
    for (uint32_t from, to, operand; graph_next_edge(&iterator, &from, &to, &operand); edge++) {
        *edge = (Edge){&nodes[from], &nodes[to], operand, nodes[to].in, nodes[from].out};
        nodes[to].in = nodes[from].out = edge;
    }
}

static Node *make_nodes(const SourceGraph *graph)
{
    Node *nodes = g_new0(Node, graph->uses->len);
    for (uint32_t i = 0; i < graph->uses->len; i++) {
        const SourceKinds *kinds = &g_array_index(graph->kinds, SourceKinds, i);
        nodes[i].uses = g_array_index(graph->uses, uint8_t, i);
        nodes[i].kinds = kinds->operations;
        nodes[i].is_float = kinds->is_float;
        nodes[i].has_one_input = kinds->has_one_input;
    }
    return nodes;
}

/* Returns the nodes in depth-first postorder: each comes after all that it leads to, cycles
 * aside. */
static GPtrArray *order_nodes(Node *nodes, uint32_t count)
{
    typedef struct {
        Node *node;
        const Edge *next;
    } Visit;
    GPtrArray *order = g_ptr_array_new();
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Visit));
    for (Node *root = nodes; root < nodes + count; root++) {
        for (Node *node = root; node;) {
            if (!node->is_visited)
                g_array_append_vals(stack, &(Visit){node, node->out}, 1);
            node->is_visited = true;
            for (node = NULL; !node && stack->len > 0;) {
                Visit *top = &g_array_index(stack, Visit, stack->len - 1);
                if (top->next) {
                    node = top->next->to;
                    top->next = top->next->next_out;
                } else {
                    g_ptr_array_add(order, top->node);
                    g_array_set_size(stack, stack->len - 1);
                }
            }
        }
    }
    return order;
}

uint32_t operands_with(const Node *node, bool is_own)
{
    uint32_t operands = 0;
    for (const Edge *edge = node->in; edge; edge = edge->next_in)
        if (is_own ? edge->from->cycle == node->cycle : edge->from->varies)
            operands |= 1U << edge->operand;
    return operands;
}

/* Classifies one strongly connected component. All nodes that lead to it must be classified
 * already. */
static void describe_cycle(const GPtrArray *members)
{
    uint32_t kinds = 0;
    bool is_cyclic = false, starts_varying = false, steps_varying = false, walks = false;
    bool starts_changing = false;
    uint32_t steps = 0, mutual_steps = 0;
    for (uint32_t i = 0; i < members->len; i++) {
        const Node *node = members->pdata[i];
        const uint32_t own = operands_with(node, true);
        const uint32_t varying = operands_with(node, false);
        kinds |= node->kinds;
        is_cyclic |= own != 0;
        steps += node->kinds != 0;
        mutual_steps += node->kinds == KIND(SUB) && __builtin_popcount(own) > 1;
        walks |= node->uses & USE_VARYING;
        starts_varying |= varying != 0;
        /* To add a comparison's outcome is how code without branches counts. */
        uint32_t outcomes = 0;
        for (const Edge *edge = node->in; edge; edge = edge->next_in) {
            starts_changing |= edge->from->changes;
            outcomes |= (uint32_t)(edge->from->kinds == KIND(COMPARE)) << edge->operand;
        }
        steps_varying |= varying & ~own & ~outcomes || node->is_float ||
                         node->uses & (USE_VARYING | USE_AS_STATE);
    }
    /* Values that are only ever subtracted from each other, as by Euclid, count nothing. */
    const bool steps_by_itself = steps > 1 && mutual_steps == steps;
    const bool is_counter = is_cyclic && kinds && !(kinds & ~(KIND(ADD) | KIND(SUB))) &&
                            !steps_varying && !steps_by_itself;
    /* A condition that is set in a register's low byte, and then masked as a word, seems to feed on
     * the bytes that it left there before. */
    const bool is_stale = kinds == KIND(LOGIC) && !starts_varying && !steps_varying;
    for (uint32_t i = 0; i < members->len; i++) {
        Node *node = members->pdata[i];
        node->is_cyclic = is_cyclic && !is_stale;
        node->is_counter = is_counter;
        node->is_recurrent = is_cyclic && !walks;
        /* A cycle that multiplies makes its own data, as a random number generator does. */
        node->varies =
            !is_counter && (starts_varying || steps_varying || (is_cyclic && kinds & KIND(MUL)));
        node->changes = is_cyclic || starts_changing || node->varies;
    }
}

/* Finds the strongly connected components by Kosaraju's algorithm, which meets them in topological
 * order. */
static void find_cycles(const GPtrArray *order)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (uint32_t i = order->len; i-- > 0;) {
        Node *head = order->pdata[i];
        if (head->cycle)
            continue;
        head->cycle = head;
        g_ptr_array_set_size(members, 0);
        g_ptr_array_add(members, head);
        for (uint32_t k = 0; k < members->len; k++) {
            const Node *node = members->pdata[k];
            for (const Edge *edge = node->in; edge; edge = edge->next_in) {
                if (!edge->from->cycle) {
                    edge->from->cycle = head;
                    g_ptr_array_add(members, edge->from);
                }
            }
        }
        describe_cycle(members);
    }
}

SourceCycles source_cycles_find(const SourceGraph *graph)
{
    SourceCycles cycles = {make_nodes(graph), g_new(Edge, g_hash_table_size(graph->edges))};
    link_nodes(graph, cycles.nodes, cycles.edges);
    cycles.order = order_nodes(cycles.nodes, graph->uses->len);
    find_cycles(cycles.order);
    return cycles;
}

void source_cycles_clear(SourceCycles *cycles)
{
    g_free(cycles->nodes);
    g_free(cycles->edges);
    g_ptr_array_unref(cycles->order);
}

void spread_back(const GPtrArray *order, size_t flag, bool (*stops)(const Node *))
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (uint32_t i = 0; i < order->len; i++)
        if (G_STRUCT_MEMBER(bool, order->pdata[i], flag))
            g_ptr_array_add(waiting, order->pdata[i]);
    while (waiting->len > 0) {
        const Node *node = g_ptr_array_steal_index_fast(waiting, waiting->len - 1);
        for (const Edge *edge = node->in; edge; edge = edge->next_in) {
            if (!G_STRUCT_MEMBER(bool, edge->from, flag) && !(stops && stops(edge->from))) {
                G_STRUCT_MEMBER(bool, edge->from, flag) = true;
                g_ptr_array_add(waiting, edge->from);
            }
        }
    }
}
