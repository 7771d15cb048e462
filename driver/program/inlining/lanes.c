/* A vectorised loop has a scalar form too, for the iterations that are left over. An operation or
 * an access of the source therefore appears in several widths, and their ratio is the number of
 * iterations that a vector instruction stands for. The host's statements tell that as well as the
 * copy's do. The line table can mislead about any one of them, so they vote.
 *
 * Where one call is vector code already, LLVM may unroll the host's loop instead. It marks no
 * entries, so the code for the iteration that is left over is the measure there too. */
#include "driver/program/inlining/lanes.h"

enum { FACET_LOAD = -1, FACET_STORE = -2 };

typedef struct {
    uint32_t node;
    uint32_t width; /* lanes of an operation, or bytes of an access */
} Use;

typedef enum { FORM_SCALAR, FORM_VECTOR } Form;

/* One kind of thing that one position of the source does. */
typedef struct {
    const LineRow *row;
    const MarkedCopy *copy;
    int kind;     /* an OperationKind, FACET_LOAD or FACET_STORE */
    GArray *uses; /* Use, by address */
    uint32_t narrowest;
    Form form;     /* of the code for one iteration */
    uint32_t unit; /* the sum of the widths in one iteration; 0 if that is unknown */
    bool is_in_own_loop;
} Facet;

static guint hash_facet(const void *facet)
{
    return line_row_hash(((const Facet *)facet)->row);
}

static gboolean facets_equal(const void *a, const void *b)
{
    const Facet *left = a, *right = b;
    return left->kind == right->kind && left->copy == right->copy &&
           line_rows_equal(left->row, right->row);
}

static void free_facet(void *facet)
{
    g_array_unref(((Facet *)facet)->uses);
    g_free(facet);
}

static void add_use(GHashTable *facets, const CopyLoops *loops, Facet key, Use use)
{
    Facet *facet = g_hash_table_lookup(facets, &key);
    if (!facet) {
        key.uses = g_array_new(FALSE, FALSE, sizeof(Use));
        key.narrowest = use.width;
        g_hash_table_add(facets, facet = g_memdup2(&key, sizeof key));
    }
    g_array_append_val(facet->uses, use);
    facet->narrowest = MIN(facet->narrowest, use.width);
    facet->is_in_own_loop |= loops->nodes[use.node].is_in_own_loop;
}

/* A scalar instruction may do two operations of a kind, as lea does. */
static uint32_t count_lanes(const FlowNode *node)
{
    return node->class == CLASS_INTEGER ? MIN(node->operation.count, 1) : node->operation.count;
}

static bool is_vector(const FlowNode *node)
{
    return count_lanes(node) > 1 || node->data_size > sizeof(uint64_t);
}

static GHashTable *gather_facets(const CopyLoops *loops)
{
    GHashTable *facets = g_hash_table_new_full(hash_facet, facets_equal, free_facet, NULL);
    for (uint32_t i = 0; i < loops->graph->count; i++) {
        const FlowNode *node = &loops->graph->nodes[i];
        if (node->is_located && node->operation.count > 0)
            add_use(facets, loops, (Facet){node->row, node->copy, node->operation.kind},
                    (Use){i, count_lanes(node)});
        if (node->is_located && node->data_size > 0)
            add_use(facets, loops,
                    (Facet){node->row, node->copy, node->stores ? FACET_STORE : FACET_LOAD},
                    (Use){i, node->data_size});
    }
    return facets;
}

static bool continues(const FlowGraph *graph, uint32_t node)
{
    return node + 1 < graph->count && graph->nodes[node].flow == FLOW_NEXT &&
           flow_graph_falls(graph, node, node + 1) &&
           adjacency_count(&graph->predecessors, node + 1) == 1;
}

/* The copy's first node in the block, or NODE_NONE. */
static uint32_t find_entry(const CopyLoops *loops, const VectorBlock *block)
{
    for (uint32_t i = block->first; i <= block->last; i++)
        if (loops->nodes[i].is_inside && loops->graph->nodes[i].is_located)
            return loops->nodes[i].is_in_own_loop ? NODE_NONE : i;
    return NODE_NONE;
}

/* The basic blocks with code of the copy and a vector instruction, outside the copy's loops. */
static GArray *find_candidates(const CopyLoops *loops)
{
    const FlowGraph *graph = loops->graph;
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(VectorBlock));
    VectorBlock block = {0};
    bool has_vector = false;
    for (uint32_t i = 0; i < graph->count; i++) {
        has_vector |= is_vector(&graph->nodes[i]);
        if (continues(graph, i))
            continue;
        block.last = i;
        block.entry = has_vector ? find_entry(loops, &block) : NODE_NONE;
        if (block.entry != NODE_NONE)
            g_array_append_val(blocks, block);
        block = (VectorBlock){.first = i + 1};
        has_vector = false;
    }
    return blocks;
}

static bool holds(const VectorBlock *block, uint32_t node)
{
    return block->first <= node && node <= block->last;
}

/* Whether the block is all of a loop's body. */
static bool is_whole_loop(const FlowGraph *graph, const VectorBlock *block)
{
    FOR_EACH_NEIGHBOUR(next, graph->successors, block->last)
    {
        if (next == block->first)
            return true;
    }
    return false;
}

static bool is_scalar(const Facet *facet, uint32_t width)
{
    return width <= (facet->kind < 0 ? sizeof(uint64_t) : 1);
}

/* The least that a basic block of the facet's form does of it is taken for one iteration. */
static uint32_t find_unit(const FlowGraph *graph, const Facet *facet)
{
    const Use *uses = (const Use *)(void *)facet->uses->data;
    uint32_t least = 0;
    for (uint32_t i = 0; i < facet->uses->len;) {
        uint32_t end = uses[i].node, total = 0;
        while (continues(graph, end))
            end++;
        Form found = FORM_SCALAR;
        for (; i < facet->uses->len && uses[i].node <= end; i++) {
            total += uses[i].width;
            found = is_scalar(facet, uses[i].width) ? found : FORM_VECTOR;
        }
        if (found == facet->form && (least == 0 || total < least))
            least = total;
    }
    return least;
}

/* How many iterations the uses in the block amount to; 0 if they make no whole number, or if one
 * of them was left scalar. */
static uint32_t volume_in(const Facet *facet, const VectorBlock *block)
{
    uint32_t total = 0;
    for (uint32_t i = 0; i < facet->uses->len; i++) {
        const Use *use = &g_array_index(facet->uses, Use, i);
        if (!holds(block, use->node))
            continue;
        if (facet->form == FORM_SCALAR && use->width == facet->narrowest)
            return 0;
        total += use->width;
    }
    return total % facet->unit == 0 ? total / facet->unit : 0;
}

/* A loop that is not the copy's own must do it several times over. */
static bool may_vote(const FlowGraph *graph, const Facet *facet, const GArray *blocks)
{
    for (uint32_t i = 0; facet->unit > 0 && !facet->is_in_own_loop && i < blocks->len; i++) {
        const VectorBlock *block = &g_array_index(blocks, VectorBlock, i);
        if (is_whole_loop(graph, block) && volume_in(facet, block) > 1)
            return true;
    }
    return false;
}

static void add_voters(GPtrArray *voters, const FlowGraph *graph, GHashTable *facets,
                       const GArray *blocks, Form form)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, facets);
    for (Facet *facet; g_hash_table_iter_next(&iterator, (void **)&facet, NULL);) {
        facet->form = form;
        facet->unit = find_unit(graph, facet);
        if (may_vote(graph, facet, blocks))
            g_ptr_array_add(voters, facet);
    }
}

/* The volume that most voters have in the block, the least of equals; 0 if none has any. */
static uint32_t elect(const GPtrArray *voters, const VectorBlock *block)
{
    uint32_t *volumes = g_new(uint32_t, voters->len);
    for (uint32_t i = 0; i < voters->len; i++)
        volumes[i] = volume_in(voters->pdata[i], block);
    uint32_t winner = 0, most = 0;
    for (uint32_t i = 0; i < voters->len; i++) {
        uint32_t votes = 0;
        for (uint32_t j = 0; volumes[i] > 0 && j < voters->len; j++)
            votes += volumes[j] == volumes[i];
        if (votes > most || (votes == most && volumes[i] < winner)) {
            most = votes;
            winner = volumes[i];
        }
    }
    g_free(volumes);
    return winner;
}

static uint32_t count_entries(const CopyLoops *loops, const GArray *recorded)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < recorded->len; i++)
        count += g_array_index(recorded, InlinedEntry, i).copy == loops->copy->inlined;
    return count;
}

/* Whether the copy has vector code in the block that a loop of the host repeats. */
static bool repeats_vector_code(const CopyLoops *loops, const VectorBlock *block, bool is_unrolled)
{
    for (uint32_t i = block->first; i <= block->last; i++)
        if (loops->nodes[i].is_inside && is_vector(&loops->graph->nodes[i]))
            return is_unrolled || loops->nodes[i].depth > 0 || is_whole_loop(loops->graph, block);
    return false;
}

GArray *lanes_find_blocks(const CopyLoops *loops, const GArray *recorded)
{
    GArray *blocks = find_candidates(loops);
    if (blocks->len == 0)
        return blocks;
    g_autoptr(GHashTable) facets = gather_facets(loops);
    g_autoptr(GPtrArray) voters = g_ptr_array_new();
    add_voters(voters, loops->graph, facets, blocks, FORM_SCALAR);
    if (voters->len == 0 && loops->graph->is_from_llvm)
        add_voters(voters, loops->graph, facets, blocks, FORM_VECTOR);
    /* A loop that was unrolled completely leaves several blocks and several entries. */
    const bool is_unrolled = blocks->len > 1 && count_entries(loops, recorded) > 1;
    for (uint32_t i = blocks->len; i-- > 0;) {
        VectorBlock *block = &g_array_index(blocks, VectorBlock, i);
        block->calls = elect(voters, block);
        if (block->calls == 0 && !repeats_vector_code(loops, block, is_unrolled))
            g_array_remove_index(blocks, i);
    }
    return blocks;
}

bool lanes_cover(const GArray *blocks, uint32_t node)
{
    for (uint32_t i = 0; i < blocks->len; i++) {
        const VectorBlock *block = &g_array_index(blocks, VectorBlock, i);
        if (block->calls > 0 && holds(block, node))
            return true;
    }
    return false;
}
