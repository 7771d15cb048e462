/* A profile lists only the jumps that were taken. The other edges follow from the counts, because
 * what arrives at an instruction also leaves it. */
#include "reports/profile/loops/weighted_graph.h"

#include <string.h>

typedef struct {
    WeightedGraph *graph;
    const ProfileInstruction *rows;
    uint32_t row_count;
    GArray *jumps; /* These are the profile's jumps of which both ends are known. */
    /* This many arrivals at each instruction came by no edge that is known so far. */
    uint64_t *unexplained;
    /* Each is a WeightedEdge without `to`, for a call that did not always return. */
    GArray *open_calls;
    /* This is a set of pairs of functions whose code is mingled, as one is inlined in the other. */
    GHashTable *mingled;
} Builder;

static gpointer function_pair(const Builder *builder, uint32_t from, uint32_t to)
{
    const uint64_t a = builder->rows[from].function, b = builder->rows[to].function;
    return GSIZE_TO_POINTER(MIN(a, b) << 32 | MAX(a, b));
}

static bool in_same_function(const Builder *builder, uint32_t a, uint32_t b)
{
    return builder->rows[a].function == builder->rows[b].function &&
           builder->rows[a].module == builder->rows[b].module;
}

static void add_edge(Builder *builder, uint32_t from, uint32_t to, uint64_t count)
{
    if (count > 0)
        g_array_append_vals(builder->graph->edges, &(WeightedEdge){from, to, count}, 1);
}

/* Explains at most `count` arrivals at an instruction, and returns how many. */
static uint64_t explain(Builder *builder, uint32_t row, uint64_t count)
{
    const uint64_t explained = MIN(count, builder->unexplained[row]);
    builder->unexplained[row] -= explained;
    return explained;
}

/* The next row need not be the next instruction, as x86 code may jump past a prefix. */
static uint32_t next_instruction(const Builder *builder, uint32_t index)
{
    const ProfileInstruction *row = &builder->rows[index];
    const uint64_t end = row->offset + (row->bytes ? strlen(row->bytes) / 2 : 0);
    for (uint32_t i = index + 1; i < builder->row_count; i++) {
        if (builder->rows[i].module != row->module || builder->rows[i].offset > end)
            break;
        if (builder->rows[i].offset == end && builder->unexplained[i] > 0)
            return i;
    }
    return PROFILE_NONE;
}

static uint64_t times_not_taken(const ProfileInstruction *row)
{
    if (instruction_is_of(row, "jump") || instruction_is_of(row, "return"))
        return MAX(row->skipped, row->cost.branches - row->cost.branches_taken);
    return row->cost.instructions - (instruction_is_of(row, "call") ? 0 : row->cost.branches_taken);
}

static void add_fall_through(Builder *builder, uint32_t from)
{
    const bool is_call = instruction_is_of(&builder->rows[from], "call");
    const uint64_t leaving = times_not_taken(&builder->rows[from]);
    const uint32_t to = leaving ? next_instruction(builder, from) : PROFILE_NONE;
    uint64_t count = 0;
    /* A function may end with a call that never returns, and be followed by another. */
    if (to != PROFILE_NONE && (!is_call || in_same_function(builder, from, to))) {
        count = explain(builder, to, leaving);
        add_edge(builder, from, to, count);
        if (!in_same_function(builder, from, to))
            g_hash_table_add(builder->mingled, function_pair(builder, from, to));
    }
    if (is_call && count < leaving)
        g_array_append_vals(builder->open_calls, &(WeightedEdge){from, 0, leaving - count}, 1);
}

static bool is_indirect_jump(const ProfileInstruction *row)
{
    return instruction_is_of(row, "jump") && row->text &&
           (!strstr(row->text, "0x") || strpbrk(row->text, "[("));
}

/* Gives each indirect jump that shares a target with another the dispatch node of its function. */
static GHashTable *find_dispatch_nodes(Builder *builder)
{
    const GArray *jumps = builder->jumps;
    GHashTable *of_jump = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) of_function = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) jump_to = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < jumps->len; i++) {
        const ProfileJump *jump = &g_array_index(jumps, ProfileJump, i);
        if (!is_indirect_jump(&builder->rows[jump->from]) ||
            !in_same_function(builder, jump->from, jump->to))
            continue;
        gpointer other, from = GUINT_TO_POINTER(jump->from), to = GUINT_TO_POINTER(jump->to);
        if (!g_hash_table_lookup_extended(jump_to, to, NULL, &other)) {
            g_hash_table_insert(jump_to, to, from);
            continue;
        }
        gpointer function = GUINT_TO_POINTER(builder->rows[jump->from].function);
        if (!g_hash_table_contains(of_function, function))
            g_hash_table_insert(of_function, function,
                                GUINT_TO_POINTER(builder->graph->node_count++));
        g_hash_table_insert(of_jump, from, g_hash_table_lookup(of_function, function));
        g_hash_table_insert(of_jump, other, g_hash_table_lookup(of_function, function));
    }
    return of_jump;
}

static void add_jumps(Builder *builder)
{
    WeightedGraph *graph = builder->graph;
    g_autoptr(GHashTable) dispatch_nodes = find_dispatch_nodes(builder);
    graph->arrivals = g_new0(uint64_t, graph->node_count);
    for (uint32_t i = 0; i < builder->jumps->len; i++) {
        const ProfileJump *jump = &g_array_index(builder->jumps, ProfileJump, i);
        if (!in_same_function(builder, jump->from, jump->to) &&
            !g_hash_table_contains(builder->mingled,
                                   function_pair(builder, jump->from, jump->to))) {
            builder->unexplained[jump->to] += jump->count;
            continue;
        }
        const uint32_t dispatch =
            GPOINTER_TO_UINT(g_hash_table_lookup(dispatch_nodes, GUINT_TO_POINTER(jump->from)));
        if (dispatch) {
            add_edge(builder, jump->from, dispatch, jump->count);
            graph->arrivals[dispatch] += jump->count;
        }
        add_edge(builder, dispatch ? dispatch : jump->from, jump->to, jump->count);
    }
}

/* Leads a call that did not return to the landing pads of exceptions, which compilers put after the
 * calls that they serve. `reached` lists the function's instructions that have unexplained
 * arrivals, of which the first is its entry. */
static void add_landings(Builder *builder, WeightedEdge call, const GArray *reached)
{
    if (g_array_index(reached, uint32_t, 0) > call.from)
        return;
    for (uint32_t i = 1; i < reached->len && call.count > 0; i++) {
        const uint32_t to = g_array_index(reached, uint32_t, i);
        const uint64_t count = to > call.from ? explain(builder, to, call.count) : 0;
        add_edge(builder, call.from, to, count);
        call.count -= count;
    }
}

/* A call such as that of setjmp() returns more often than it is made. Those returns are left out,
 * so that they do not pass for entries of a loop. */
static void drop_extra_returns(Builder *builder)
{
    const GArray *edges = builder->graph->edges;
    for (uint32_t i = 0; i < edges->len; i++) {
        const WeightedEdge *edge = &g_array_index(edges, WeightedEdge, i);
        if (instruction_is_of(weighted_graph_instruction(builder->graph, edge->from), "call") &&
            edge->to < builder->row_count) {
            uint64_t *arrivals = &builder->graph->arrivals[edge->to];
            *arrivals -= explain(builder, edge->to, *arrivals);
        }
    }
}

static void close_calls(Builder *builder)
{
    g_autoptr(GHashTable) reached_in =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (uint32_t i = 0; i < builder->open_calls->len; i++) {
        const uint32_t from = g_array_index(builder->open_calls, WeightedEdge, i).from;
        if (builder->rows[from].function != PROFILE_NONE)
            g_hash_table_insert(reached_in, GUINT_TO_POINTER(builder->rows[from].function),
                                g_array_new(false, false, sizeof(uint32_t)));
    }
    for (uint32_t i = 0; i < builder->row_count; i++) {
        GArray *reached =
            builder->unexplained[i]
                ? g_hash_table_lookup(reached_in, GUINT_TO_POINTER(builder->rows[i].function))
                : NULL;
        if (reached)
            g_array_append_val(reached, i);
    }
    for (uint32_t i = 0; i < builder->open_calls->len; i++) {
        const WeightedEdge call = g_array_index(builder->open_calls, WeightedEdge, i);
        const GArray *reached =
            g_hash_table_lookup(reached_in, GUINT_TO_POINTER(builder->rows[call.from].function));
        if (reached && reached->len > 1)
            add_landings(builder, call, reached);
    }
}

/* This is a counting sort, as a large program has a million edges. */
static void index_edges(WeightedGraph *graph)
{
    g_autoptr(GArray) unsorted = graph->edges;
    const WeightedEdge *edges = (const WeightedEdge *)(void *)unsorted->data;
    graph->edges = g_array_sized_new(false, false, sizeof(WeightedEdge), unsorted->len + 1);
    g_array_set_size(graph->edges, unsorted->len);
    graph->first = g_new0(uint32_t, (size_t)graph->node_count + 1);
    for (uint32_t i = 0; i < unsorted->len; i++)
        graph->first[edges[i].from]++;
    for (uint32_t node = 1; node <= graph->node_count; node++)
        graph->first[node] += graph->first[node - 1];
    for (uint32_t i = unsorted->len; i-- > 0;)
        g_array_index(graph->edges, WeightedEdge, --graph->first[edges[i].from]) = edges[i];
}

WeightedGraph *weighted_graph_new(const Profile *profile)
{
    const uint32_t row_count = profile->instructions->len;
    WeightedGraph *graph = g_new(WeightedGraph, 1);
    *graph = (WeightedGraph){profile, row_count, g_array_new(false, false, sizeof(WeightedEdge))};
    uint64_t *unexplained = g_new(uint64_t, row_count);
    g_autoptr(GArray) open_calls = g_array_new(false, false, sizeof(WeightedEdge));
    g_autoptr(GHashTable) mingled = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(ProfileJump));
    const ProfileInstruction *rows =
        (const ProfileInstruction *)(void *)profile->instructions->data;
    Builder builder = {graph, rows, row_count, jumps, unexplained, open_calls, mingled};

    for (uint32_t i = 0; i < row_count; i++)
        unexplained[i] = builder.rows[i].cost.instructions;
    for (uint32_t i = 0; i < profile->jumps->len; i++) {
        const ProfileJump *jump = &g_array_index(profile->jumps, ProfileJump, i);
        if (jump->from == PROFILE_NONE || jump->to == PROFILE_NONE)
            continue;
        g_array_append_vals(jumps, jump, 1);
        explain(&builder, jump->to, jump->count);
    }
    for (uint32_t i = 0; i < row_count; i++)
        add_fall_through(&builder, i);
    add_jumps(&builder);
    for (uint32_t i = 0; i < row_count; i++)
        graph->arrivals[i] = builder.rows[i].cost.instructions;
    drop_extra_returns(&builder);
    close_calls(&builder);
    g_free(unexplained);
    index_edges(graph);
    return graph;
}

void weighted_graph_free(WeightedGraph *graph)
{
    g_array_unref(graph->edges);
    g_free(graph->first);
    g_free(graph->arrivals);
    g_free(graph);
}
