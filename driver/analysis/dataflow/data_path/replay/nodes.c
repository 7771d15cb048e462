#include "driver/analysis/dataflow/data_path/replay/nodes.h"

#include <string.h>

/* No basic block comes near this many nodes, and a repeated instruction checks for itself. */
enum { SPARE_NODES = 1 << 19 };

/* Only the pages that are written take memory. */
Nodes nodes_make(void)
{
    Nodes nodes = {g_new0(GraphNode, GRAPH_MAX_NODES),
                   g_new0(NodeFacts, GRAPH_MAX_NODES),
                   g_new0(uint8_t, GRAPH_MAX_NODES),
                   FIRST_NODE,
                   .kinds = g_array_new(FALSE, TRUE, sizeof(NodeKind)),
                   .elements = g_array_new(FALSE, TRUE, sizeof(uint32_t))};
    ARRAY_SLOT(nodes.kinds, NodeKind, 0)->key.form = FORM_JOIN;
    ARRAY_SLOT(nodes.kinds, NodeKind, KIND_OF_JOINS)->key =
        (KindKey){FORM_JOIN, .is_truncatable = true};
    ARRAY_SLOT(nodes.kinds, NodeKind, KIND_OF_CALLS)->key.form = FORM_CALL;
    g_array_set_size(nodes.elements, 1);
    return nodes;
}

void nodes_clear(Nodes *nodes)
{
    g_free(nodes->all);
    g_free(nodes->facts);
    g_free(nodes->uses);
    g_array_unref(nodes->kinds);
    g_array_unref(nodes->elements);
}

bool nodes_are_full(const Nodes *nodes)
{
    return nodes->count > GRAPH_MAX_NODES - SPARE_NODES;
}

uint32_t nodes_find_kind(Nodes *nodes, LiftedSite *site, const KindKey *key)
{
    for (uint32_t kind = site->first_kind; kind; kind = nodes_kind_at(nodes, kind)->next)
        if (memcmp(&nodes_kind_at(nodes, kind)->key, key, sizeof *key) == 0)
            return kind;
    g_array_append_vals(nodes->kinds, &(NodeKind){*key, site->first_kind, site}, 1);
    return site->first_kind = nodes->kinds->len - 1;
}

uint32_t nodes_add(Nodes *nodes, uint32_t kind, uint32_t size, const NodeInput *inputs,
                   uint32_t count)
{
    g_assert(nodes->count < GRAPH_MAX_NODES);
    GraphNode node = {kind};
    NodeFacts facts = {.size = (uint8_t)size};
    for (uint32_t i = 0, used = 0; i < count; i++) {
        if (!inputs[i].node)
            continue;
        const uint32_t bytes = inputs[i].bytes;
        facts.reads |= (uint32_t)((bytes > 1) + (bytes > 2) + (bytes > 4)) << 2 * used;
        node.inputs[used++] = inputs[i].node;
        nodes->facts[inputs[i].node].flags |= kind == KIND_OF_JOINS ? 0 : NODE_USED;
    }
    nodes->all[nodes->count] = node;
    nodes->facts[nodes->count] = facts;
    return nodes->count++;
}

uint32_t nodes_join(Nodes *nodes, uint32_t a, uint32_t b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    const uint32_t join = nodes_add(nodes, KIND_OF_JOINS, sizeof(uint64_t),
                                    (const NodeInput[]){whole_input(a), whole_input(b)}, 2);
    nodes->facts[join].flags = nodes->facts[a].flags & nodes->facts[b].flags & NODE_TEST;
    nodes->uses[join] = (nodes->uses[a] | nodes->uses[b]) & FROM_STATE;
    return join;
}
