/* If a copy has one operation of the source several times, the operation was duplicated either with
 * a loop of the host or with one of the copy's own. Only the first kind makes new calls, so each
 * rule here looks for a sign that the loop was the host's. */
#include "driver/program/inlining/unrolling.h"

#include "driver/program/inlining/duplicated_operations.h"
#include "driver/symbols/inlined/lexical_blocks.h"

static uint32_t count_deepest(const CopyLoops *loops, const Instances *instances)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < instances->nodes->len; i++)
        count += loops->nodes[instances_node(instances, i)].depth == loops->deepest;
    return count;
}

/* Arithmetic is preferred, since only it tells its lanes. One position may make several
 * instructions, so fewer instances are safer. Last, the earliest operation is the least likely to
 * be conditional. */
static bool is_better(const CopyLoops *loops, const Instances *one, const Instances *other)
{
    if (one->first->is_arithmetic != other->first->is_arithmetic)
        return one->first->is_arithmetic;
    const uint32_t count = count_deepest(loops, one), other_count = count_deepest(loops, other);
    return count != other_count ? count < other_count : one->first->rank < other->first->rank;
}

static const Instances *choose(const CopyLoops *loops, GHashTable *set)
{
    const Instances *best = NULL;
    FOR_EACH_INSTANCES(one, set)
    if (!one->is_in_own_loop && count_deepest(loops, one) > 0 &&
        (!best || is_better(loops, one, best)))
        best = one;
    return best;
}

/* Tells whether the host has a counter with `count` values, or does most of its work in `loop` that
 * many times. */
static bool host_repeats(const CopyLoops *loops, uint32_t loop, uint32_t count)
{
    g_autoptr(GPtrArray) counters = inlined_counters(loops->graph->binary, loops->copy->inlined);
    for (uint32_t i = 0; i < counters->len; i++) {
        /* The value that ends the loop may be among the counter's values. */
        const uint32_t values = ((const InlinedCounter *)counters->pdata[i])->value_count;
        if (values == count || values == count + 1)
            return true;
    }
    g_autoptr(GHashTable) set = instances_gather(loops, WORK_OF_HOST);
    uint32_t alike = 0, fewer = 0;
    FOR_EACH_INSTANCES(one, set)
    {
        const uint32_t times = instances_in_loop(loops, one, loop).count;
        alike += times == count;
        fewer += times > 0 && times < count && !one->first->branches;
    }
    return alike > fewer;
}

static bool runs_once_in_a_call(const CopyLoops *loops, const Instances *instances, uint32_t unit)
{
    uint32_t most = 0, fullest = NODE_NONE;
    for (uint32_t i = 0; i < instances->nodes->len; i++) {
        const uint32_t loop = loops->nodes[instances_node(instances, i)].loop;
        const InstanceCount instances_here = instances_in_loop(loops, instances, loop);
        /* A loop of the copy's own would have been duplicated alike in each of the host's. */
        if (loop != NODE_NONE ? instances_here.count == 1 || instances_here.narrowest > unit
                              : instances_here.count == 1 && loops->deepest > 0)
            return true;
        if (instances_here.count > most) {
            most = instances_here.count;
            fullest = loop;
        }
    }
    return host_repeats(loops, fullest, most);
}

GArray *unrolling_find_entries(const CopyLoops *loops)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(CallEntry));
    g_autoptr(GHashTable) set = instances_gather(loops, WORK_OF_COPY_OUTSIDE_BLOCKS);
    const Instances *instances = choose(loops, set);
    if (!instances || instances->nodes->len == 1)
        return entries;
    const uint32_t *nodes = (const uint32_t *)(void *)instances->nodes->data;
    uint32_t unit = UINT32_MAX;
    for (uint32_t i = 0; i < instances->nodes->len; i++)
        unit = MIN(unit, instance_lanes(loops, nodes[i]));
    if (!runs_once_in_a_call(loops, instances, unit))
        return entries;
    for (uint32_t i = 0; i < instances->nodes->len; i++)
        g_array_append_vals(entries, &(CallEntry){nodes[i], instance_lanes(loops, nodes[i]) / unit},
                            1);
    return entries;
}

/* Returns for each node the number, from 1, of the value that the counter last had, or 0. A value
 * counts only if one of the copy's loops runs both during it and during another value. */
static uint32_t *number_iterations(const CopyLoops *loops, const InlinedCounter *counter)
{
    const FlowGraph *graph = loops->graph;
    uint32_t *values = flow_graph_array(graph, sizeof(uint32_t));
    bool *is_repeated = g_new0(bool, counter->value_count + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(line_row_hash, line_rows_equal);
    for (uint32_t i = 0; i < graph->count; i++) {
        const CounterValue *span = spans_find(counter->values, graph->nodes[i].address);
        if (!span || !graph->nodes[i].has_position || !loops->nodes[i].is_representative)
            continue;
        values[i] = span->index + 1;
        if (!loops->nodes[i].is_in_own_loop)
            continue;
        const uint32_t earlier = GPOINTER_TO_UINT(g_hash_table_lookup(seen, graph->nodes[i].row));
        if (earlier && earlier != values[i])
            is_repeated[earlier] = is_repeated[values[i]] = true;
        g_hash_table_insert(seen, (void *)graph->nodes[i].row, GUINT_TO_POINTER(values[i]));
    }
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < graph->count; i++) {
        values[i] = is_repeated[values[i]] ? values[i] : 0;
        if (values[i])
            g_array_append_val(work, i);
    }
    g_free(is_repeated);
    for (uint32_t i = 0; i < work->len; i++) {
        const uint32_t node = g_array_index(work, uint32_t, i);
        FOR_EACH_NEIGHBOUR(next, graph->successors, node)
        {
            if (!values[next]) {
                values[next] = values[node];
                g_array_append_val(work, next);
            }
        }
    }
    return values;
}

GArray *unrolling_find_iterations(const CopyLoops *loops)
{
    const FlowGraph *graph = loops->graph;
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(FlowEdge));
    bool has_own_loop = false;
    for (uint32_t i = 0; i < graph->count; i++)
        has_own_loop |= loops->nodes[i].is_representative && loops->nodes[i].is_in_own_loop;
    if (!has_own_loop)
        return edges;
    g_autoptr(GPtrArray) counters = inlined_counters(graph->binary, loops->copy->inlined);
    for (uint32_t c = 0; c < counters->len; c++) {
        g_autofree uint32_t *values = number_iterations(loops, counters->pdata[c]);
        for (uint32_t i = 0; i < graph->count; i++) {
            FOR_EACH_NEIGHBOUR(next, graph->successors, i)
            {
                if (values[i] && values[i] != values[next] &&
                    loops->nodes[next].is_representative &&
                    loops->nodes[i].rank != loops->nodes[next].rank)
                    g_array_append_vals(edges, &(FlowEdge){i, next}, 1);
            }
        }
    }
    return edges;
}
