#include "driver/program/inlining/duplicated_operations.h"

#include "driver/symbols/inlined/lexical_blocks.h"

static guint hash_instances(const void *data)
{
    return line_row_hash(((const Instances *)data)->first->row);
}

static gboolean instances_equal(const void *a, const void *b)
{
    const Instances *left = a, *right = b;
    const FlowNode *one = left->first, *other = right->first;
    if (left->scope != right->scope || !line_rows_equal(one->row, other->row))
        return false;
    if (one->is_arithmetic || other->is_arithmetic)
        return one->is_arithmetic == other->is_arithmetic &&
               one->operation.kind == other->operation.kind &&
               one->operation.type == other->operation.type;
    return one->class == other->class && one->stores == other->stores;
}

static void free_instances(void *instances)
{
    g_array_unref(((Instances *)instances)->nodes);
    g_free(instances);
}

GHashTable *instances_gather(const CopyLoops *loops, WorkSelection selection)
{
    const bool is_inside = selection != WORK_OF_HOST;
    const FlowGraph *graph = loops->graph;
    GHashTable *set = g_hash_table_new_full(hash_instances, instances_equal, free_instances, NULL);
    for (uint32_t i = 0; i < graph->count; i++) {
        const FlowNode *node = &graph->nodes[i];
        if (!node->has_position || loops->nodes[i].is_inside != is_inside ||
            !(is_inside ? loops->nodes[i].is_representative : node->is_work))
            continue;
        Instances key = {node, node->copy};
        if (selection == WORK_OF_COPY_OUTSIDE_BLOCKS &&
            !(key.scope = inlined_scope_at(loops->copy->inlined, node->address)))
            continue;
        Instances *instances = g_hash_table_lookup(set, &key);
        if (!instances) {
            key.nodes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
            g_hash_table_add(set, instances = g_memdup2(&key, sizeof key));
        }
        g_array_append_val(instances->nodes, i);
        instances->is_in_own_loop |= loops->nodes[i].is_in_own_loop;
        if (node->rank < instances->first->rank)
            instances->first = node;
    }
    return set;
}

uint32_t instance_lanes(const CopyLoops *loops, uint32_t node)
{
    const FlowNode *instance = &loops->graph->nodes[node];
    return instance->is_arithmetic ? MAX(instance->operation.count, 1) : 1;
}

InstanceCount instances_in_loop(const CopyLoops *loops, const Instances *instances, uint32_t loop)
{
    InstanceCount instances_here = {0, UINT32_MAX};
    for (uint32_t i = 0; i < instances->nodes->len; i++) {
        const uint32_t node = instances_node(instances, i);
        if (loops->nodes[node].loop == loop)
            instances_here =
                (InstanceCount){instances_here.count + 1,
                                MIN(instances_here.narrowest, instance_lanes(loops, node))};
    }
    return instances_here;
}
