#include "driver/analysis/dataflow/data_path/replay/pruning.h"

#include "driver/analysis/dataflow/data_path/replay/index_arithmetic.h"

/* While the live nodes are found, NodeFacts.extra is how many bytes of the result are needed. */
enum { ALL_BYTES = UINT8_MAX };

static bool is_operation(const NodeKind *kind)
{
    return kind->key.form == FORM_OPERATION || kind->key.form == FORM_HELPER;
}

static bool is_from_data(const NodeKind *kind)
{
    return kind->key.form == FORM_HELPER ||
           (kind->key.form == FORM_OPERATION &&
            (kind->site->role.varies ||
             (kind->site->role.is_recurrent && !kind->site->role.is_counter)));
}

/* A scalar that comes from data or from a recurrence is the program's work even if nothing reads
 * it. Anything else that is unread is the compiler's: a lane that is filler, or a pointer for code
 * that did not run. */
static bool is_root(const Nodes *nodes, uint32_t node)
{
    const NodeKind *kind = nodes_kind(nodes, node);
    const bool is_bypassed =
        nodes_have(nodes, node, NODE_NEGATION) && nodes_have(nodes, node, NODE_USED);
    const bool is_only_kept =
        is_operation(kind) && !is_from_data(kind) && !nodes_have(nodes, node, NODE_TEST);
    return (nodes_have(nodes, node, NODE_ROOT) && !is_bypassed && !is_only_kept) ||
           kind->key.form >= FORM_CALL ||
           (is_from_data(kind) && !nodes_have(nodes, node, NODE_USED | NODE_LANE));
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
        for (uint32_t i = 0; nodes->all[node].kind == KIND_OF_JOINS && i < GRAPH_MAX_INPUTS; i++)
            nodes_mark(nodes, nodes->all[node].inputs[i],
                       nodes_have(nodes, node, NODE_USED | NODE_LIVE) ? NODE_USED : 0);
        if (nodes_have(nodes, node, NODE_LIVE))
            need_inputs(nodes, node);
    }
}

/* If no lane of a vector instruction is ever of use, the program wanted it. The exception is the
 * shift with which GCC makes the upper halves of a 64-bit one, even where it then drops them.
 * Returns whether there was one. */
static bool keep_unread_vectors(Nodes *nodes)
{
    bool has_any = false;
    for (uint32_t node = FIRST_NODE; node < nodes->count; node++) {
        const NodeKind *kind = nodes_kind(nodes, node);
        if (nodes_have(nodes, node, NODE_LIVE | NODE_USED | NODE_NEGATION) || !is_from_data(kind) ||
            kind->site->has_live_node ||
            (kind->key.form == FORM_OPERATION && kind->key.operation == OPERATION_SHIFT))
            continue;
        nodes_mark(nodes, node, NODE_ROOT);
        has_any = true;
    }
    return has_any;
}

static OperationGroup group_of(const Nodes *nodes, uint32_t node)
{
    return nodes_kind(nodes, node)->key.group;
}

/* Returns the operation whose result only this input takes, by way of any choices, or else 0. */
static uint32_t sole_source(const Nodes *nodes, uint32_t input)
{
    return nodes_have(nodes, input, NODE_SHARED) ? 0 : nodes->facts[input].extra;
}

/* A reduction that is done in lanes starts from a constant in each, where the source has one. This
 * makes the other starts joins. NodeFacts.extra is the start that a node goes back to. */
static void drop_extra_starts(Nodes *nodes)
{
    for (uint32_t node = FIRST_NODE; node < nodes->count; node++) {
        const OperationGroup group = group_of(nodes, node);
        const uint32_t *inputs = nodes->all[node].inputs;
        uint32_t start = group && nodes_have(nodes, node, NODE_FROM_CONSTANT) ? node : 0;
        if (nodes->all[node].kind == KIND_OF_JOINS)
            start = sole_source(nodes, inputs[0]);
        for (uint32_t i = 0; i < 2 && group && nodes_have(nodes, node, NODE_LIVE); i++) {
            const uint32_t other = sole_source(nodes, inputs[i]);
            if (!other || group_of(nodes, other) != group)
                continue;
            const uint32_t extra = nodes_have(nodes, other, NODE_LANE) ? other : start;
            if (start && nodes_have(nodes, extra, NODE_LANE))
                nodes->all[extra].kind = KIND_OF_JOINS;
            start = !start || extra == start ? other : start;
        }
        nodes->facts[node].extra = start;
    }
}

/* The nodes that are kept so far. NodeFacts.extra is each node's new number. */
typedef struct {
    Nodes *nodes;
    uint32_t count;
    GHashTable *tests; /* This maps a choice that is left out to the new number of its test. */
} Compaction;

/* Returns the node's new number. A join of a single node is that node. */
static uint32_t keep(Compaction *compaction, uint32_t kind, const uint32_t inputs[GRAPH_MAX_INPUTS])
{
    GraphNode node = {kind, {PROFILE_NONE, PROFILE_NONE, PROFILE_NONE}};
    uint32_t count = 0;
    for (uint32_t i = 0; i < GRAPH_MAX_INPUTS; i++)
        if (inputs[i] != PROFILE_NONE &&
            (kind != KIND_OF_JOINS || (inputs[i] != node.inputs[0] && inputs[i] != node.inputs[1])))
            node.inputs[count++] = inputs[i];
    if (kind == KIND_OF_JOINS && count < 2)
        return node.inputs[0];
    nodes_kind_at(compaction->nodes, kind)->count++;
    compaction->nodes->all[compaction->count] = node;
    return compaction->count++;
}

static uint32_t keep_join(Compaction *compaction, uint32_t a, uint32_t b)
{
    return keep(compaction, KIND_OF_JOINS, (const uint32_t[]){a, b, PROFILE_NONE});
}

/* Returns the test that a sum has yet to wait for, or PROFILE_NONE. */
static uint32_t take_test(Compaction *compaction, uint32_t node)
{
    gpointer test = GUINT_TO_POINTER(PROFILE_NONE);
    if (nodes_have(compaction->nodes, node, NODE_SUBTOTAL) &&
        !g_hash_table_steal_extended(compaction->tests, GUINT_TO_POINTER(node), NULL, &test))
        return PROFILE_NONE;
    return GPOINTER_TO_UINT(test);
}

/* Where tests choose the terms of a sum, each choice of a subtotal moves to the next term. The
 * total waits for the same tests, and its terms can be added in any order. */
static void compact_node(Compaction *compaction, uint32_t node)
{
    Nodes *nodes = compaction->nodes;
    const GraphNode old = nodes->all[node];
    const NodeKind *kind = nodes_kind(nodes, node);
    const bool is_sum = kind->key.group == GROUP_SUM && !kind->is_index_arithmetic,
               has_one_use = !nodes_have(nodes, node, NODE_SHARED | NODE_ROOT);
    const bool chooses_subtotal = old.kind == KIND_OF_JOINS && has_one_use && !old.inputs[2] &&
                                  nodes_have(nodes, old.inputs[0], NODE_SUBTOTAL);
    uint32_t inputs[GRAPH_MAX_INPUTS];
    for (uint32_t i = 0; i < GRAPH_MAX_INPUTS; i++)
        inputs[i] = old.inputs[i] ? nodes->facts[old.inputs[i]].extra : PROFILE_NONE;
    for (uint32_t i = 0; i < GRAPH_MAX_INPUTS; i++) {
        const uint32_t waiting = (is_sum && i < 2) || (chooses_subtotal && i == 0) ? 1 - i : i;
        inputs[waiting] =
            keep_join(compaction, inputs[waiting], take_test(compaction, old.inputs[i]));
    }
    if (chooses_subtotal)
        g_hash_table_insert(compaction->tests, GUINT_TO_POINTER(node), GUINT_TO_POINTER(inputs[1]));
    nodes_mark(nodes, node, chooses_subtotal || (is_sum && has_one_use) ? NODE_SUBTOTAL : 0);

    nodes->facts[node].extra =
        chooses_subtotal
            ? inputs[0]
            : keep(compaction, kind->is_index_arithmetic ? KIND_OF_JOINS : old.kind, inputs);
}

void prune_nodes(Nodes *nodes)
{
    find_live(nodes);
    if (keep_unread_vectors(nodes))
        find_live(nodes);
    index_arithmetic_find(nodes);
    drop_extra_starts(nodes);
    g_autoptr(GHashTable) tests = g_hash_table_new(NULL, NULL);
    Compaction compaction = {nodes, .tests = tests};
    for (uint32_t node = FIRST_NODE; node < nodes->count; node++)
        if (nodes_have(nodes, node, NODE_LIVE))
            compact_node(&compaction, node);
    nodes->count = compaction.count;
}
