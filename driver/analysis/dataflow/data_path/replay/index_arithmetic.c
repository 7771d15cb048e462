#include "driver/analysis/dataflow/data_path/replay/index_arithmetic.h"

/* What all the live nodes of one kind have shown. */
typedef struct {
    uint8_t uses;
    bool has_other_input; /* Some node is made of more than bounds, arguments and counters. */
    bool has_bound, has_test, has_lane;
} KindFacts;

static bool is_integer_operation(const NodeKind *kind)
{
    return kind->key.form == FORM_HELPER
               ? *kind->type == 'i'
               : kind->key.form == FORM_OPERATION && kind->key.type < TYPE_BF16;
}

/* Sums, and products and shifts to the left, scale an index and add it to a base. Whatever is done
 * to counters alone, such as reducing one to the size of a ring, is no more than that. */
static bool may_only_scale(const NodeKind *kind)
{
    return is_integer_operation(kind) &&
           (!kind->site->role.varies ||
            (kind->key.is_truncatable && kind->key.operation != OPERATION_LOGIC));
}

static uint8_t uses_of_inputs(const Nodes *nodes, uint32_t node)
{
    const NodeKind *kind = nodes_kind(nodes, node);
    const uint8_t uses = nodes->uses[node];
    if (kind->key.form == FORM_LOAD || kind->key.form == FORM_STORE)
        return 0;
    if (nodes_have(nodes, node, NODE_TEST))
        return kind->key.form == FORM_JOIN ? 0 : USED_IN_WORK;
    if (kind->key.form == FORM_JOIN || may_only_scale(kind))
        return uses;
    return uses | USED_IN_WORK | (is_integer_operation(kind) ? 0 : USED_IN_RESULT);
}

/* Returns whether a node is a bound that was loaded, or is made of nothing but such. */
static bool note_inputs(const Nodes *nodes, uint32_t node, KindFacts *facts)
{
    const NodeKind *kind = nodes_kind(nodes, node);
    if (kind->key.form == FORM_LOAD)
        return facts->uses & USED_IN_BOUND;
    bool has_other = kind->key.form == FORM_STORE;
    for (uint32_t i = 0; i < GRAPH_MAX_INPUTS && nodes->all[node].inputs[i]; i++) {
        const uint32_t input = nodes->all[node].inputs[i];
        has_other |= !(nodes->uses[input] & MADE_OF_BOUNDS);
        facts->has_bound |= nodes->uses[input] & MADE_OF_BOUNDS && nodes->uses[input] & HAS_BOUND;
    }
    facts->has_other_input |= has_other;
    return !has_other;
}

/* Vector code makes a mask where scalar code would branch on its counters. */
static bool masks_turns(const NodeKind *kind, const KindFacts *facts)
{
    return is_integer_operation(kind) && facts->has_lane && !facts->has_other_input &&
           (facts->has_test || !kind->site->role.varies) && !kind->site->role.is_recurrent &&
           (facts->has_test || !(facts->uses & USED_IN_RESULT));
}

void index_arithmetic_find(Nodes *nodes)
{
    KindFacts *facts = g_new0(KindFacts, nodes->kinds->len);
    bool has_input = false;
    for (uint32_t node = nodes->count; node-- > FIRST_NODE;) {
        if (!nodes_have(nodes, node, NODE_LIVE))
            continue;
        facts[nodes->all[node].kind].uses |= nodes->uses[node];
        const NodeKind *kind = nodes_kind(nodes, node);
        has_input |= kind->key.form == FORM_LOAD && !kind->is_compilers_table;
        facts[nodes->all[node].kind].has_lane |= nodes_have(nodes, node, NODE_LANE);
        facts[nodes->all[node].kind].has_test |= nodes_have(nodes, node, NODE_TEST);
        for (uint32_t i = 0; i < GRAPH_MAX_INPUTS; i++)
            nodes->uses[nodes->all[node].inputs[i]] |= uses_of_inputs(nodes, node);
    }
    for (uint32_t node = FIRST_NODE; node < nodes->count; node++) {
        if (!nodes_have(nodes, node, NODE_LIVE) ||
            !note_inputs(nodes, node, &facts[nodes->all[node].kind]))
            continue;
        nodes->uses[node] |=
            MADE_OF_BOUNDS | (nodes_kind(nodes, node)->key.form == FORM_LOAD ? HAS_BOUND : 0);
        for (uint32_t i = 0; i < GRAPH_MAX_INPUTS && nodes->all[node].inputs[i]; i++)
            nodes->uses[node] |= nodes->uses[nodes->all[node].inputs[i]] & HAS_BOUND;
    }
    for (uint32_t i = 0; i < nodes->kinds->len; i++) {
        NodeKind *kind = nodes_kind_at(nodes, i);
        const uint8_t uses = facts[i].uses;
        if (kind->is_compilers_table) {
            kind->is_index_arithmetic = !(uses & (USED_IN_RESULT | USED_IN_WORK));
            continue;
        }
        if (has_input && masks_turns(kind, &facts[i])) {
            kind->is_index_arithmetic = true;
            continue;
        }
        /* A compiler's test for an empty loop chooses the loop's results, but is still its bound.
         */
        const bool skips_loop = facts[i].has_test && uses & USED_IN_BOUND;
        kind->is_index_arithmetic =
            is_integer_operation(kind) && (skips_loop || !(uses & USED_IN_RESULT)) &&
            ((facts[i].has_bound && !facts[i].has_other_input) ||
             ((may_only_scale(kind) || kind->key.operation == OPERATION_SHIFT) &&
              !facts[i].has_test && uses & USED_IN_ADDRESS && !(uses & USED_IN_WORK)));
    }
    g_free(facts);
}
