#include "reports/profile/loops/recorded_loops.h"

static NodeRole role_of(const ProfileNodeKind *kind)
{
    static const char *const names[] = {
        [NODE_JOIN] = "join", [NODE_CALL] = "call", [NODE_TURN] = "turn", [NODE_EXIT] = "exit"};
    for (uint32_t role = NODE_JOIN; role <= NODE_EXIT; role++)
        if (g_str_equal(kind->op, names[role]))
            return (NodeRole)role;
    return kind->memory != PROFILE_NONE ? NODE_ACCESS : kind->type ? NODE_OPERATION : NODE_JOIN;
}

static RecordedLoop *new_loop(uint32_t header)
{
    RecordedLoop *loop = g_new(RecordedLoop, 1);
    *loop = (RecordedLoop){header, g_array_new(false, false, sizeof(uint32_t)),
                           g_array_new(false, false, sizeof(uint32_t))};
    return loop;
}

static void free_loop(gpointer data)
{
    RecordedLoop *loop = data;
    g_array_unref(loop->bounds);
    g_array_unref(loop->entries);
    g_free(loop);
}

static RecordedLoop *find_or_add(RecordedLoops *loops, uint32_t header)
{
    RecordedLoop *loop = g_hash_table_lookup(loops->by_header, GUINT_TO_POINTER(header));
    if (!loop)
        g_hash_table_insert(loops->by_header, GUINT_TO_POINTER(header), loop = new_loop(header));
    return loop;
}

static uint32_t start_of_entry(const RecordedLoop *loop, uint32_t index)
{
    return index ? g_array_index(loop->entries, uint32_t, index - 1) : 0;
}

static bool is_open(const RecordedLoop *loop)
{
    return loop->bounds->len > start_of_entry(loop, loop->entries->len);
}

static RecordedLoop *innermost(const GPtrArray *open)
{
    return open->pdata[open->len - 1];
}

static void close_innermost(GPtrArray *open, uint32_t node)
{
    RecordedLoop *loop = g_ptr_array_steal_index(open, open->len - 1);
    g_array_append_val(loop->bounds, node);
    g_array_append_val(loop->entries, loop->bounds->len);
}

/* A marker of a loop that is open also ends any loop inside it. */
static void follow_marker(GPtrArray *open, RecordedLoop *loop, NodeRole role, uint32_t node)
{
    if (!is_open(loop) && role == NODE_EXIT)
        return;
    if (!is_open(loop))
        g_ptr_array_add(open, loop);
    while (innermost(open) != loop)
        close_innermost(open, node);
    if (role == NODE_EXIT)
        close_innermost(open, node);
    else
        g_array_append_val(loop->bounds, node);
}

RecordedLoops *recorded_loops_new(const Profile *profile, GError **error)
{
    GArray *nodes = graph_decode(profile, error);
    if (!nodes)
        return NULL;
    const uint32_t kind_count = profile->graph.kinds->len;
    RecordedLoops *loops = g_new(RecordedLoops, 1);
    *loops =
        (RecordedLoops){profile, nodes, g_new(NodeRole, kind_count),
                        g_hash_table_new_full(NULL, NULL, NULL, free_loop), new_loop(PROFILE_NONE)};
    for (uint32_t kind = 0; kind < kind_count; kind++)
        loops->roles[kind] = role_of(recorded_kind(loops, kind));

    /* The first node is a call, so `open` is never empty after it. */
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (uint32_t i = 0; i < nodes->len; i++) {
        const uint32_t kind = recorded_node(loops, i)->kind;
        const NodeRole role = loops->roles[kind];
        if (role == NODE_OPERATION)
            innermost(open)->own_operations++;
        else if (role == NODE_CALL)
            follow_marker(open, loops->calls, role, i);
        else if (role > NODE_CALL)
            follow_marker(open, find_or_add(loops, recorded_kind(loops, kind)->instruction), role,
                          i);
    }
    while (open->len)
        close_innermost(open, nodes->len);
    return loops;
}

void recorded_loops_free(RecordedLoops *loops)
{
    if (!loops)
        return;
    g_array_unref(loops->nodes);
    g_free(loops->roles);
    g_hash_table_unref(loops->by_header);
    free_loop(loops->calls);
    g_free(loops);
}

const RecordedLoop *recorded_loops_find(const RecordedLoops *loops, uint32_t header)
{
    return g_hash_table_lookup(loops->by_header, GUINT_TO_POINTER(header));
}

const RecordedLoop *recorded_loops_hottest(const RecordedLoops *loops)
{
    const RecordedLoop *best = loops->calls;
    uint64_t best_rank = UINT32_MAX; /* A loop with no operations ranks no higher. */
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, loops->by_header);
    for (gpointer value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const RecordedLoop *loop = value;
        const uint64_t rank = (uint64_t)loop->own_operations << 32 | ~loop->header;
        if (rank > best_rank) {
            best = loop;
            best_rank = rank;
        }
    }
    return best;
}

LoopEntry recorded_loop_entry(const RecordedLoop *loop, uint32_t index)
{
    const uint32_t start = start_of_entry(loop, index);
    return (LoopEntry){&g_array_index(loop->bounds, uint32_t, start),
                       start_of_entry(loop, index + 1) - start - 1};
}

uint32_t loop_entry_turn_of(LoopEntry entry, uint32_t node, uint32_t latest)
{
    /* Most inputs are in the same turn, or in the one before. */
    uint32_t low = 0, high = latest;
    for (uint32_t i = 0; i < 2; i++, high--)
        if (node >= entry.bounds[high])
            return high;
    while (low < high) {
        const uint32_t middle = high - (high - low) / 2;
        if (node >= entry.bounds[middle])
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
