/* A call begins at each of a copy's entries: those that GCC has recorded, or else those that the
 * copy's duplicated code shows. Clang records none, and GCC drops some as it reroutes branches. So
 * a call also begins with the first "indicator" to run, which is an instruction that runs only as
 * part of a call. Such a call lasts until a loop of the host goes round. */
#include "driver/program/inlining/call_boundaries.h"

#include "driver/program/inlining/certainty.h"
#include "driver/program/inlining/unrolling.h"
#include "driver/program/inlining/vector_loops.h"

typedef struct {
    const FlowGraph *graph;
    const CopyLoops *loops;
    GArray *marks;
    NodeMarks *nodes;
    GArray *iterations;    /* FlowEdge */
    GArray *vector_blocks; /* VectorBlock */
} MarkBuilder;

static void add_mark(const MarkBuilder *builder, uint32_t node, uint64_t from, MarkKind kind)
{
    const CallMark mark = {builder->graph->nodes[node].address, from, kind, builder->loops->copy};
    g_array_append_val(builder->marks, mark);
}

static void add_edge_mark(const MarkBuilder *builder, uint32_t from, uint32_t to, MarkKind kind)
{
    const FlowGraph *graph = builder->graph;
    add_mark(builder, to, flow_graph_falls(graph, from, to) ? 0 : graph->nodes[from].address, kind);
    if (from > to)
        add_mark(builder, from, MARK_FROM_ANYWHERE, MARK_SPLITS);
}

static bool starts_host(const MarkBuilder *builder, uint32_t node)
{
    return builder->graph->nodes[node].address == builder->loops->copy->inlined->host->address;
}

/* Siblings are two different copies of one function. */
static bool are_siblings(const InlinedCopy *copy, const InlinedCopy *other)
{
    return copy != other && copy->source.function == other->source.function;
}

/* The scheduler may leave an entry some instructions ahead of the copy's first. Returns that first
 * instruction, if control runs straight to it. */
static uint32_t advance_entry(const MarkBuilder *builder, uint32_t entry)
{
    const FlowGraph *graph = builder->graph;
    for (uint32_t i = entry; i < graph->count; i++) {
        if (i > entry && adjacency_count(&graph->predecessors, i) != 1)
            break;
        if (builder->loops->nodes[i].is_inside)
            return i;
        if (graph->nodes[i].flow != FLOW_NEXT)
            break;
    }
    return entry;
}

static bool leads_to_copy(const MarkBuilder *builder, uint32_t from)
{
    const FlowGraph *graph = builder->graph;
    g_autofree bool *is_seen = flow_graph_array(graph, sizeof(bool));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(work, from);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t node = g_array_index(work, uint32_t, i);
        if (builder->loops->nodes[node].is_inside)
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

/* Tells whether an edge leads to an entry's address without passing the entry, which lies just
 * before a label. The label may be the start of one of the copy's loops. Or the call has no
 * instructions, as when its loop is known to be empty, and the label is where the copy's other
 * calls end. */
static bool bypasses_entry(const MarkBuilder *builder, uint32_t from, uint32_t entry)
{
    const CopyLoops *loops = builder->loops;
    return is_own_back_edge(loops, from, entry) ||
           (loops->nodes[from].is_inside && from + 1 != entry && entry > 0 &&
            flow_graph_falls(builder->graph, entry - 1, entry) && !leads_to_copy(builder, entry));
}

static void mark_entry(const MarkBuilder *builder, uint32_t entry)
{
    const Adjacency *predecessors = &builder->graph->predecessors;
    bool is_bypassed = false;
    FOR_EACH_NEIGHBOUR(before, *predecessors, entry)
    {
        is_bypassed |= bypasses_entry(builder, before, entry);
    }
    if (!is_bypassed) {
        entry = advance_entry(builder, entry);
        add_mark(builder, entry, MARK_FROM_ANYWHERE, MARK_ENTERS);
    } else if (starts_host(builder, entry)) {
        add_mark(builder, entry, 0, MARK_ENTERS);
    }
    builder->nodes[entry].is_entry = true;
    FOR_EACH_NEIGHBOUR(before, *predecessors, entry)
    {
        if (is_bypassed && !bypasses_entry(builder, before, entry))
            add_edge_mark(builder, before, entry, MARK_ENTERS);
    }
}

/* When GCC merges the equal code of two copies, it keeps the entries of both. */
static bool is_merged_entry(const MarkBuilder *builder, const GArray *entries, uint32_t index,
                            uint32_t node)
{
    const InlinedEntry *entry = &g_array_index(entries, InlinedEntry, index);
    for (size_t i = addresses_up_to((GArray *)entries, entry->address); i-- > 0;) {
        const InlinedEntry *other = &g_array_index(entries, InlinedEntry, i);
        if (other->address != entry->address)
            break;
        if (are_siblings(entry->copy, other->copy))
            return !leads_to_copy(builder, node);
    }
    return false;
}

static void mark_vector_blocks(const MarkBuilder *builder)
{
    const GArray *blocks = builder->vector_blocks;
    for (uint32_t i = 0; i < blocks->len; i++) {
        const VectorBlock *block = &g_array_index(blocks, VectorBlock, i);
        for (uint32_t call = 0; call < block->calls; call++)
            mark_entry(builder, block->entry);
        add_mark(builder, block->entry, MARK_FROM_ANYWHERE, MARK_INFERS);
    }
}

/* The entries that GCC has recorded are used except in vectorised code, where it records one for
 * all lanes. */
static EntrySource mark_entries(const MarkBuilder *builder, const GArray *recorded)
{
    const GArray *blocks = builder->vector_blocks;
    g_autoptr(GArray) inferred = unrolling_find_entries(builder->loops);
    const CallEntry *first = (const CallEntry *)(void *)inferred->data;
    bool is_vectorised = false, is_recorded = false;
    for (uint32_t i = 0; i < inferred->len; i++)
        is_vectorised |= first[i].calls > 1 && !vector_blocks_cover(blocks, first[i].node);
    for (uint32_t i = 0; !is_vectorised && i < recorded->len; i++) {
        const InlinedEntry *entry = &g_array_index(recorded, InlinedEntry, i);
        const uint32_t node = entry->copy == builder->loops->copy->inlined
                                  ? flow_graph_find(builder->graph, entry->address)
                                  : NODE_NONE;
        if (node != NODE_NONE && !vector_blocks_cover(blocks, node) &&
            !is_merged_entry(builder, recorded, i, node))
            mark_entry(builder, node);
        is_recorded |= node != NODE_NONE;
    }
    for (uint32_t i = 0; !is_recorded && i < inferred->len; i++)
        for (uint32_t call = 0;
             !vector_blocks_cover(blocks, first[i].node) && call < first[i].calls; call++)
            mark_entry(builder, first[i].node);
    mark_vector_blocks(builder);
    if (is_recorded)
        return ENTRIES_RECORDED;
    return is_vectorised       ? ENTRIES_FROM_LANES
           : inferred->len > 0 ? ENTRIES_FROM_DUPLICATES
                               : ENTRIES_NONE;
}

/* An instruction that was hoisted out of a host loop is no indicator. One in a peeled iteration is,
 * and can be told by its source position, which also occurs in the loop. */
static void find_call_indicators(const MarkBuilder *builder, bool is_recorded)
{
    const FlowGraph *graph = builder->graph;
    const CopyLoops *loops = builder->loops;
    g_autoptr(GHashTable) positions = g_hash_table_new(line_row_hash, line_rows_equal);
    for (uint32_t i = 0; i < graph->count; i++)
        if (loops->nodes[i].is_representative && loops->nodes[i].depth == loops->deepest &&
            graph->nodes[i].has_position)
            g_hash_table_add(positions, (void *)graph->nodes[i].row);
    for (uint32_t i = 0; i < graph->count; i++) {
        const FlowNode *node = &graph->nodes[i];
        const LoopFacts *facts = &loops->nodes[i];
        /* GCC keeps the positions of what it runs early or shares with other code. */
        const bool is_reliable =
            facts->is_representative && (!is_recorded || facts->is_in_own_loop ||
                                         node->is_arithmetic || node->flow != FLOW_NEXT);
        builder->nodes[i].implies_call =
            is_reliable && (facts->depth == loops->deepest ||
                            (node->has_position && g_hash_table_contains(positions, node->row)));
        /* A call may leave one of its loops at the first test, which often has no position. */
        builder->nodes[i].implies_call |= facts->is_inside && facts->is_in_own_loop &&
                                          node->branches && facts->depth == loops->deepest;
    }
}

/* Tells whether a host loop can go round through an indicator without passing an entry. Where it
 * cannot, the entries are better alone, since a rotated loop may go round in the middle of a
 * call. */
static bool avoids_entries(const MarkBuilder *builder, uint32_t header)
{
    const CopyLoops *loops = builder->loops;
    /* A state is twice a node's index, plus 1 if the path to the node has passed an indicator. */
    g_autofree bool *is_seen = flow_graph_array(builder->graph, 2 * sizeof(bool));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_vals(work, &(uint32_t){2 * header + builder->nodes[header].implies_call}, 1);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t state = g_array_index(work, uint32_t, i), node = state / 2;
        if (builder->nodes[node].is_entry)
            continue;
        FOR_EACH_NEIGHBOUR(next, builder->graph->successors, node)
        {
            const uint32_t after = 2 * next + (state % 2 || builder->nodes[next].implies_call);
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

static bool ends_call(const MarkBuilder *builder, uint32_t from, uint32_t to)
{
    for (uint32_t i = 0; builder->nodes[to].follows_end && i < builder->iterations->len; i++) {
        const FlowEdge *edge = &g_array_index(builder->iterations, FlowEdge, i);
        if (edge->from == from && edge->to == to)
            return true;
    }
    return builder->nodes[to].ends_calls && is_host_back_edge(builder->loops, from, to);
}

/* The last call of a vector block must end before the scalar loop after it can begin one. */
static void add_vector_exits(const MarkBuilder *builder)
{
    for (uint32_t i = 0; i < builder->vector_blocks->len; i++) {
        const VectorBlock *block = &g_array_index(builder->vector_blocks, VectorBlock, i);
        FOR_EACH_NEIGHBOUR(next, builder->graph->successors, block->last)
        {
            if (block->calls > 0 && next != block->first)
                g_array_append_vals(builder->iterations, &(FlowEdge){block->last, next}, 1);
        }
    }
}

static void mark_ends(const MarkBuilder *builder)
{
    for (uint32_t i = 0; i < builder->iterations->len; i++)
        builder->nodes[g_array_index(builder->iterations, FlowEdge, i).to].follows_end = true;
    for (uint32_t i = 0; i < builder->graph->count; i++) {
        NodeMarks *node = &builder->nodes[i];
        node->ends_calls = builder->loops->nodes[i].is_header && avoids_entries(builder, i);
        node->follows_end |= node->ends_calls;
        FOR_EACH_NEIGHBOUR(before, builder->graph->predecessors, i)
        {
            if (ends_call(builder, before, i))
                add_edge_mark(builder, before, i, MARK_ENDS);
        }
    }
}

/* What ran last on a path through the host, since the host began or a call ended. */
typedef enum { AFTER_HOST, AFTER_SIBLING, AFTER_CALL, AFTER_COUNT } LastRun;

typedef struct {
    uint8_t arrivals, departures; /* Each is a set with a bit for each LastRun. */
    const MarkedCopy *sibling; /* This is the copy that ran, for a departure with AFTER_SIBLING. */
} PathState;

static const MarkedCopy *sibling_at(const MarkBuilder *builder, uint32_t node)
{
    const MarkedCopy *copy = builder->graph->nodes[node].copy;
    while (copy && !are_siblings(copy->inlined, builder->loops->copy->inlined))
        copy = copy->outer;
    return copy;
}

static LastRun after_node(const MarkBuilder *builder, uint32_t node, LastRun before)
{
    const FlowNode *instruction = &builder->graph->nodes[node];
    if (builder->nodes[node].implies_call || builder->nodes[node].is_entry || before == AFTER_CALL)
        return AFTER_CALL;
    if (instruction->has_position && instruction->flow != FLOW_JUMP && sibling_at(builder, node))
        return AFTER_SIBLING;
    return instruction->has_position && instruction->is_work ? AFTER_HOST : before;
}

static PathState *find_path_states(const MarkBuilder *builder)
{
    const FlowGraph *graph = builder->graph;
    PathState *paths = flow_graph_array(graph, sizeof(PathState));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++) {
        if (starts_host(builder, i) || adjacency_count(&graph->predecessors, i) == 0) {
            paths[i].arrivals = 1 << AFTER_HOST;
            g_array_append_vals(work, &(uint32_t){i * AFTER_COUNT + AFTER_HOST}, 1);
        }
    }
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t state = g_array_index(work, uint32_t, i), node = state / AFTER_COUNT;
        const LastRun after = after_node(builder, node, state % AFTER_COUNT);
        paths[node].departures |= 1 << after;
        if (after == AFTER_SIBLING && graph->nodes[node].has_position && sibling_at(builder, node))
            paths[node].sibling = sibling_at(builder, node);
        FOR_EACH_NEIGHBOUR(next, graph->successors, node)
        {
            const LastRun then =
                after == AFTER_CALL && ends_call(builder, node, next) ? AFTER_HOST : after;
            if (paths[next].arrivals >> then & 1 || is_own_back_edge(builder->loops, node, next))
                continue;
            paths[next].arrivals |= 1 << then;
            if (then == AFTER_SIBLING)
                paths[next].sibling = paths[node].sibling;
            g_array_append_vals(work, &(uint32_t){next * AFTER_COUNT + then}, 1);
        }
    }
    return paths;
}

/* Tells whether the sibling has none of the work that the copy does from `first` on. The two then
 * share their last instructions, which the debug information gives to the copy. */
static bool shares_tail(const MarkBuilder *builder, const MarkedCopy *sibling, uint32_t first)
{
    const FlowGraph *graph = builder->graph;
    g_autoptr(GHashTable) positions = g_hash_table_new(line_row_hash, line_rows_equal);
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].has_position && graph->nodes[i].is_work &&
            copy_is_within(graph->nodes[i].copy, sibling))
            g_hash_table_add(positions, (void *)graph->nodes[i].row);

    g_autofree bool *is_seen = flow_graph_array(graph, sizeof(bool));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(work, first);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t node = g_array_index(work, uint32_t, i);
        if (builder->nodes[node].implies_call && graph->nodes[node].has_position &&
            g_hash_table_contains(positions, graph->nodes[node].row))
            return false;
        FOR_EACH_NEIGHBOUR(next, graph->successors, node)
        {
            if (!is_seen[next] &&
                (builder->loops->nodes[next].is_inside || !graph->nodes[next].is_work))
                g_array_append_val(work, next);
            is_seen[next] = true;
        }
    }
    return true;
}

/* Returns the copy's first instruction in the basic block of an indicator. The two run equally
 * often, and those between them are part of the cost of the call that the indicator shows. */
static uint32_t start_of_call(const MarkBuilder *builder, uint32_t indicator)
{
    uint32_t start = indicator;
    for (uint32_t i = indicator; i > 0 && !builder->nodes[i].follows_end &&
                                 flow_graph_block_continues(builder->graph, i - 1);
         i--)
        start = builder->loops->nodes[i - 1].is_inside ? i - 1 : start;
    return start;
}

/* An indicator needs a mark only if it can be reached with no call under way. */
static void mark_call_indicators(const MarkBuilder *builder)
{
    const FlowGraph *graph = builder->graph;
    g_autofree PathState *paths = find_path_states(builder);
    for (uint32_t i = 0; i < graph->count; i++) {
        if (!builder->nodes[i].implies_call || builder->nodes[i].is_entry ||
            paths[i].arrivals == 1 << AFTER_CALL)
            continue;
        builder->nodes[i].may_begin_call = true;
        const uint32_t marks = builder->marks->len;
        FOR_EACH_NEIGHBOUR(before, graph->predecessors, i)
        {
            const uint8_t departures = paths[before].departures & ~(1 << AFTER_CALL);
            if (departures == 1 << AFTER_SIBLING && shares_tail(builder, paths[before].sibling, i))
                add_edge_mark(builder, before, i, MARK_JOINS);
        }
        const bool joins = builder->marks->len > marks;
        add_mark(builder, joins ? i : start_of_call(builder, i), MARK_FROM_ANYWHERE, MARK_BELONGS);
    }
}

/* Tells whether control runs straight from the node to an entry. The compiler has then merely moved
 * the node ahead of that entry. */
static bool precedes_entry(const MarkBuilder *builder, uint32_t node)
{
    const FlowGraph *graph = builder->graph;
    while (!builder->nodes[node].is_entry && node + 1 < graph->count &&
           !graph->nodes[node].branches && flow_graph_falls(graph, node, node + 1) &&
           adjacency_count(&graph->predecessors, node + 1) == 1)
        node++;
    return builder->nodes[node].is_entry;
}

static bool needs_indicators(const MarkBuilder *builder)
{
    for (uint32_t i = 0; i < builder->graph->count; i++)
        if (builder->nodes[i].may_begin_call && !precedes_entry(builder, i))
            return true;
    return false;
}

/* An entry does not count if an indicator has begun the call. That is right only within one turn of
 * a host loop, so an entry that no such indicator leads to ends the call before it. */
static void end_calls_before_entries(const MarkBuilder *builder)
{
    const FlowGraph *graph = builder->graph;
    g_autofree bool *is_reached = flow_graph_array(graph, sizeof(bool));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++)
        if (builder->nodes[i].may_begin_call)
            g_array_append_val(work, i);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t node = g_array_index(work, uint32_t, i);
        FOR_EACH_NEIGHBOUR(next, graph->successors, node)
        {
            if (is_reached[next] || is_host_back_edge(builder->loops, node, next))
                continue;
            is_reached[next] = true;
            if (!builder->nodes[next].is_entry)
                g_array_append_val(work, next);
        }
    }
    for (uint32_t i = 0; i < graph->count; i++)
        if (builder->nodes[i].is_entry && !is_reached[i] &&
            !builder->loops->nodes[i].is_in_own_loop)
            add_mark(builder, i, MARK_FROM_ANYWHERE, MARK_ENDS);
}

/* A host loop may have only instructions of the copy, and would then be a single basic block. */
static void split_host_loops(const MarkBuilder *builder)
{
    for (uint32_t i = 0; i < builder->graph->count; i++) {
        if (!builder->nodes[i].is_entry || !builder->loops->nodes[i].is_header)
            continue;
        uint32_t last = i;
        while (builder->loops->nodes[last].is_inside &&
               flow_graph_block_continues(builder->graph, last))
            last++;
        if (builder->loops->nodes[last].is_inside &&
            builder->graph->nodes[last].target == builder->graph->nodes[i].address)
            add_mark(builder, last, MARK_FROM_ANYWHERE, MARK_SPLITS);
    }
}

/* The marks lie wherever control comes into the copy, since any other code of it may not run. */
static void mark_inferred(const MarkBuilder *builder)
{
    const LoopFacts *facts = builder->loops->nodes;
    for (uint32_t i = 0; i < builder->graph->count; i++) {
        bool is_way_in = starts_host(builder, i);
        FOR_EACH_NEIGHBOUR(before, builder->graph->predecessors, i)
        {
            is_way_in |= !facts[before].is_inside;
        }
        if (is_way_in && facts[i].is_inside)
            add_mark(builder, i, MARK_FROM_ANYWHERE, MARK_INFERS);
    }
}

static void find_unfinished(const MarkBuilder *builder)
{
    const FlowGraph *graph = builder->graph;
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++)
        if (builder->loops->nodes[i].is_inside)
            g_array_append_val(work, i);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t node = g_array_index(work, uint32_t, i);
        FOR_EACH_NEIGHBOUR(before, graph->predecessors, node)
        {
            if (builder->nodes[before].is_unfinished || ends_call(builder, before, node) ||
                (builder->nodes[node].is_entry && !is_own_back_edge(builder->loops, before, node)))
                continue;
            builder->nodes[before].is_unfinished = true;
            g_array_append_val(work, before);
        }
    }
    GArray *spans = builder->loops->copy->unfinished;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (!builder->nodes[i].is_unfinished)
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
    g_autofree CopyLoops *loops = copy_loops_find(graph, host, copy);
    g_autofree NodeMarks *nodes = flow_graph_array(graph, sizeof(NodeMarks));
    g_autoptr(GArray) vector_blocks = vector_loops_find_blocks(loops, host->entries);
    MarkBuilder builder = {graph, loops, marks, nodes, .vector_blocks = vector_blocks};
    const EntrySource source = mark_entries(&builder, host->entries);
    const bool is_recorded = source == ENTRIES_RECORDED;
    builder.iterations = is_recorded ? g_array_new(FALSE, FALSE, sizeof(FlowEdge))
                                     : unrolling_find_iterations(loops);
    if (!is_recorded)
        add_vector_exits(&builder);
    find_call_indicators(&builder, is_recorded);
    mark_ends(&builder);
    split_host_loops(&builder);
    mark_call_indicators(&builder);
    const bool lacks_entries = !is_recorded || needs_indicators(&builder);
    if (is_recorded && lacks_entries)
        end_calls_before_entries(&builder);
    if (!calls_are_certain(&(CallEvidence){loops, host, nodes, source, lacks_entries}))
        mark_inferred(&builder);
    find_unfinished(&builder);
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].possible_owner == copy)
            add_mark(&builder, i, MARK_FROM_ANYWHERE, MARK_DOUBTS);
    g_array_unref(builder.iterations);
}
