#include "reports/schedule/timed_graph.h"

static const ProfileNodeKind *kind_at(const GArray *kinds, uint32_t index)
{
    return &g_array_index(kinds, ProfileNodeKind, index);
}

static TimedKind time_operation(const Model *model, GArray *resources, const char *op,
                                const char *type)
{
    TimedKind timed = {resources_add_unit(resources, model, op, type), ASSUMED_LATENCY};
    model_latency(model, op, type, &timed.latency);
    return timed;
}

static TimedKind time_kind(const Model *model, GArray *resources, const ProfileNodeKind *kind)
{
    TimedKind timed = {PROFILE_NONE};
    if (g_str_equal(kind->op, "load") || g_str_equal(kind->op, "store")) {
        timed = (TimedKind){kind->memory, .is_fixed = kind->is_fixed,
                            .role = g_str_equal(kind->op, "load") ? ROLE_LOAD : ROLE_STORE};
        if (kind->memory != PROFILE_NONE)
            model_latency(model, kind->op, NULL, &timed.latency);
    } else if (kind->type) {
        timed = time_operation(model, resources, kind->op, kind->type);
        timed.group = g_quark_from_string(kind->group);
    } else if (!g_str_equal(kind->op, "join")) {
        timed.role = g_str_equal(kind->op, "call") ? ROLE_CALL : ROLE_MARKER;
    }
    return timed;
}

/* Returns how many inputs read each node, counting no further than 2. */
static uint8_t *count_users(const TimedGraph *graph)
{
    uint8_t *users = g_new0(uint8_t, graph->nodes->len);
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        const uint32_t *inputs = timed_node(graph, i)->inputs;
        for (uint32_t k = 0; k < GRAPH_MAX_INPUTS && inputs[k] != PROFILE_NONE; k++)
            users[inputs[k]] += users[inputs[k]] < 2;
    }
    return users;
}

/* For each of the profile's n kinds k, the timed kind n + k is its fma. Kind 2n is a join. */
static void fuse(TimedGraph *graph, const Estimate *estimate, const uint8_t *users)
{
    const GArray *kinds = estimate->data_path->graph.kinds;
    bool *is_product = g_new0(bool, graph->kind_count), *is_sum = g_new0(bool, graph->kind_count);
    for (uint32_t i = 0; i < kinds->len; i++) {
        const ProfileNodeKind *kind = kind_at(kinds, i);
        if (kind->is_fused && kind->type && model_entry(estimate->model, "fma", kind->type)->line)
            (g_str_equal(kind->op, "mul") ? is_product : is_sum)[i] = true;
    }
    GraphNode *nodes = &g_array_index(graph->nodes, GraphNode, 0);
    for (GraphNode *node = nodes; node < nodes + graph->nodes->len; node++) {
        /* If the addend is a product too, the instruction's own is the later one. */
        uint32_t product = 0;
        for (uint32_t k = 0; is_sum[node->kind] && k < GRAPH_MAX_INPUTS; k++) {
            const uint32_t input = node->inputs[k];
            if (input != PROFILE_NONE && is_product[nodes[input].kind] && users[input] == 1)
                product = MAX(product, input);
        }
        if (product) {
            nodes[product].kind = 2 * kinds->len;
            node->kind += kinds->len;
        }
    }
    g_free(is_product);
    g_free(is_sum);
}

/* Only the kinds that nodes have are timed, so that a design gets no unit that it never uses. */
static void time_kinds(TimedGraph *graph, const Estimate *estimate, GArray *resources)
{
    const GArray *kinds = estimate->data_path->graph.kinds;
    bool *is_used = g_new0(bool, graph->kind_count);
    for (uint32_t i = 0; i < graph->nodes->len; i++)
        is_used[timed_node(graph, i)->kind] = true;
    for (uint32_t i = 0; i < graph->kind_count; i++) {
        if (!is_used[i] || i == 2 * kinds->len)
            graph->kinds[i] = (TimedKind){PROFILE_NONE};
        else if (i < kinds->len)
            graph->kinds[i] = time_kind(estimate->model, resources, kind_at(kinds, i));
        else
            graph->kinds[i] = time_operation(estimate->model, resources, "fma",
                                             kind_at(kinds, i - kinds->len)->type);
    }
    g_free(is_used);
}

static void find_calls(TimedGraph *graph)
{
    for (uint32_t i = 0; i < graph->nodes->len; i++)
        if (timed_kind(graph, i)->role == ROLE_CALL)
            g_array_append_val(graph->calls, i);
    g_array_append_val(graph->calls, graph->nodes->len);
}

/* An operation with a third input, such as a carry, does more than combine two values. */
static bool may_be_in_tree(const TimedGraph *graph, uint32_t node)
{
    return timed_kind(graph, node)->group && timed_node(graph, node)->inputs[2] == PROFILE_NONE;
}

static bool are_alike(const TimedKind *a, const TimedKind *b)
{
    return a->group == b->group && a->resource == b->resource && a->latency == b->latency;
}

static void find_trees(TimedGraph *graph, const uint8_t *users, uint32_t start, uint32_t end)
{
    for (uint32_t i = start; i < end; i++)
        graph->roots[i] = i;
    for (uint32_t i = end; i-- > start;) {
        const uint32_t *inputs = timed_node(graph, i)->inputs;
        for (uint32_t k = 0; k < 2 && inputs[k] != PROFILE_NONE && may_be_in_tree(graph, i); k++)
            if (inputs[k] >= start && users[inputs[k]] == 1 && may_be_in_tree(graph, inputs[k]) &&
                are_alike(timed_kind(graph, i), timed_kind(graph, inputs[k])))
                graph->roots[inputs[k]] = graph->roots[i];
    }
}

TimedGraph *timed_graph_new(const Estimate *estimate, GArray *resources, GError **error)
{
    GArray *nodes = graph_decode(estimate->data_path, error);
    if (!nodes)
        return NULL;
    const uint32_t kind_count = 2 * estimate->data_path->graph.kinds->len + 1;
    TimedGraph *graph = g_new(TimedGraph, 1);
    *graph = (TimedGraph){nodes, g_new0(TimedKind, kind_count), kind_count,
                          g_new(uint32_t, nodes->len), g_array_new(false, false, sizeof(uint32_t))};
    uint8_t *users = count_users(graph);
    fuse(graph, estimate, users);
    time_kinds(graph, estimate, resources);
    find_calls(graph);
    for (uint32_t call = 0; call < timed_call_count(graph); call++)
        find_trees(graph, users, timed_call_start(graph, call), timed_call_start(graph, call + 1));
    g_free(users);
    return graph;
}

void timed_graph_free(TimedGraph *graph)
{
    if (!graph)
        return;
    g_array_unref(graph->nodes);
    g_array_unref(graph->calls);
    g_free(graph->kinds);
    g_free(graph->roots);
    g_free(graph);
}
