#include "driver/record/calls/call_edges.h"

enum { FIRST_SLOT_BITS = 8 };

static guint hash_edge(const void *data)
{
    const CallEdge *edge = data;
    return (edge->from ? edge->from->id : 0) * 2654435761U +
           (edge->to ? edge->to->id : edge->routine->id);
}

static gboolean edges_equal(const void *a, const void *b)
{
    const CallEdge *left = a;
    const CallEdge *right = b;
    return left->from == right->from && left->to == right->to && left->routine == right->routine;
}

CallEdges call_edges_make(void)
{
    return (CallEdges){g_hash_table_new_full(hash_edge, edges_equal, g_free, NULL),
                       g_ptr_array_new(), .slots = g_new0(EdgeSlot, 1 << FIRST_SLOT_BITS),
                       FIRST_SLOT_BITS};
}

void call_edges_clear(CallEdges *edges)
{
    g_hash_table_unref(edges->all);
    g_ptr_array_unref(edges->in_order);
    slabs_clear(&edges->counters);
    g_free(edges->slots);
}

static void double_slots(CallEdges *edges)
{
    g_autofree EdgeSlot *old = edges->slots;
    const size_t count = (size_t)1 << edges->slot_bits++;
    edges->slots = g_new0(EdgeSlot, 2 * count);
    for (size_t i = 0; i < count; i++)
        if (old[i].key)
            *call_edges_find_slot(edges, old[i].key) = old[i];
}

/* Basic blocks may overlap, so several slots can lead to one edge. */
CallEdge *call_edges_add(CallEdges *edges, uint64_t key, const BasicBlock *from,
                         const BasicBlock *to, Routine *routine)
{
    const CallEdge wanted = {.from = from ? block_last(from) : NULL,
                             .to = to ? to->sites[0] : NULL,
                             .routine = routine,
                             .routine_id = routine ? routine->id : 0};
    CallEdge *edge = g_hash_table_lookup(edges->all, &wanted);
    if (!edge) {
        edge = g_memdup2(&wanted, sizeof wanted);
        edge->counters = to ? NULL : slabs_take(&edges->counters, sizeof(Counters));
        g_hash_table_add(edges->all, edge);
        g_ptr_array_add(edges->in_order, edge);
    }
    if (++edges->slots_used > 1U << (edges->slot_bits - 1))
        double_slots(edges);
    *call_edges_find_slot(edges, key) = (EdgeSlot){key, edge};
    return edge;
}

static void write_edge(void *data, void *builder)
{
    const CallEdge *edge = data;
    Profile *profile = builder_profile(builder);
    const uint32_t from = edge->from ? builder_instruction(builder, edge->from) : PROFILE_NONE;
    if (edge->to) {
        builder_add_jump(builder, from, builder_instruction(builder, edge->to), edge->count);
        return;
    }
    /* A function that was called needs a row even if all its instructions belong to inlined
     * copies. */
    if (edge->calls > 0 && edge->inclusive.instructions > 0)
        builder_function(builder, edge->routine);
    if (edge->routine->row == PROFILE_NONE)
        return; /* None of the routine's instructions was counted. */
    ProfileFunction *function =
        &g_array_index(profile->functions, ProfileFunction, edge->routine->row);
    function->calls += edge->calls;
    cost_add(&function->inclusive, &edge->inclusive);
    counters_add(&function->inclusive_counters, edge->counters);
    const ProfileCall call = {from,
                              edge->routine->row,
                              edge->count,
                              edge->inclusive,
                              *edge->counters,
                              .reentries = edge->count - edge->calls};
    if (from != PROFILE_NONE)
        g_array_append_val(profile->call_edges, call);
}

void call_edges_write(const CallEdges *edges, ProfileBuilder *builder)
{
    g_ptr_array_foreach(edges->in_order, write_edge, builder);
    g_array_sort(builder_profile(builder)->call_edges, profile_call_order);
}
