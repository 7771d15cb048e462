/* A copy's DWARF ranges are right for the instructions that have a position in the source.
 * Compilers put the others into whichever range lies next to them in memory, or into none. Such an
 * instruction is assigned by the code that runs before and after it, and by the code that uses its
 * result. */
#include "driver/program/inlining/copy_owners.h"

#include <string.h>

/* The searches for a result's users, and for an input's source, end after so many instructions. */
enum { USE_SEARCH_LIMIT = 1024, SOURCE_SEARCH_LIMIT = 16 };

/* The innermost copy that holds all of some set of instructions. A NULL copy stands for the
 * host. */
typedef struct {
    bool has_any;
    const MarkedCopy *copy;
} CommonAncestor;

static uint64_t first_address(const MarkedCopy *copy)
{
    return g_array_index(copy->inlined->spans, Span, 0).low;
}

/* Ranges of unrelated copies should not overlap. If they do, the tie is broken alike in every
 * run. */
static bool outranks(const MarkedCopy *copy, const MarkedCopy *other)
{
    if (!other || copy->depth != other->depth)
        return !other || copy->depth > other->depth;
    return first_address(copy) > first_address(other);
}

static void claim_ranges(FlowGraph *graph, const MarkedCopy *copy)
{
    for (uint32_t s = 0; s < copy->inlined->spans->len; s++) {
        const Span *span = &g_array_index(copy->inlined->spans, Span, s);
        for (size_t i = addresses_up_to(graph->array, span->high - 1);
             i-- > 0 && graph->nodes[i].address >= span->low;)
            if (outranks(copy, graph->nodes[i].copy))
                graph->nodes[i].copy = copy;
    }
}

static const MarkedCopy *common_copy(const MarkedCopy *a, const MarkedCopy *b)
{
    while (!copy_is_within(b, a))
        a = a->outer;
    return a;
}

/* Returns whether the ancestor changed. */
static bool widen(CommonAncestor *ancestor, const MarkedCopy *copy)
{
    const CommonAncestor before = *ancestor;
    *ancestor = (CommonAncestor){true, before.has_any ? common_copy(before.copy, copy) : copy};
    return !before.has_any || before.copy != ancestor->copy;
}

/* For each node without a position, finds the common ancestor of the nearest nodes with one from
 * which `onwards` leads to it. A node with no `backwards` neighbour, such as the host's first,
 * counts as having a position. */
static CommonAncestor *propagate(const FlowGraph *graph, const Adjacency *onwards,
                                 const Adjacency *backwards)
{
    CommonAncestor *ancestors = flow_graph_array(graph, sizeof(CommonAncestor));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++) {
        if (graph->nodes[i].has_position || adjacency_count(backwards, i) == 0) {
            ancestors[i] = (CommonAncestor){true, graph->nodes[i].copy};
            g_array_append_val(work, i);
        }
    }
    while (work->len > 0) {
        const uint32_t node = g_array_index(work, uint32_t, work->len - 1);
        g_array_set_size(work, work->len - 1);
        FOR_EACH_NEIGHBOUR(next, *onwards, node)
        {
            if (!graph->nodes[next].has_position && widen(&ancestors[next], ancestors[node].copy))
                g_array_append_val(work, next);
        }
    }
    return ancestors;
}

static bool starts_range(const FlowNode *node)
{
    const GArray *spans = node->copy->inlined->spans;
    for (uint32_t i = 0; i < spans->len; i++)
        if (g_array_index(spans, Span, i).low == node->address)
            return true;
    return false;
}

static void support(const FlowGraph *graph, const Adjacency *adjacency, uint32_t node,
                    bool *is_supported, GArray *work)
{
    FOR_EACH_NEIGHBOUR(next, *adjacency, node)
    {
        if (!is_supported[next] &&
            copy_is_within(graph->nodes[node].copy, graph->nodes[next].copy)) {
            is_supported[next] = true;
            g_array_append_val(work, next);
        }
    }
}

/* Tells for each node whether its DWARF range is believed. That is so if the node has a position,
 * if a range begins with it, or if control flows between it and such a node of the same copy. */
static bool *find_supported(const FlowGraph *graph)
{
    bool *is_supported = flow_graph_array(graph, sizeof(bool));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++) {
        const FlowNode *node = &graph->nodes[i];
        is_supported[i] = !node->copy || node->has_position || starts_range(node);
        if (is_supported[i] && node->copy)
            g_array_append_val(work, i);
    }
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t node = g_array_index(work, uint32_t, i);
        support(graph, &graph->successors, node, is_supported, work);
        support(graph, &graph->predecessors, node, is_supported, work);
    }
    return is_supported;
}

typedef struct {
    const FlowGraph *graph;
    Dependences **dependences; /* Each node's element is NULL until it is needed. */
    uint32_t *visited_by;      /* Each node has the number of the last search that reached it. */
    uint32_t search;
} UseFinder;

static const Dependences *dependences_of(const UseFinder *finder, uint32_t node)
{
    if (!finder->dependences[node]) {
        Instruction instruction;
        flow_graph_decode(finder->graph, node, &instruction);
        const Dependences found = decoder_dependences(finder->graph->decoder, &instruction);
        finder->dependences[node] = g_memdup2(&found, sizeof found);
    }
    return finder->dependences[node];
}

/* Widens `users` to include the instructions that read what `writer` leaves in a cell. */
static void add_users(UseFinder *finder, uint32_t writer, uint8_t cell, CommonAncestor *users)
{
    const FlowGraph *graph = finder->graph;
    uint32_t work[USE_SEARCH_LIMIT] = {writer}, count = 1;
    finder->search++;
    for (uint32_t i = 0; i < count && (!users->has_any || users->copy); i++) {
        FOR_EACH_NEIGHBOUR(next, graph->successors, work[i])
        {
            if (finder->visited_by[next] == finder->search)
                continue;
            finder->visited_by[next] = finder->search;
            const Dependences *user = dependences_of(finder, next);
            if (next != writer && (memchr(user->inputs, cell, user->input_count) ||
                                   memchr(user->addresses, cell, user->address_count)))
                widen(users, graph->nodes[next].copy);
            if (count == USE_SEARCH_LIMIT)
                widen(users, NULL);
            else if (!memchr(user->outputs, cell, user->output_count))
                work[count++] = next;
        }
    }
}

static void follow_results(FlowGraph *graph, UseFinder *finder, const CommonAncestor *after)
{
    for (uint32_t i = graph->count; i-- > 0;) {
        FlowNode *node = &graph->nodes[i];
        if (node->has_position || node->flow != FLOW_NEXT || node->stores || !after[i].copy ||
            node->copy == after[i].copy)
            continue;
        const Dependences *writer = dependences_of(finder, i);
        CommonAncestor users = {0};
        for (uint32_t c = 0; c < writer->output_count; c++)
            add_users(finder, i, writer->outputs[c], &users);
        const MarkedCopy *copy = common_copy(users.copy, after[i].copy);
        if (copy_is_within(copy, node->copy))
            node->copy = copy;
    }
}

/* Returns the node that last wrote one of the reader's inputs, if only one path leads from there.
 * Otherwise returns NODE_NONE. */
static uint32_t find_source(const UseFinder *finder, uint32_t reader)
{
    const Adjacency *predecessors = &finder->graph->predecessors;
    const Dependences *needs = dependences_of(finder, reader);
    uint32_t node = reader;
    for (uint32_t i = 0; i < SOURCE_SEARCH_LIMIT && adjacency_count(predecessors, node) == 1; i++) {
        node = predecessors->nodes[predecessors->starts[node]];
        const Dependences *writer = dependences_of(finder, node);
        for (uint32_t c = 0; c < writer->output_count; c++)
            if (memchr(needs->inputs, writer->outputs[c], needs->input_count))
                return node;
    }
    return NODE_NONE;
}

/* Where LLVM merges two positions, it keeps a line that they have in common, without a column. */
static bool lacks_position(const FlowNode *node, const FlowNode *neighbour)
{
    return node->row->line == 0 ||
           (node->row->column == 0 && neighbour->row && neighbour->row->column != 0);
}

/* Arithmetic on a copy's result that has no position may be the copy's last instruction or the
 * host's first. */
static void find_possible_owners(FlowGraph *graph, const UseFinder *finder)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        FlowNode *node = &graph->nodes[i];
        const uint32_t source =
            node->is_arithmetic && node->row && (node->row->line == 0 || node->row->column == 0)
                ? find_source(finder, i)
                : NODE_NONE;
        if (source != NODE_NONE && lacks_position(node, &graph->nodes[source]) &&
            !copy_is_within(node->copy, graph->nodes[source].copy))
            node->possible_owner = graph->nodes[source].copy;
    }
}

void copy_owners_assign(FlowGraph *graph, const GPtrArray *copies)
{
    for (uint32_t i = 0; i < copies->len; i++)
        claim_ranges(graph, copies->pdata[i]);
    g_autofree bool *is_supported = find_supported(graph);
    g_autofree CommonAncestor *before = propagate(graph, &graph->successors, &graph->predecessors);
    g_autofree CommonAncestor *after = propagate(graph, &graph->predecessors, &graph->successors);
    for (uint32_t i = 0; i < graph->count; i++) {
        FlowNode *node = &graph->nodes[i];
        if (node->has_position || !before[i].has_any || !after[i].has_any)
            continue;
        const MarkedCopy *around = common_copy(before[i].copy, after[i].copy);
        if (!is_supported[i] || !copy_is_within(node->copy, around))
            node->copy = around;
    }
    UseFinder finder = {graph, flow_graph_array(graph, sizeof(Dependences *)),
                        flow_graph_array(graph, sizeof(uint32_t))};
    follow_results(graph, &finder, after);
    find_possible_owners(graph, &finder);
    for (uint32_t i = 0; i < graph->count; i++)
        g_free(finder.dependences[i]);
    g_free(finder.dependences);
    g_free(finder.visited_by);
}
