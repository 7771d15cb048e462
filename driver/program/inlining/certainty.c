/* A count is certain if every call passes an entry that GCC has recorded for it alone. Otherwise it
 * rests on the rule that each turn of a host loop makes one call at most. Each function here looks
 * for one way in which the compiler may have broken that rule. */
#include "driver/program/inlining/certainty.h"

#include "driver/program/inlining/duplicated_operations.h"
#include "driver/symbols/inlined/lexical_blocks.h"

static bool has_mixed_lanes(const CopyLoops *loops, const Instances *instances)
{
    for (uint32_t i = 1; i < instances->nodes->len; i++)
        if (instance_lanes(loops, instances_node(instances, i)) !=
            instance_lanes(loops, instances_node(instances, 0)))
            return true;
    return false;
}

/* An operation that is partly vector code was in a loop, which may have been the host's. */
static bool may_share_lanes(const CopyLoops *loops, GHashTable *plain_work)
{
    FOR_EACH_INSTANCES(instances, plain_work)
    {
        if (!instances->is_in_own_loop && has_mixed_lanes(loops, instances))
            return true;
    }
    return false;
}

/* LLVM gives the branch of a loop a row of its own, unless the branch has lost its position. */
static bool has_own_row(const FlowGraph *graph, uint32_t branch)
{
    const FlowNode *nodes = graph->nodes;
    for (uint32_t i = branch; i-- > 0 && nodes[i].row == nodes[branch].row;)
        if (nodes[i].stores || nodes[i].is_arithmetic)
            return false;
    return nodes[branch].has_position;
}

/* In LLVM's code, what was taken for the copy's own loops may be the host's if they
 * hold code of the host, or if none of their branches surely is the copy's. */
static bool may_own_host_loop(const CopyLoops *loops)
{
    const FlowGraph *graph = loops->graph;
    /* The nodes of one loop have the same rank. */
    g_autofree bool *has_work = flow_graph_array(graph, sizeof(bool));
    bool has_own_loop = false, has_own_branch = false;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (!loops->nodes[i].is_inside || !loops->nodes[i].is_in_own_loop ||
            !graph->nodes[i].is_work)
            continue;
        has_own_loop = has_work[loops->nodes[i].rank] = true;
        has_own_branch |= graph->nodes[i].branches && has_own_row(graph, i);
    }
    for (uint32_t i = 0; i < graph->count; i++)
        if (has_work[loops->nodes[i].rank] && !loops->nodes[i].is_inside &&
            graph->nodes[i].has_position)
            return true;
    return has_own_loop && !has_own_branch;
}

static bool leaves_own_loops(const CopyLoops *loops, uint32_t node)
{
    FOR_EACH_NEIGHBOUR(next, loops->graph->successors, node)
    {
        if (loops->nodes[next].rank != loops->nodes[node].rank)
            return true;
    }
    return false;
}

/* Tells whether the branch goes back to the start of a loop of the copy's that lies inside another
 * loop of the copy's. */
static bool repeats_inner_loop(const CopyLoops *loops, uint32_t node)
{
    FOR_EACH_NEIGHBOUR(next, loops->graph->successors, node)
    {
        if (is_own_back_edge(loops, node, next) &&
            loops->graph->nodes[next].rank != loops->nodes[next].rank)
            return !leaves_own_loops(loops, node);
    }
    return false;
}

/* GCC may give a host loop's branch the same source position as the branch of the copy's own loop.
 * That one source loop then seems to be nested in itself. */
static bool nests_loop_in_itself(const CopyLoops *loops)
{
    const FlowGraph *graph = loops->graph;
    g_autoptr(GHashTable) inner = g_hash_table_new(line_row_hash, line_rows_equal);
    for (uint32_t i = 0; i < graph->count; i++)
        if (loops->nodes[i].is_inside && graph->nodes[i].branches && graph->nodes[i].has_position &&
            repeats_inner_loop(loops, i))
            g_hash_table_add(inner, (void *)graph->nodes[i].row);
    for (uint32_t i = 0; i < graph->count; i++)
        if (loops->nodes[i].is_in_own_loop && graph->nodes[i].has_position &&
            leaves_own_loops(loops, i) && g_hash_table_contains(inner, graph->nodes[i].row))
            return true;
    return false;
}

/* GCC drops an entry mostly together with an empty block before a loop. If no loop is to be seen,
 * it was unrolled completely, and may have been inside one of the host's. */
static bool lost_entry_with_loop(const CopyLoops *loops)
{
    for (uint32_t i = 0; i < loops->graph->count; i++)
        if (loops->nodes[i].is_inside && loops->nodes[i].is_in_own_loop)
            return false;
    return loops->deepest == 0 && !loops->copy->inlined->has_entry;
}

/* A peeled call may have no instruction left, but GCC still marks its statements. */
static bool has_empty_call(const CallEvidence *evidence)
{
    const CopyLoops *loops = evidence->loops;
    g_autoptr(GHashTable) positions = g_hash_table_new(line_row_hash, line_rows_equal);
    for (uint32_t i = 0; i < loops->graph->count; i++)
        if (evidence->nodes[i].implies_call && loops->graph->nodes[i].has_position)
            g_hash_table_add(positions, (void *)loops->graph->nodes[i].row);
    const GArray *statements = evidence->host->statements;
    for (uint32_t i = 0; i < statements->len; i++) {
        const LineRow *row = &g_array_index(statements, LineRow, i);
        const uint32_t node = g_hash_table_contains(positions, row)
                                  ? flow_graph_find(loops->graph, row->address)
                                  : NODE_NONE;
        if (node != NODE_NONE && !loops->graph->nodes[node].copy &&
            loops->nodes[node].depth < loops->deepest)
            return true;
    }
    return false;
}

/* Returns the sum of the lanes that the operation has in the own loop with that rank. */
static uint32_t lanes_in_own_loop(const CopyLoops *loops, const Instances *instances, uint32_t rank)
{
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < instances->nodes->len; i++)
        if (loops->nodes[instances_node(instances, i)].rank == rank)
            lanes += instance_lanes(loops, instances_node(instances, i));
    return lanes;
}

/* The compiler splits one of the copy's loops only into parts that differ, such as a vector loop
 * and a scalar one. Two equal loops are two calls. The same work in different host loops means that
 * those were peeled, jammed or interchanged, or that one of them is really the copy's. */
static bool repeats_own_loop(const CopyLoops *loops, const Instances *instances)
{
    for (uint32_t i = 0; instances->is_in_own_loop && i < instances->nodes->len; i++) {
        const LoopFacts *one = &loops->nodes[instances_node(instances, i)];
        for (uint32_t j = 0; one->is_in_own_loop && j < instances->nodes->len; j++) {
            const LoopFacts *other = &loops->nodes[instances_node(instances, j)];
            if (other->loop != one->loop && (other->is_in_own_loop || other->depth >= one->depth))
                return true;
            if (other->is_in_own_loop && other->rank != one->rank &&
                instances->first->is_arithmetic &&
                lanes_in_own_loop(loops, instances, one->rank) ==
                    lanes_in_own_loop(loops, instances, other->rank))
                return true;
        }
    }
    return false;
}

static bool repeats_own_loops(const CopyLoops *loops)
{
    g_autoptr(GHashTable) work = instances_gather(loops, WORK_OF_COPY);
    FOR_EACH_INSTANCES(instances, work)
    {
        /* Branches are left out: a loop's test is compiled twice, before the loop and in it. */
        if (!instances->first->branches && repeats_own_loop(loops, instances))
            return true;
    }
    return false;
}

/* One position may make several instructions, so the copy counts as duplicated only if each
 * operation in its deepest host loops is. */
static bool is_duplicated(const CopyLoops *loops, GHashTable *plain_work)
{
    bool has_work = false;
    FOR_EACH_INSTANCES(instances, plain_work)
    {
        uint32_t deepest = 0;
        for (uint32_t i = 0; i < instances->nodes->len; i++)
            deepest += loops->nodes[instances_node(instances, i)].depth == loops->deepest;
        if (instances->is_in_own_loop || deepest == 0)
            continue;
        if (deepest == 1)
            return false;
        has_work = true;
    }
    return has_work;
}

/* Returns the least rank of an entry in the host loop, or UINT32_MAX. */
static uint32_t first_entry_rank(const CallEvidence *evidence, const GArray *entries, uint32_t loop)
{
    uint32_t rank = UINT32_MAX;
    for (uint32_t i = 0; i < entries->len; i++) {
        const uint32_t node = g_array_index(entries, uint32_t, i);
        if (evidence->loops->nodes[node].loop == loop)
            rank = MIN(rank, evidence->loops->graph->nodes[node].rank);
    }
    return rank;
}

/* Duplicates are calls for certain if no branch of the copy can pass one by, and if they come from
 * a host loop that was plainly unrolled or peeled. Either one loop holds several, or all but one
 * lie before the loop. Otherwise the compiler may have merged the unrolled calls. */
static bool are_duplicates_calls(const CallEvidence *evidence)
{
    const CopyLoops *loops = evidence->loops;
    const FlowGraph *graph = loops->graph;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++)
        if (evidence->nodes[i].is_entry)
            g_array_append_val(entries, i);
    for (uint32_t i = 0; i < graph->count; i++)
        if (loops->nodes[i].is_inside && graph->nodes[i].branches &&
            graph->nodes[i].rank < first_entry_rank(evidence, entries, loops->nodes[i].loop))
            return false;
    uint32_t in_loops = 0, last = NODE_NONE;
    for (uint32_t i = 0; i < entries->len; i++) {
        const uint32_t node = g_array_index(entries, uint32_t, i), loop = loops->nodes[node].loop;
        if (loop != NODE_NONE &&
            graph->nodes[node].rank > first_entry_rank(evidence, entries, loop))
            return true;
        in_loops += loop != NODE_NONE;
        if (last == NODE_NONE || graph->nodes[node].rank > graph->nodes[last].rank)
            last = node;
    }
    return in_loops == 1 && loops->nodes[last].loop != NODE_NONE;
}

/* A counter around the copy that has only constant values is left from a loop that was unrolled
 * completely. */
static bool is_in_vanished_loop(const CopyLoops *loops)
{
    g_autoptr(GPtrArray) counters = inlined_counters(loops->graph->binary, loops->copy->inlined);
    return counters->len > 0;
}

/* Tells whether the rest of the node's basic block reaches an instruction that implies a call
 * before it reaches a marked entry. */
static bool leads_to_indicator(const CallEvidence *evidence, uint32_t node)
{
    while (!evidence->nodes[node].is_entry && !evidence->nodes[node].implies_call &&
           flow_graph_block_continues(evidence->loops->graph, node))
        node++;
    return evidence->nodes[node].implies_call && !evidence->nodes[node].is_entry;
}

/* Tells whether a call can seem to go on after a statement of its caller. */
static bool resumes_after_caller(const CallEvidence *evidence)
{
    const CopyLoops *loops = evidence->loops;
    const FlowGraph *graph = loops->graph;
    enum { IN_CALL, IN_CALLER, STATES };
    g_autofree bool *is_seen = flow_graph_array(graph, STATES * sizeof(bool));
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++)
        if (evidence->nodes[i].implies_call)
            g_array_append_vals(work, &(uint32_t){i * STATES + IN_CALL}, 1);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t state = g_array_index(work, uint32_t, i), node = state / STATES;
        /* The scheduler mixes the two functions within a basic block. */
        const bool has_left =
            state % STATES == IN_CALLER && !flow_graph_block_continues(graph, node);
        FOR_EACH_NEIGHBOUR(next, graph->successors, node)
        {
            if (evidence->nodes[next].is_entry ||
                (evidence->nodes[next].ends_calls && is_host_back_edge(loops, node, next)))
                continue;
            if (has_left && leads_to_indicator(evidence, next))
                return true;
            const uint32_t after =
                next * STATES + (state % STATES || loops->nodes[next].begins_caller_statement);
            if (!is_seen[after])
                g_array_append_val(work, after);
            is_seen[after] = true;
        }
    }
    return false;
}

bool calls_are_certain(const CallEvidence *evidence)
{
    const CopyLoops *loops = evidence->loops;
    g_autoptr(GHashTable) plain_work = instances_gather(loops, WORK_OF_COPY_OUTSIDE_BLOCKS);
    if (evidence->source == ENTRIES_FROM_LANES || may_share_lanes(loops, plain_work))
        return false;
    if (!evidence->lacks_entries)
        return true;
    if (loops->graph->is_from_llvm && may_own_host_loop(loops))
        return false;
    if (evidence->host->marks_statements &&
        (nests_loop_in_itself(loops) || lost_entry_with_loop(loops) || has_empty_call(evidence) ||
         resumes_after_caller(evidence)))
        return false;
    if (repeats_own_loops(loops))
        return false;
    if (evidence->source == ENTRIES_FROM_DUPLICATES)
        return are_duplicates_calls(evidence);
    return !is_duplicated(loops, plain_work) && !is_in_vanished_loop(loops);
}
