#include "driver/analysis/dataflow/source_graph.h"

enum { SOURCE_BITS = 30 };

SourceGraph graph_make(void)
{
    SourceGraph graph = {
        g_array_new(FALSE, TRUE, sizeof(uint8_t)), g_array_new(FALSE, TRUE, sizeof(SourceKinds)),
        g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    graph_add_source(&graph, (SourceKinds){0});
    return graph;
}

void graph_clear(SourceGraph *graph)
{
    g_array_unref(graph->uses);
    g_array_unref(graph->kinds);
    g_hash_table_unref(graph->edges);
    g_hash_table_unref(graph->tests);
    g_hash_table_unref(graph->addresses);
}

uint32_t graph_add_source(SourceGraph *graph, SourceKinds kinds)
{
    g_array_append_val(graph->kinds, kinds);
    g_array_set_size(graph->uses, graph->kinds->len);
    return graph->kinds->len - 1;
}

/* An edge is packed into a pointer. GLib hashes only the low half of that, so `to` is mixed into
 * it. */
void graph_add_edge(SourceGraph *graph, uint32_t from, uint32_t to, uint32_t operand)
{
    const uint64_t mixed = (from + to * 40503U) % (1U << SOURCE_BITS);
    if (from)
        g_hash_table_add(graph->edges, GSIZE_TO_POINTER((uint64_t)to << (SOURCE_BITS + 4) |
                                                        mixed << 4 | operand));
}

bool graph_next_edge(GHashTableIter *iterator, uint32_t *from, uint32_t *to, uint32_t *operand)
{
    void *key = NULL;
    const bool has_next = g_hash_table_iter_next(iterator, &key, NULL);
    const uint64_t bits = GPOINTER_TO_SIZE(key);
    *to = (uint32_t)(bits >> (SOURCE_BITS + 4));
    *from = ((uint32_t)(bits >> 4) - *to * 40503U) % (1U << SOURCE_BITS);
    *operand = bits % 16;
    return has_next;
}

/* As with an edge, the low half of the pointer depends on both numbers. */
static void add_pair(GHashTable *pairs, uint32_t used, uint32_t user)
{
    g_hash_table_add(pairs, GSIZE_TO_POINTER((uint64_t)user << 32 | (used + user)));
}

bool graph_next_pair(GHashTableIter *iterator, uint32_t *used, uint32_t *user)
{
    void *key = NULL;
    const bool has_next = g_hash_table_iter_next(iterator, &key, NULL);
    *user = (uint32_t)(GPOINTER_TO_SIZE(key) >> 32);
    *used = (uint32_t)GPOINTER_TO_SIZE(key) - *user;
    return has_next;
}

void graph_add_test(SourceGraph *graph, uint32_t tested, uint32_t branch)
{
    graph_use(graph, tested, USE_BRANCH);
    add_pair(graph->tests, tested, branch);
}

void graph_add_address(SourceGraph *graph, uint32_t part, uint32_t access)
{
    graph_use(graph, part, USE_ADDRESS);
    add_pair(graph->addresses, part, access);
}
