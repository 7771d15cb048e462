#include "driver/analysis/dataflow/data_path/replay/pruning.h"

/* While the live nodes are found, NodeFacts.extra is how many bytes of the result are needed. */
enum { ALL_BYTES = UINT8_MAX };

static bool is_operation(const NodeKind *kind)
{
    return kind->key.form == FORM_OPERATION || kind->key.form == FORM_HELPER;
}

/* A scalar result that nothing reads is still the program's work. A lane may only be filler. */
static bool is_root(const Nodes *nodes, uint32_t node)
{
    const NodeKind *kind = nodes_kind(nodes, node);
    return nodes_have(nodes, node, NODE_ROOT) || kind->key.form >= FORM_CALL ||
           (is_operation(kind) && !nodes_have(nodes, node, NODE_USED | NODE_LANE));
}

static void need_inputs(Nodes *nodes, uint32_t node)
{
    NodeKind *kind = nodes_kind(nodes, node);
    const NodeFacts *facts = &nodes->facts[node];
    const uint32_t needed = facts->extra ? facts->extra : ALL_BYTES;
    kind->used_bytes = (uint8_t)MAX(kind->used_bytes, needed);
    if (kind->site)
        kind->site->has_live_node |= is_operation(kind);
    for (uint32_t i = 0; i < GRAPH_MAX_INPUTS && nodes->all[node].inputs[i]; i++) {
        NodeFacts *input = &nodes->facts[nodes->all[node].inputs[i]];
        const uint32_t power = facts->reads >> 2 * i & 3,
                       read = power == 3 ? ALL_BYTES : 1U << power;
        input->flags |= input->flags & NODE_LIVE ? NODE_SHARED : NODE_LIVE;
        input->extra = MAX(input->extra, kind->key.is_truncatable ? MIN(read, needed) : read);
    }
}

static void find_live(Nodes *nodes)
{
    for (uint32_t node = FIRST_NODE; node < nodes->count; node++) {
        nodes->facts[node].flags &= ~(NODE_LIVE | NODE_SHARED);
        nodes->facts[node].extra = 0;
    }
    for (uint32_t node = nodes->count; node-- > FIRST_NODE;) {
        if (is_root(nodes, node))
            nodes->facts[node].flags |= NODE_LIVE;
        if (nodes_have(nodes, node, NODE_LIVE))
            need_inputs(nodes, node);
    }
}

/* No compiler emits a vector instruction of which no lane is ever of use, so the program wanted
 * it. Returns whether there was one. */
static bool keep_unread_vectors(Nodes *nodes)
{
    bool has_any = false;
    for (uint32_t node = FIRST_NODE; node < nodes->count; node++) {
        const NodeKind *kind = nodes_kind(nodes, node);
        if (nodes_have(nodes, node, NODE_LIVE | NODE_USED) || !is_operation(kind) ||
            kind->site->has_live_node)
            continue;
        nodes_mark(nodes, node, NODE_ROOT);
        has_any = true;
    }
    return has_any;
}

static bool is_sum(const Nodes *nodes, uint32_t node)
{
    return nodes_have(nodes, node, NODE_LIVE) && nodes_kind(nodes, node)->key.group == GROUP_SUM;
}

/* A sum that is done in lanes starts from a zero in each, where the source has one. This makes the
 * others joins. NodeFacts.extra is the addition of zero that a sum goes back to. */
static void drop_extra_zeros(Nodes *nodes)
{
    for (uint32_t node = FIRST_NODE; node < nodes->count; node++) {
        uint32_t zero = is_sum(nodes, node) && nodes_have(nodes, node, NODE_FROM_ZERO) ? node : 0;
        for (uint32_t i = 0; i < 2 && is_sum(nodes, node); i++) {
            const uint32_t input = nodes->all[node].inputs[i];
            const uint32_t other =
                nodes_have(nodes, input, NODE_SHARED) ? 0 : nodes->facts[input].extra;
            if (zero && other && nodes_have(nodes, other, NODE_LANE))
                nodes->all[other].kind = KIND_OF_JOINS;
            else if (other && zero && nodes_have(nodes, zero, NODE_LANE))
                nodes->all[zero].kind = KIND_OF_JOINS;
            zero = other && (!zero || nodes->all[zero].kind == KIND_OF_JOINS) ? other : zero;
        }
        nodes->facts[node].extra = zero;
    }
}

/* NodeFacts.extra becomes each node's new number. */
static void compact(Nodes *nodes)
{
    uint32_t count = 0;
    for (uint32_t node = FIRST_NODE; node < nodes->count; node++) {
        if (!nodes_have(nodes, node, NODE_LIVE))
            continue;
        const NodeKind *kind = nodes_kind(nodes, node);
        const bool is_address = kind->key.form == FORM_HELPER && !kind->feeds_data;
        GraphNode kept = {is_address ? KIND_OF_JOINS : nodes->all[node].kind,
                          {PROFILE_NONE, PROFILE_NONE, PROFILE_NONE}};
        uint32_t inputs = 0;
        for (uint32_t i = 0; i < GRAPH_MAX_INPUTS && nodes->all[node].inputs[i]; i++) {
            const uint32_t input = nodes->facts[nodes->all[node].inputs[i]].extra;
            const bool is_repeated =
                kept.kind == KIND_OF_JOINS && (input == kept.inputs[0] || input == kept.inputs[1]);
            if (input != PROFILE_NONE && !is_repeated)
                kept.inputs[inputs++] = input;
        }
        const bool is_needless = kept.kind == KIND_OF_JOINS && inputs < 2;
        nodes->facts[node].extra = is_needless ? kept.inputs[0] : count;
        if (!is_needless) {
            nodes_kind_at(nodes, kept.kind)->count++;
            nodes->all[count++] = kept;
        }
    }
    nodes->count = count;
}

void prune_nodes(Nodes *nodes)
{
    find_live(nodes);
    if (keep_unread_vectors(nodes))
        find_live(nodes);
    drop_extra_zeros(nodes);
    compact(nodes);
}
