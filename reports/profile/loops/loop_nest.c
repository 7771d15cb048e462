#include "reports/profile/loops/loop_nest.h"

#include "reports/profile/schema/order.h"

/* Loops that nest deeper are left as part of the loop around them. The work grows with the depth,
 * and only a state machine made of gotos comes near it. */
enum { MAX_DEPTH = 64 };

typedef struct {
    uint32_t node;
    const WeightedEdge *next;
} Visit;

typedef struct {
    LoopNest *nest;
    const WeightedGraph *graph;
    bool *is_cut;     /* Each edge has a flag, which is set once it closes a loop that is known. */
    uint64_t *inside; /* Each node has its arrivals from within the loop at hand. */
    /* These are for Tarjan's algorithm. A node's `low` is 0 before its visit, and PROFILE_NONE once
     * its component is complete. */
    uint32_t *order, *low, visited;
    GArray *path, *open;
} Search;

static bool *cut_flag(const Search *search, const WeightedEdge *edge)
{
    return &search->is_cut[edge - weighted_graph_begin(search->graph, 0)];
}

static bool leads_within(const Search *search, const WeightedEdge *edge, uint32_t loop)
{
    return search->nest->innermost[edge->to] == loop && !*cut_flag(search, edge);
}

static int compare_nodes(const void *left, const void *right)
{
    return ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static int compare_components(const void *left, const void *right)
{
    return compare_nodes((*(GArray *const *)left)->data, (*(GArray *const *)right)->data);
}

static void begin_visit(Search *search, uint32_t node)
{
    search->order[node] = search->low[node] = ++search->visited;
    g_array_append_val(search->open, node);
    g_array_append_vals(search->path, &(Visit){node, weighted_graph_begin(search->graph, node)}, 1);
}

static bool leads_to_itself(const Search *search, uint32_t node)
{
    for (const WeightedEdge *edge = weighted_graph_begin(search->graph, node);
         edge < weighted_graph_end(search->graph, node); edge++)
        if (edge->to == node && !*cut_flag(search, edge))
            return true;
    return false;
}

static void complete_component(Search *search, uint32_t root, GPtrArray *cycles)
{
    const uint32_t *open = (const uint32_t *)(void *)search->open->data;
    uint32_t start = search->open->len;
    do
        search->low[open[--start]] = PROFILE_NONE;
    while (open[start] != root);
    const uint32_t size = search->open->len - start;
    if (size > 1 || leads_to_itself(search, root)) {
        GArray *nodes = g_array_sized_new(false, false, sizeof(uint32_t), size);
        g_array_sort(g_array_append_vals(nodes, &open[start], size), compare_nodes);
        g_ptr_array_add(cycles, nodes);
    }
    g_array_set_size(search->open, start);
}

static void search_from(Search *search, uint32_t start, uint32_t loop, GPtrArray *cycles)
{
    begin_visit(search, start);
    while (search->path->len > 0) {
        Visit *visit = &g_array_index(search->path, Visit, search->path->len - 1);
        const uint32_t node = visit->node;
        if (visit->next == weighted_graph_end(search->graph, node)) {
            g_array_set_size(search->path, search->path->len - 1);
            if (search->low[node] == search->order[node])
                complete_component(search, node, cycles);
        } else if (!leads_within(search, visit->next, loop)) {
            visit->next++;
        } else if (search->low[visit->next->to] == 0) {
            begin_visit(search, visit->next->to);
        } else {
            search->low[node] = MIN(search->low[node], search->low[visit->next->to]);
            visit->next++;
        }
    }
}

/* Returns the components with a cycle among the nodes of `loop`, as arrays of nodes. NULL and
 * PROFILE_NONE stand for the whole graph. */
static GPtrArray *find_cycles(Search *search, const GArray *nodes, uint32_t loop)
{
    GPtrArray *cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    const uint32_t count = nodes ? nodes->len : search->graph->node_count;
    search->visited = 0;
    for (uint32_t i = 0; nodes && i < count; i++)
        search->low[g_array_index(nodes, uint32_t, i)] = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t node = nodes ? g_array_index(nodes, uint32_t, i) : i;
        if (search->low[node] == 0)
            search_from(search, node, loop, cycles);
    }
    g_ptr_array_sort(cycles, compare_components);
    return cycles;
}

/* Counts the entries, and takes the node at which most of them arrive as the header. */
static void find_header(Search *search, uint32_t index)
{
    NestedLoop *loop = loop_nest_at(search->nest, index);
    const uint32_t *nodes = (const uint32_t *)(void *)loop->nodes->data;
    for (uint32_t i = 0; i < loop->nodes->len; i++)
        search->inside[nodes[i]] = 0;
    for (uint32_t i = 0; i < loop->nodes->len; i++)
        for (const WeightedEdge *edge = weighted_graph_begin(search->graph, nodes[i]);
             edge < weighted_graph_end(search->graph, nodes[i]); edge++)
            if (leads_within(search, edge, index))
                search->inside[edge->to] += edge->count;
    uint64_t most = 0;
    loop->header = nodes[0];
    for (uint32_t i = 0; i < loop->nodes->len; i++) {
        const uint64_t all = search->graph->arrivals[nodes[i]];
        const uint64_t entries = all - MIN(all, search->inside[nodes[i]]);
        loop->entries += entries;
        if (entries > most) {
            most = entries;
            loop->header = nodes[i];
        }
    }
}

/* A span has the nodes from `first` to `last`. */
typedef struct {
    uint32_t first, last;
} Span;
#define NO_SPAN ((Span){1, 0})

/* Tells whether a span lies in the loop, and is left only by falling off its end or jumping there.
 */
static bool has_one_way_out(const Search *search, uint32_t index, Span span)
{
    for (uint32_t node = span.first; node <= span.last; node++) {
        if (search->nest->innermost[node] != index)
            return false;
        for (const WeightedEdge *edge = weighted_graph_begin(search->graph, node);
             edge < weighted_graph_end(search->graph, node); edge++)
            if (edge->to < span.first || edge->to > span.last + 1)
                return false;
    }
    return true;
}

/* Finds an inner loop that has the same header as the loop around it. It is told from a `continue`
 * by its shape: it ends with a conditional branch back, and what follows that is its only way out.
 */
static Span find_inner_loop(const Search *search, uint32_t index)
{
    const uint32_t header = loop_nest_at(search->nest, index)->header;
    Span found = NO_SPAN;
    for (uint32_t node = header;
         node < search->graph->node_count && search->nest->innermost[node] == index; node++) {
        uint32_t target = PROFILE_NONE;
        bool goes_on = false;
        for (const WeightedEdge *edge = weighted_graph_begin(search->graph, node);
             edge < weighted_graph_end(search->graph, node); edge++)
            if (leads_within(search, edge, index)) {
                target = edge->to <= header ? edge->to : target;
                goes_on |= edge->to == node + 1;
            }
        if (goes_on && target != PROFILE_NONE &&
            has_one_way_out(search, index, (Span){target, node}))
            found = (Span){target, node};
    }
    return found;
}

/* Cuts the edges to the header, except those from `inner`. Returns false if there were none. */
static bool cut_back_edges(Search *search, uint32_t index, Span inner)
{
    NestedLoop *loop = loop_nest_at(search->nest, index);
    bool has_cut = false;
    loop->turns = loop->entries;
    for (uint32_t i = 0; i < loop->nodes->len; i++) {
        const uint32_t node = g_array_index(loop->nodes, uint32_t, i);
        if (node >= inner.first && node <= inner.last)
            continue;
        for (const WeightedEdge *edge = weighted_graph_begin(search->graph, node);
             edge < weighted_graph_end(search->graph, node); edge++)
            if (edge->to == loop->header && !*cut_flag(search, edge)) {
                has_cut = *cut_flag(search, edge) = true;
                loop->turns += edge->count;
            }
    }
    return has_cut;
}

static void add_loops(Search *search, const GArray *among, uint32_t parent, uint32_t depth)
{
    LoopNest *nest = search->nest;
    g_autoptr(GPtrArray) cycles = find_cycles(search, among, parent);
    for (uint32_t i = 0; i < cycles->len; i++) {
        GArray *nodes = g_array_ref(cycles->pdata[i]);
        const uint32_t index = nest->loops->len;
        g_array_append_vals(nest->loops, &(NestedLoop){.parent = parent, .nodes = nodes}, 1);
        for (uint32_t k = 0; k < nodes->len; k++)
            nest->innermost[g_array_index(nodes, uint32_t, k)] = index;
        find_header(search, index);
        if (!cut_back_edges(search, index, find_inner_loop(search, index)))
            cut_back_edges(search, index, NO_SPAN);
        if (depth < MAX_DEPTH)
            add_loops(search, nodes, index, depth + 1);
        loop_nest_at(nest, index)->end = nest->loops->len;
    }
}

static void clear_loop(void *loop)
{
    g_array_unref(((NestedLoop *)loop)->nodes);
}

static Search begin_search(const WeightedGraph *graph)
{
    const uint32_t count = graph->node_count;
    LoopNest *nest = g_new(LoopNest, 1);
    *nest =
        (LoopNest){graph, g_array_new(false, false, sizeof(NestedLoop)), g_new(uint32_t, count)};
    g_array_set_clear_func(nest->loops, clear_loop);
    for (uint32_t i = 0; i < count; i++)
        nest->innermost[i] = PROFILE_NONE;
    return (Search){nest,
                    graph,
                    .is_cut = g_new0(bool, graph->edges->len),
                    .inside = g_new(uint64_t, count),
                    .order = g_new(uint32_t, count),
                    .low = g_new0(uint32_t, count),
                    .path = g_array_new(false, false, sizeof(Visit)),
                    .open = g_array_new(false, false, sizeof(uint32_t))};
}

static LoopNest *end_search(Search *search)
{
    g_free(search->is_cut);
    g_free(search->inside);
    g_free(search->order);
    g_free(search->low);
    g_array_unref(search->path);
    g_array_unref(search->open);
    return search->nest;
}

LoopNest *loop_nest_new(const WeightedGraph *graph)
{
    Search search = begin_search(graph);
    add_loops(&search, NULL, PROFILE_NONE, 1);
    return end_search(&search);
}

GPtrArray *loop_nest_find_components(const WeightedGraph *graph)
{
    Search search = begin_search(graph);
    GPtrArray *cycles = find_cycles(&search, NULL, PROFILE_NONE);
    loop_nest_free(end_search(&search));
    return cycles;
}

void loop_nest_free(LoopNest *nest)
{
    g_array_unref(nest->loops);
    g_free(nest->innermost);
    g_free(nest);
}

uint64_t loop_nest_staying(const LoopNest *nest, uint32_t loop, uint32_t node)
{
    uint64_t staying = 0;
    for (const WeightedEdge *edge = weighted_graph_begin(nest->graph, node);
         edge < weighted_graph_end(nest->graph, node); edge++)
        staying += loop_nest_contains(nest, loop, edge->to) ? edge->count : 0;
    return staying;
}
