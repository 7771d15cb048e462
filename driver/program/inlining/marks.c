/* A call begins at each of a copy's entries: those that GCC has recorded, or else those that its
 * duplicated code shows. Clang records none, and GCC drops some as it reroutes branches. So a call
 * also begins with the first of the copy's instructions to run, and then lasts until a loop of the
 * host goes round. */
#include "driver/program/inlining/marks.h"

#include "driver/program/inlining/lanes.h"
#include "driver/program/inlining/unrolling.h"

typedef struct {
    bool is_entry;
    bool is_witness;  /* it runs only as part of a call */
    bool ends_calls;  /* the back edges of host loops that lead to it do */
    bool follows_end; /* some edge that leads to it ends a call */
    bool is_unfinished;
} NodeMarks;

typedef struct {
    const FlowGraph *graph;
    const CopyLoops *loops;
    GArray *marks;
    NodeMarks *nodes;
    GArray *iterations;    /* FlowEdge */
    GArray *vector_blocks; /* VectorBlock */
} Marker;

static void add_mark(const Marker *marker, uint32_t node, uint64_t from, MarkKind kind)
{
    const CallMark mark = {marker->graph->nodes[node].address, from, kind, marker->loops->copy};
    g_array_append_val(marker->marks, mark);
}

static void add_edge_mark(const Marker *marker, uint32_t from, uint32_t to, MarkKind kind)
{
    const FlowGraph *graph = marker->graph;
    add_mark(marker, to, flow_graph_falls(graph, from, to) ? 0 : graph->nodes[from].address, kind);
    if (from > to)
        add_mark(marker, from, MARK_FROM_ANYWHERE, MARK_SPLITS);
}

static bool starts_host(const Marker *marker, uint32_t node)
{
    return marker->graph->nodes[node].address == marker->loops->copy->inlined->host->address;
}

/* Whether they are two copies of one function. */
static bool are_twins(const InlinedCopy *copy, const InlinedCopy *other)
{
    return copy != other && copy->source.function == other->source.function;
}

/* The scheduler leaves an entry some instructions ahead of the copy's first. */
static uint32_t advance_entry(const Marker *marker, uint32_t entry)
{
    const FlowGraph *graph = marker->graph;
    for (uint32_t i = entry; i < graph->count; i++) {
        if (i > entry && adjacency_count(&graph->predecessors, i) != 1)
            break;
        if (marker->loops->nodes[i].is_inside)
            return i;
        if (graph->nodes[i].flow != FLOW_NEXT)
            break;
    }
    return entry;
}

static bool leads_to_copy(const Marker *marker, uint32_t from)
{
    const FlowGraph *graph = marker->graph;
    g_autofree bool *is_seen = flow_graph_array(graph, sizeof(bool));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(work, from);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t node = g_array_index(work, uint32_t, i);
        if (marker->loops->nodes[node].is_inside)
            return true;
        FOR_EACH_NEIGHBOUR(next, graph->successors, node)
        {
            if (!is_seen[next] && graph->nodes[next].rank > graph->nodes[node].rank)
                g_array_append_val(work, next);
            is_seen[next] = true;
        }
    }
    return false;
}

/* Whether the edge leads to an entry's address without passing the entry, which lies just before a
 * label. That may be the start of a loop of the copy's. Or the call has no instructions, as when
 * its loop is known to be empty, and the label is where the copy's other calls end. */
static bool bypasses_entry(const Marker *marker, uint32_t from, uint32_t entry)
{
    const CopyLoops *loops = marker->loops;
    return is_own_back_edge(loops, from, entry) ||
           (loops->nodes[from].is_inside && from + 1 != entry && entry > 0 &&
            flow_graph_falls(marker->graph, entry - 1, entry) && !leads_to_copy(marker, entry));
}

static void mark_entry(const Marker *marker, uint32_t entry)
{
    const Adjacency *predecessors = &marker->graph->predecessors;
    bool is_bypassed = false;
    FOR_EACH_NEIGHBOUR(before, *predecessors, entry)
    {
        is_bypassed |= bypasses_entry(marker, before, entry);
    }
    if (!is_bypassed) {
        entry = advance_entry(marker, entry);
        add_mark(marker, entry, MARK_FROM_ANYWHERE, MARK_ENTERS);
    } else if (starts_host(marker, entry)) {
        add_mark(marker, entry, 0, MARK_ENTERS);
    }
    marker->nodes[entry].is_entry = true;
    FOR_EACH_NEIGHBOUR(before, *predecessors, entry)
    {
        if (is_bypassed && !bypasses_entry(marker, before, entry))
            add_edge_mark(marker, before, entry, MARK_ENTERS);
    }
}

/* When GCC merges the equal code of two copies, it keeps the entries of both. */
static bool is_merged_entry(const Marker *marker, const GArray *entries, uint32_t index,
                            uint32_t node)
{
    const InlinedEntry *entry = &g_array_index(entries, InlinedEntry, index);
    for (size_t i = addresses_up_to((GArray *)entries, entry->address); i-- > 0;) {
        const InlinedEntry *other = &g_array_index(entries, InlinedEntry, i);
        if (other->address != entry->address)
            break;
        if (are_twins(entry->copy, other->copy))
            return !leads_to_copy(marker, node);
    }
    return false;
}

static void mark_lanes(const Marker *marker)
{
    const GArray *blocks = marker->vector_blocks;
    for (uint32_t i = 0; i < blocks->len; i++) {
        const VectorBlock *block = &g_array_index(blocks, VectorBlock, i);
        for (uint32_t call = 0; call < block->calls; call++)
            mark_entry(marker, block->entry);
        add_mark(marker, block->entry, MARK_FROM_ANYWHERE, MARK_INFERS);
    }
}

/* GCC's record wins except in vectorised code, where it has one entry for all lanes. Returns
 * whether it won. */
static bool mark_entries(const Marker *marker, const GArray *recorded)
{
    const GArray *blocks = marker->vector_blocks;
    g_autoptr(GArray) inferred = unrolling_find_entries(marker->loops);
    const CallEntry *first = (const CallEntry *)(void *)inferred->data;
    bool is_vectorised = false, is_recorded = false;
    for (uint32_t i = 0; i < inferred->len; i++)
        is_vectorised |= first[i].calls > 1 && !lanes_cover(blocks, first[i].node);
    for (uint32_t i = 0; !is_vectorised && i < recorded->len; i++) {
        const InlinedEntry *entry = &g_array_index(recorded, InlinedEntry, i);
        const uint32_t node = entry->copy == marker->loops->copy->inlined
                                  ? flow_graph_find(marker->graph, entry->address)
                                  : NODE_NONE;
        if (node != NODE_NONE && !lanes_cover(blocks, node) &&
            !is_merged_entry(marker, recorded, i, node))
            mark_entry(marker, node);
        is_recorded |= node != NODE_NONE;
    }
    for (uint32_t i = 0; !is_recorded && i < inferred->len; i++)
        for (uint32_t call = 0; !lanes_cover(blocks, first[i].node) && call < first[i].calls;
             call++)
            mark_entry(marker, first[i].node);
    mark_lanes(marker);
    return is_recorded;
}

/* What was moved out of a host loop is no witness. An iteration that was peeled off is one, and the
 * loop has its positions too. */
static void find_witnesses(const Marker *marker, bool is_recorded)
{
    const FlowGraph *graph = marker->graph;
    const CopyLoops *loops = marker->loops;
    g_autoptr(GHashTable) positions = g_hash_table_new(line_row_hash, line_rows_equal);
    for (uint32_t i = 0; i < graph->count; i++)
        if (loops->nodes[i].is_evidence && loops->nodes[i].depth == loops->deepest &&
            graph->nodes[i].is_located)
            g_hash_table_add(positions, (void *)graph->nodes[i].row);
    for (uint32_t i = 0; i < graph->count; i++) {
        const FlowNode *node = &graph->nodes[i];
        const LoopFacts *facts = &loops->nodes[i];
        /* GCC keeps the positions of what it runs early or shares with other code. */
        const bool is_sign = facts->is_evidence && (!is_recorded || facts->is_in_own_loop ||
                                                    node->is_arithmetic || node->flow != FLOW_NEXT);
        marker->nodes[i].is_witness =
            is_sign && (facts->depth == loops->deepest ||
                        (node->is_located && g_hash_table_contains(positions, node->row)));
    }
}

/* Whether a host loop can go round by way of a witness, and of no entry. Where it cannot, the
 * entries do better alone: a loop may have been rotated so that it goes round in mid-call. */
static bool avoids_entries(const Marker *marker, uint32_t header)
{
    const CopyLoops *loops = marker->loops;
    /* A state is a node, times two, plus whether the way to it has had a witness. */
    g_autofree bool *is_seen = flow_graph_array(marker->graph, 2 * sizeof(bool));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_vals(work, &(uint32_t){2 * header + marker->nodes[header].is_witness}, 1);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t state = g_array_index(work, uint32_t, i), node = state / 2;
        if (marker->nodes[node].is_entry)
            continue;
        FOR_EACH_NEIGHBOUR(next, marker->graph->successors, node)
        {
            const uint32_t after = 2 * next + (state % 2 || marker->nodes[next].is_witness);
            if (next == header && state % 2 && is_host_back_edge(loops, node, next))
                return true;
            if (is_seen[after] || loops->nodes[next].rank < loops->nodes[header].rank)
                continue;
            is_seen[after] = true;
            g_array_append_val(work, after);
        }
    }
    return false;
}

static bool ends_call(const Marker *marker, uint32_t from, uint32_t to)
{
    for (uint32_t i = 0; marker->nodes[to].follows_end && i < marker->iterations->len; i++) {
        const FlowEdge *edge = &g_array_index(marker->iterations, FlowEdge, i);
        if (edge->from == from && edge->to == to)
            return true;
    }
    return marker->nodes[to].ends_calls && is_host_back_edge(marker->loops, from, to);
}

/* The last call of a vector block must end before the scalar loop after it can begin one. */
static void add_vector_exits(const Marker *marker)
{
    for (uint32_t i = 0; i < marker->vector_blocks->len; i++) {
        const VectorBlock *block = &g_array_index(marker->vector_blocks, VectorBlock, i);
        FOR_EACH_NEIGHBOUR(next, marker->graph->successors, block->last)
        {
            if (block->calls > 0 && next != block->first)
                g_array_append_vals(marker->iterations, &(FlowEdge){block->last, next}, 1);
        }
    }
}

static void mark_ends(const Marker *marker)
{
    for (uint32_t i = 0; i < marker->iterations->len; i++)
        marker->nodes[g_array_index(marker->iterations, FlowEdge, i).to].follows_end = true;
    for (uint32_t i = 0; i < marker->graph->count; i++) {
        NodeMarks *node = &marker->nodes[i];
        node->ends_calls = marker->loops->nodes[i].is_header && avoids_entries(marker, i);
        node->follows_end |= node->ends_calls;
        FOR_EACH_NEIGHBOUR(before, marker->graph->predecessors, i)
        {
            if (ends_call(marker, before, i))
                add_edge_mark(marker, before, i, MARK_ENDS);
        }
    }
}

/* What has run last on some way through the host, since the host began or a call ended. */
typedef enum { AFTER_HOST, AFTER_TWIN, AFTER_CALL, AFTER_COUNT } After;

typedef struct {
    uint8_t arrivals, departures; /* a bit for each After */
    const MarkedCopy *twin;       /* of a departure with AFTER_TWIN */
} Ways;

static const MarkedCopy *twin_at(const Marker *marker, uint32_t node)
{
    const MarkedCopy *copy = marker->graph->nodes[node].copy;
    while (copy && !are_twins(copy->inlined, marker->loops->copy->inlined))
        copy = copy->outer;
    return copy;
}

static After after_node(const Marker *marker, uint32_t node, After before)
{
    const FlowNode *instruction = &marker->graph->nodes[node];
    if (marker->nodes[node].is_witness || marker->nodes[node].is_entry || before == AFTER_CALL)
        return AFTER_CALL;
    if (instruction->is_located && instruction->flow != FLOW_JUMP && twin_at(marker, node))
        return AFTER_TWIN;
    return instruction->is_located && instruction->is_work ? AFTER_HOST : before;
}

static Ways *find_ways(const Marker *marker)
{
    const FlowGraph *graph = marker->graph;
    Ways *ways = flow_graph_array(graph, sizeof(Ways));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++) {
        if (starts_host(marker, i) || adjacency_count(&graph->predecessors, i) == 0) {
            ways[i].arrivals = 1 << AFTER_HOST;
            g_array_append_vals(work, &(uint32_t){i * AFTER_COUNT + AFTER_HOST}, 1);
        }
    }
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t state = g_array_index(work, uint32_t, i), node = state / AFTER_COUNT;
        const After after = after_node(marker, node, state % AFTER_COUNT);
        ways[node].departures |= 1 << after;
        if (after == AFTER_TWIN && graph->nodes[node].is_located && twin_at(marker, node))
            ways[node].twin = twin_at(marker, node);
        FOR_EACH_NEIGHBOUR(next, graph->successors, node)
        {
            const After then =
                after == AFTER_CALL && ends_call(marker, node, next) ? AFTER_HOST : after;
            if (ways[next].arrivals >> then & 1 || is_own_back_edge(marker->loops, node, next))
                continue;
            ways[next].arrivals |= 1 << then;
            if (then == AFTER_TWIN)
                ways[next].twin = ways[node].twin;
            g_array_append_vals(work, &(uint32_t){next * AFTER_COUNT + then}, 1);
        }
    }
    return ways;
}

/* Whether the twin has none of the work that the copy does from `first` on. The two then share
 * their last instructions, which the debug information gives to the copy. */
static bool shares_tail(const Marker *marker, const MarkedCopy *twin, uint32_t first)
{
    const FlowGraph *graph = marker->graph;
    g_autoptr(GHashTable) positions = g_hash_table_new(line_row_hash, line_rows_equal);
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].is_located && graph->nodes[i].is_work &&
            copy_is_within(graph->nodes[i].copy, twin))
            g_hash_table_add(positions, (void *)graph->nodes[i].row);

    g_autofree bool *is_seen = flow_graph_array(graph, sizeof(bool));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(work, first);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t node = g_array_index(work, uint32_t, i);
        if (marker->nodes[node].is_witness && graph->nodes[node].is_located &&
            g_hash_table_contains(positions, graph->nodes[node].row))
            return false;
        FOR_EACH_NEIGHBOUR(next, graph->successors, node)
        {
            if (!is_seen[next] &&
                (marker->loops->nodes[next].is_inside || !graph->nodes[next].is_work))
                g_array_append_val(work, next);
            is_seen[next] = true;
        }
    }
    return true;
}

/* Only those witnesses need a mark that can be reached with no call under way. */
static void mark_witnesses(const Marker *marker)
{
    const FlowGraph *graph = marker->graph;
    g_autofree Ways *ways = find_ways(marker);
    for (uint32_t i = 0; i < graph->count; i++) {
        if (!marker->nodes[i].is_witness || marker->nodes[i].is_entry ||
            ways[i].arrivals == 1 << AFTER_CALL)
            continue;
        add_mark(marker, i, MARK_FROM_ANYWHERE, MARK_BELONGS);
        FOR_EACH_NEIGHBOUR(before, graph->predecessors, i)
        {
            const uint8_t departures = ways[before].departures & ~(1 << AFTER_CALL);
            if (departures == 1 << AFTER_TWIN && shares_tail(marker, ways[before].twin, i))
                add_edge_mark(marker, before, i, MARK_JOINS);
        }
    }
}

static void find_unfinished(const Marker *marker)
{
    const FlowGraph *graph = marker->graph;
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++)
        if (marker->loops->nodes[i].is_inside)
            g_array_append_val(work, i);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t node = g_array_index(work, uint32_t, i);
        FOR_EACH_NEIGHBOUR(before, graph->predecessors, node)
        {
            if (marker->nodes[before].is_unfinished || ends_call(marker, before, node) ||
                (marker->nodes[node].is_entry && !is_own_back_edge(marker->loops, before, node)))
                continue;
            marker->nodes[before].is_unfinished = true;
            g_array_append_val(work, before);
        }
    }
    GArray *spans = marker->loops->copy->unfinished;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (!marker->nodes[i].is_unfinished)
            continue;
        const FlowNode *node = &graph->nodes[i];
        Span *last = spans->len ? &g_array_index(spans, Span, spans->len - 1) : NULL;
        if (last && last->high == node->address)
            last->high += node->length;
        else
            g_array_append_vals(spans, &(Span){node->address, node->address + node->length}, 1);
    }
}

void copy_marks_add(const FlowGraph *graph, const InlinedHost *host, const MarkedCopy *copy,
                    GArray *marks)
{
    g_autofree CopyLoops *loops = copy_loops_find(graph, copy);
    g_autofree NodeMarks *nodes = flow_graph_array(graph, sizeof(NodeMarks));
    g_autoptr(GArray) vector_blocks = lanes_find_blocks(loops, host->entries);
    Marker marker = {graph, loops, marks, nodes, .vector_blocks = vector_blocks};
    const bool is_recorded = mark_entries(&marker, host->entries);
    marker.iterations = is_recorded ? g_array_new(FALSE, FALSE, sizeof(FlowEdge))
                                    : unrolling_find_iterations(loops);
    if (!is_recorded)
        add_vector_exits(&marker);
    find_witnesses(&marker, is_recorded);
    mark_ends(&marker);
    mark_witnesses(&marker);
    find_unfinished(&marker);
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].claimant == copy)
            add_mark(&marker, i, MARK_FROM_ANYWHERE, MARK_DOUBTS);
    g_array_unref(marker.iterations);
}
