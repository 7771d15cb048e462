#include "driver/program/inlining/flow_graph.h"

#include "driver/symbols/elf/contents.h"
#include "driver/util/compare.h"

void flow_graph_decode_at(const FlowGraph *graph, uint64_t address, DecodeMode mode,
                          Instruction *instruction)
{
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(graph->binary, address, &size);
    decoder_decode_in(graph->decoder, mode, bytes, size, address, instruction);
}

void flow_graph_decode(const FlowGraph *graph, uint32_t node, Instruction *instruction)
{
    flow_graph_decode_at(graph, graph->nodes[node].address, graph->nodes[node].mode, instruction);
}

void *flow_graph_array(const FlowGraph *graph, size_t element_size)
{
    return g_malloc0_n(graph->count, element_size);
}

uint32_t flow_graph_find(const FlowGraph *graph, uint64_t address)
{
    const size_t count = addresses_up_to(graph->array, address);
    return count && graph->nodes[count - 1].address == address ? (uint32_t)count - 1 : NODE_NONE;
}

static int compare_edges(const void *a, const void *b)
{
    const FlowEdge *left = a, *right = b;
    return left->from != right->from ? COMPARE(left->from, right->from)
                                     : COMPARE(left->to, right->to);
}

static Adjacency make_adjacency(GArray *edges, uint32_t node_count)
{
    g_array_sort(edges, compare_edges);
    const Adjacency adjacency = {g_new0(uint32_t, node_count + 1), g_new(uint32_t, edges->len + 1)};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < edges->len; i++) {
        const FlowEdge *edge = &g_array_index(edges, FlowEdge, i);
        if (i > 0 && compare_edges(edge - 1, edge) == 0)
            continue;
        adjacency.starts[edge->from + 1]++;
        adjacency.nodes[kept++] = edge->to;
    }
    for (uint32_t i = 0; i < node_count; i++)
        adjacency.starts[i + 1] += adjacency.starts[i];
    return adjacency;
}

/* The search uses no recursion, since a function can be long. */
typedef struct {
    const Adjacency *adjacency;
    bool *is_seen;
    uint32_t *path, *next;
    uint32_t *postorder, finished;
} DepthFirstSearch;

static DepthFirstSearch search_new(const FlowGraph *graph, const Adjacency *adjacency,
                                   const bool *is_removed)
{
    return (DepthFirstSearch){
        adjacency, is_removed ? g_memdup2(is_removed, graph->count) : g_new0(bool, graph->count),
        g_new(uint32_t, graph->count),
        g_memdup2(adjacency->starts, graph->count * sizeof(uint32_t)),
        g_new(uint32_t, graph->count)};
}

static void search_clear(DepthFirstSearch *search)
{
    g_free(search->is_seen);
    g_free(search->path);
    g_free(search->next);
    g_free(search->postorder);
}

static void search_from(DepthFirstSearch *search, uint32_t root)
{
    if (search->is_seen[root])
        return;
    search->is_seen[root] = true;
    search->path[0] = root;
    for (uint32_t depth = 1; depth > 0;) {
        const uint32_t node = search->path[depth - 1];
        if (search->next[node] == search->adjacency->starts[node + 1]) {
            search->postorder[search->finished++] = search->path[--depth];
            continue;
        }
        const uint32_t neighbour = search->adjacency->nodes[search->next[node]++];
        if (!search->is_seen[neighbour])
            search->path[depth++] = neighbour;
        search->is_seen[neighbour] = true;
    }
}

/* No edge leads to a landing pad, so every node that is left over is a root too. */
static void rank_nodes(FlowGraph *graph, uint32_t entry)
{
    DepthFirstSearch search = search_new(graph, &graph->successors, NULL);
    search_from(&search, entry);
    for (uint32_t i = 0; i < graph->count; i++)
        search_from(&search, i);
    for (uint32_t i = 0; i < search.finished; i++)
        graph->nodes[search.postorder[i]].rank = graph->count - 1 - i;
    search_clear(&search);
}

void flow_graph_set_edges(FlowGraph *graph, GArray *edges, uint32_t entry)
{
    graph->successors = make_adjacency(edges, graph->count);
    for (uint32_t i = 0; i < edges->len; i++) {
        FlowEdge *edge = &g_array_index(edges, FlowEdge, i);
        *edge = (FlowEdge){edge->to, edge->from};
    }
    graph->predecessors = make_adjacency(edges, graph->count);
    rank_nodes(graph, entry);
}

/* This is Kosaraju's algorithm. */
uint32_t *flow_graph_components(const FlowGraph *graph, const bool *is_removed)
{
    uint32_t *least_ranks = g_new(uint32_t, graph->count);
    DepthFirstSearch forward = search_new(graph, &graph->successors, is_removed);
    DepthFirstSearch backward = search_new(graph, &graph->predecessors, is_removed);
    for (uint32_t i = 0; i < graph->count; i++) {
        least_ranks[i] = graph->nodes[i].rank;
        search_from(&forward, i);
    }
    for (uint32_t i = forward.finished; i-- > 0;) {
        const uint32_t first = backward.finished;
        search_from(&backward, forward.postorder[i]);
        uint32_t least = UINT32_MAX;
        for (uint32_t m = first; m < backward.finished; m++)
            least = MIN(least, graph->nodes[backward.postorder[m]].rank);
        for (uint32_t m = first; m < backward.finished; m++)
            least_ranks[backward.postorder[m]] = least;
    }
    search_clear(&forward);
    search_clear(&backward);
    return least_ranks;
}

void flow_graph_free(FlowGraph *graph)
{
    g_array_unref(graph->array);
    g_free(graph->successors.starts);
    g_free(graph->successors.nodes);
    g_free(graph->predecessors.starts);
    g_free(graph->predecessors.nodes);
    g_free(graph);
}
