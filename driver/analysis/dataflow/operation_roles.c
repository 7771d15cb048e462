/* These are the rules, which docs/dataflow.md explains.
 *
 * A counter is a cycle of additions whose steps do not vary. A value varies if it comes from memory
 * at changing addresses, or from floating point, by any way but a counter. The data path is
 * everything that leads to floating point, to an output, or to a decision on values that vary or
 * that took some computing; it stops at the counters. The rest serves addresses or loops. */
#include "driver/analysis/dataflow/operation_roles.h"

#include "driver/analysis/dataflow/source_cycles.h"

static bool is_loop_counter(const Node *node)
{
    return node->is_lane_index ||
           (node->is_counter && (node->reaches_address || node->reaches_branch));
}

/* Vector code that computes with its loop's counter keeps a copy of it in each lane. It steps those
 * copies, and offsets them for an unrolled turn, by constants. */
static void find_lane_indexes(const LoopFacts *loops, const Node *nodes, const GPtrArray *order)
{
    for (uint32_t i = order->len; i-- > 0;) {
        Node *node = order->pdata[i];
        bool has_index = node->is_counter, has_other = false;
        for (const Edge *edge = node->in; edge; edge = edge->next_in) {
            has_index |= edge->from->is_lane_index;
            has_other |= edge->from != node && !edge->from->is_lane_index &&
                         (edge->from->kinds || edge->from->changes);
        }
        node->is_lane_index = has_index && !has_other && node->kinds == KIND(ADD) &&
                              !node->varies &&
                              loop_facts_is_vector(loops, (uint32_t)(node - nodes));
    }
}

static bool is_data(const Node *node)
{
    return node->is_data;
}

/* A counter that nothing uses, but whose start or step serves an address, is a pointer for code
 * that did not run, such as the remainder of an unrolled loop. */
static bool is_unused_pointer(const Node *node)
{
    if (!node->is_counter || node->reaches_branch || node->reaches_output)
        return false;
    for (const Edge *edge = node->in; edge; edge = edge->next_in)
        if (edge->from->cycle != node->cycle && edge->from->reaches_address)
            return true;
    return false;
}

static void find_split_loops(LoopFacts *loops, const Node *nodes, uint32_t count)
{
    for (const Node *node = nodes; node < nodes + count; node++)
        for (const Edge *edge = node->in; node->is_counter && edge; edge = edge->next_in)
            if (edge->from->cycle == node->cycle)
                loop_facts_compare_steps(loops, (uint32_t)(node - nodes),
                                         (uint32_t)(edge->from - nodes));
}

static void find_loop_tests(const SourceGraph *graph, const LoopFacts *loops, Node *nodes,
                            const GPtrArray *order)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, graph->tests);
    for (uint32_t source, branch; graph_next_pair(&iterator, &source, &branch);) {
        Node *tested = &nodes[source];
        tested->is_decided_on |=
            !(nodes[branch].uses & USE_IN_LIBRARY) && loop_facts_is_decision(loops, branch);
        if (!loop_facts_is_choice(loops, branch)) {
            tested->reaches_loop_test = true;
            continue;
        }
        const Edge *edge = tested->in;
        while (edge && !edge->from->is_counter)
            edge = edge->next_in;
        const Node *counter = tested->is_counter || !edge ? tested : edge->from;
        counter->cycle->choices += loop_facts_executions(loops, branch);
    }
    spread_back(order, offsetof(Node, reaches_loop_test), NULL);
}

/* A step that runs in every turn, and whose result only some turns keep, is as uneven as one that
 * some turns skip. The step before it then gets its own result at times. */
static bool drops_steps(const LoopFacts *loops, const Node *nodes, const GArray *steps)
{
    bool has_short_cut = false;
    for (uint32_t i = 0; i < steps->len; i++) {
        const uint32_t step = g_array_index(steps, uint32_t, i);
        if (loop_facts_executions(loops, step) !=
            loop_facts_executions(loops, g_array_index(steps, uint32_t, 0)))
            return false;
        for (const Edge *edge = nodes[step].in; edge; edge = edge->next_in)
            has_short_cut |= edge->from == edge->to;
    }
    return has_short_cut && steps->len > 1;
}

/* A position has one kind of step, however the compiler has unrolled its loop. */
static bool mixes_steps(const Node *nodes, const GArray *steps)
{
    uint32_t by_constant = 0;
    for (uint32_t i = 0; i < steps->len; i++)
        by_constant += nodes[g_array_index(steps, uint32_t, i)].has_one_input;
    return by_constant > 0 && by_constant < steps->len;
}

/* A cycle of additions that only chooses a way through a loop's body is mostly a position, such as
 * an image's row or the compiler's copy of the loop's counter. It is the algorithm's state if some
 * ways take further steps that no test follows, as with a modulator's accumulator. */
static void find_accumulators(const LoopFacts *loops, Node *nodes, uint32_t count)
{
    g_autoptr(GHashTable) steps_of =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (uint32_t i = 0; i < count; i++) {
        const Node *node = &nodes[i];
        if (!node->is_counter || !node->kinds || !node->reaches_branch || node->reaches_address ||
            node->reaches_loop_test)
            continue;
        if (!g_hash_table_contains(steps_of, node->cycle))
            g_hash_table_insert(steps_of, node->cycle, g_array_new(FALSE, FALSE, sizeof i));
        g_array_append_val(g_hash_table_lookup(steps_of, node->cycle), i);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, steps_of);
    for (void *cycle, *steps; g_hash_table_iter_next(&iterator, &cycle, &steps);) {
        uint64_t taken = 0;
        for (uint32_t i = 0; i < ((GArray *)steps)->len; i++)
            taken += loop_facts_executions(loops, g_array_index((GArray *)steps, uint32_t, i));
        if (taken <= ((Node *)cycle)->choices ||
            (loop_facts_step_evenly(loops, steps) && !drops_steps(loops, nodes, steps) &&
             !mixes_steps(nodes, steps)))
            g_hash_table_iter_remove(&iterator);
    }
    for (Node *node = nodes; node < nodes + count; node++)
        node->is_counter &= !g_hash_table_contains(steps_of, node->cycle);
}

/* A counter that steps only when input data says so, and whose value chooses ways through a loop,
 * is the algorithm's state. A timer is one, and so is the step index of an ADPCM codec. Returns
 * whether there was any. */
static bool mark_states(SourceGraph *graph, const LoopFacts *loops, const SourceRole *roles)
{
    enum { MAX_NESTING = 8 };
    bool has_any = false;
    for (uint32_t i = 0; i < graph->uses->len; i++) {
        uint32_t guard = roles[i].only_chooses ? loop_facts_guard(loops, i) : 0;
        for (uint32_t k = 0; guard && k < MAX_NESTING && loop_facts_is_choice(loops, guard); k++) {
            if (roles[guard].branches_on_data) {
                graph_use(graph, i, USE_AS_STATE);
                has_any = true;
            }
            guard = loop_facts_guard(loops, guard);
        }
    }
    return has_any;
}

/* Returns whether the node only scales an index, or adds an index to a base. The nodes that use its
 * result must have been judged already. */
static bool ends_address(const Node *node)
{
    if (node->kinds & ~(KIND(ADD) | KIND(SUB) | KIND(SHIFT)) || node->is_float || node->is_cyclic ||
        node->uses & USE_OUTPUT)
        return false;
    for (const Edge *edge = node->out; edge; edge = edge->next_out)
        if (!edge->to->ends_address && !is_loop_counter(edge->to))
            return false;
    const bool is_direct = node->uses & USE_ADDRESS;
    return node->reaches_address &&
           (is_direct || __builtin_popcount(operands_with(node, false)) < 2);
}

/* A compiler also tests a counter's first value, to skip an empty loop. */
static bool is_or_starts_counter(const Node *node)
{
    for (const Edge *edge = node->out; edge; edge = edge->next_out)
        if (is_loop_counter(edge->to))
            return true;
    return is_loop_counter(node);
}

/* Unoptimised code turns a test's outcome into a value, and may return that, before it branches.
 * The node's inputs must have been judged already. */
static bool tests_counter(const Node *node)
{
    const bool only_sets_flags = node->kinds == KIND(SUB) && node->uses == USE_BRANCH && !node->out;
    const bool only_ends_loop = node->reaches_loop_test && !node->reaches_output;
    const bool compares = only_sets_flags || (node->kinds == KIND(COMPARE) &&
                                              (node->uses & USE_BRANCH || only_ends_loop));
    const bool passes_on = only_ends_loop && !(node->kinds & ~(KIND(COMPARE) | KIND(LOGIC))) &&
                           (!node->kinds || node->has_one_input);
    for (const Edge *edge = node->in; edge; edge = edge->next_in)
        if ((compares && is_or_starts_counter(edge->from)) ||
            (passes_on && edge->from->tests_counter))
            return true;
    return false;
}

/* Finds the work behind decisions such as `n % i == 0`, which use no data from memory: products,
 * quotients and recurrences that serve no address and no loop's counter, and what is made of them.
 * In a function that computes with input data, `i % 3 == 0` only picks the turns that do. */
static void find_computed(const LoopFacts *loops, const Node *nodes, const GPtrArray *order)
{
    g_autoptr(GHashTable) with_input = g_hash_table_new(NULL, NULL);
    for (uint32_t i = order->len; i-- > 0;) {
        Node *node = order->pdata[i];
        node->tests_counter = tests_counter(node);
        if (node->varies && node->kinds)
            g_hash_table_add(
                with_input, GUINT_TO_POINTER(loop_facts_function(loops, (uint32_t)(node - nodes))));
        node->reaches_loop = is_loop_counter(node) || node->tests_counter;
    }
    spread_back(order, offsetof(Node, reaches_loop), NULL);
    for (uint32_t i = order->len; i-- > 0;) {
        Node *node = order->pdata[i];
        if (node->reaches_address || node->reaches_loop)
            continue;
        const bool picks_turns =
            node->changes && !node->varies &&
            g_hash_table_contains(
                with_input, GUINT_TO_POINTER(loop_facts_function(loops, (uint32_t)(node - nodes))));
        node->is_computed = (node->kinds & (KIND(MUL) | KIND(DIV)) && !picks_turns) ||
                            (node->kinds && node->is_cyclic);
        for (const Edge *edge = node->in; edge; edge = edge->next_in)
            node->is_computed |= edge->from->is_computed;
    }
}

/* Returns whether the node is on the data path for its own sake, and not just for what it leads
 * to. */
static bool is_data_itself(const Node *node)
{
    if (node->is_float || node->is_computed)
        return true;
    if (is_loop_counter(node) || !node->kinds)
        return false;
    if (node->varies)
        return !node->ends_address && !node->tests_counter;
    if (node->is_cyclic && node->uses & USE_OUTPUT)
        return true;
    if (node->is_decided_on && !node->changes && !node->reaches_address)
        return true;
    return !node->reaches_address &&
           (node->uses & USE_OUTPUT || !node->reaches_branch || node->is_cyclic);
}

static bool may_be_state(const Node *node)
{
    const Node *counter = node;
    for (const Edge *edge = node->in; node->tests_counter && edge; edge = edge->next_in)
        counter = edge->from->is_counter ? edge->from : counter;
    return counter->is_counter && counter->reaches_branch && !counter->reaches_address &&
           !counter->reaches_loop_test;
}

static void describe_users(const SourceGraph *graph, SourceRole *roles)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, graph->tests);
    for (uint32_t tested, branch; graph_next_pair(&iterator, &tested, &branch);)
        roles[branch].branches_on_data |= roles[tested].decides;
    g_hash_table_iter_init(&iterator, graph->addresses);
    for (uint32_t part, access; graph_next_pair(&iterator, &part, &access);)
        roles[access].is_indexed |= roles[part].changes;
}

static SourceRole *classify(const SourceGraph *graph, LoopFacts *loops)
{
    const uint32_t count = graph->uses->len;
    SourceCycles cycles = source_cycles_find(graph);
    Node *nodes = cycles.nodes;
    const GPtrArray *order = cycles.order;
    for (Node *node = nodes; node < nodes + count; node++) {
        node->reaches_address = node->uses & USE_ADDRESS;
        node->reaches_branch = node->uses & USE_BRANCH;
        node->reaches_output = node->uses & USE_OUTPUT || node->is_float;
    }
    spread_back(order, offsetof(Node, reaches_address), NULL);
    spread_back(order, offsetof(Node, reaches_branch), NULL);
    spread_back(order, offsetof(Node, reaches_output), NULL);
    for (Node *node = nodes; node < nodes + count; node++)
        node->reaches_address |= is_unused_pointer(node);
    spread_back(order, offsetof(Node, reaches_address), NULL);
    find_split_loops(loops, nodes, count);
    find_loop_tests(graph, loops, nodes, order);
    find_accumulators(loops, nodes, count);
    find_lane_indexes(loops, nodes, order);
    find_computed(loops, nodes, order);
    for (uint32_t i = 0; i < order->len; i++) {
        Node *node = order->pdata[i];
        node->ends_address = ends_address(node);
        node->is_data = is_data_itself(node);
    }
    spread_back(order, offsetof(Node, is_data), is_loop_counter);

    /* A counter controls its loop only if no data lies between it and the branch. */
    for (Node *node = nodes; node < nodes + count; node++)
        node->reaches_branch = node->uses & USE_BRANCH && !node->is_data;
    spread_back(order, offsetof(Node, reaches_branch), is_data);
    SourceRole *roles = g_new0(SourceRole, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const Node *node = &nodes[i];
        const bool is_address =
            node->reaches_address && !(node->is_counter && node->reaches_branch);
        const OperationRole role = is_address ? FOR_ADDRESS : FOR_CONTROL;
        const bool decides =
            (node->uses & USE_BRANCH && (node->is_data || (node->varies && !node->kinds))) ||
            (node->uses & USE_TARGET && node->varies);
        roles[i] =
            (SourceRole){node->is_data ? FOR_DATA : role,
                         node->is_recurrent,
                         decides,
                         node->changes,
                         node->varies,
                         node->is_counter,
                         .only_chooses = node->is_counter && node->kinds && node->reaches_branch &&
                                         (node->reaches_output || !node->reaches_address) &&
                                         !node->reaches_loop_test,
                         .may_be_state = may_be_state(node)};
    }
    describe_users(graph, roles);
    source_cycles_clear(&cycles);
    return roles;
}

/* This adds an edge from each part of an address to the value that is loaded, so it comes last. */
static void find_chases(SourceGraph *graph, SourceRole *roles)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, graph->addresses);
    for (uint32_t part, access; graph_next_pair(&iterator, &part, &access);)
        graph_add_edge(graph, part, access + 1, 0);
    SourceCycles cycles = source_cycles_find(graph);
    g_hash_table_iter_init(&iterator, graph->addresses);
    for (uint32_t part, access; graph_next_pair(&iterator, &part, &access);)
        roles[access].chases |= cycles.nodes[part].cycle == cycles.nodes[access + 1].cycle;
    source_cycles_clear(&cycles);
}

/* A load that ran only once in a call, as in the remainder of an unrolled loop, is known to read an
 * array only once its address is known to come from a counter. */
SourceRole *graph_find_roles(SourceGraph *graph, LoopFacts *loops)
{
    g_autofree SourceRole *roles = classify(graph, loops);
    bool has_news = mark_states(graph, loops, roles);
    for (uint32_t i = 0; i + 1 < graph->uses->len; i++) {
        const uint8_t uses = g_array_index(graph->uses, uint8_t, i + 1);
        if (roles[i].is_indexed && uses & USE_LOADED && !(uses & USE_VARYING)) {
            graph_use(graph, i + 1, USE_VARYING);
            has_news = true;
        }
    }
    SourceRole *final = has_news ? classify(graph, loops) : g_steal_pointer(&roles);
    find_chases(graph, final);
    return final;
}
