/* A vectorised loop also has a scalar form, for the iterations that are left over. An operation or
 * access of the source therefore appears in several widths. Their ratio is the vectorisation
 * factor: the number of iterations that a vector block does at once. The host's statements show the
 * factor as well as the copy's do. The line table can mislead about any one statement, so the most
 * common factor is taken.
 *
 * Where one call is vector code already, LLVM may unroll the host's loop instead. It records no
 * entries, so there too the code for a left-over iteration is the measure. */
#include "driver/program/inlining/vector_loops.h"

#include "driver/program/inlining/duplicated_operations.h"

enum { SOURCE_LOAD = -1, SOURCE_STORE = -2 };

typedef struct {
    uint32_t node;
    uint32_t width; /* The width is the lanes of an operation, or the bytes of an access. */
} Occurrence;

typedef enum { FORM_SCALAR, FORM_VECTOR } CodeForm;

/* All the occurrences of one kind of operation or access at one position of the source. */
typedef struct {
    const LineRow *row;
    const MarkedCopy *copy;
    int kind;            /* This is an OperationKind, SOURCE_LOAD or SOURCE_STORE. */
    GArray *occurrences; /* The Occurrences are sorted by address. */
    uint32_t narrowest;
    CodeForm form; /* The code for a single iteration has this form. */
    uint32_t unit; /* This is the sum of the widths in one iteration, or 0 if that is unknown. */
    bool is_in_own_loop;
} SourceOperation;

static guint hash_operation(const void *operation)
{
    return line_row_hash(((const SourceOperation *)operation)->row);
}

static gboolean operations_equal(const void *a, const void *b)
{
    const SourceOperation *left = a, *right = b;
    return left->kind == right->kind && left->copy == right->copy &&
           line_rows_equal(left->row, right->row);
}

static void free_operation(void *operation)
{
    g_array_unref(((SourceOperation *)operation)->occurrences);
    g_free(operation);
}

static void add_occurrence(GHashTable *operations, const CopyLoops *loops, SourceOperation key,
                           Occurrence occurrence)
{
    SourceOperation *operation = g_hash_table_lookup(operations, &key);
    if (!operation) {
        key.occurrences = g_array_new(FALSE, FALSE, sizeof(Occurrence));
        key.narrowest = occurrence.width;
        g_hash_table_add(operations, operation = g_memdup2(&key, sizeof key));
    }
    g_array_append_val(operation->occurrences, occurrence);
    operation->narrowest = MIN(operation->narrowest, occurrence.width);
    operation->is_in_own_loop |= loops->nodes[occurrence.node].is_in_own_loop;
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

static GHashTable *gather_operations(const CopyLoops *loops)
{
    GHashTable *operations =
        g_hash_table_new_full(hash_operation, operations_equal, free_operation, NULL);
    for (uint32_t i = 0; i < loops->graph->count; i++) {
        const FlowNode *node = &loops->graph->nodes[i];
        if (node->has_position && node->operation.count > 0)
            add_occurrence(operations, loops,
                           (SourceOperation){node->row, node->copy, node->operation.kind},
                           (Occurrence){i, count_lanes(node)});
        if (node->has_position && node->data_size > 0)
            add_occurrence(
                operations, loops,
                (SourceOperation){node->row, node->copy, node->stores ? SOURCE_STORE : SOURCE_LOAD},
                (Occurrence){i, node->data_size});
    }
    return operations;
}

/* Returns the copy's first node in the block, or NODE_NONE. */
static uint32_t find_entry(const CopyLoops *loops, const VectorBlock *block)
{
    for (uint32_t i = block->first; i <= block->last; i++)
        if (loops->nodes[i].is_inside && loops->graph->nodes[i].has_position)
            return loops->nodes[i].is_in_own_loop ? NODE_NONE : i;
    return NODE_NONE;
}

/* Returns the basic blocks outside the copy's own loops that have code of the copy and a vector
 * instruction. */
static GArray *find_candidates(const CopyLoops *loops)
{
    const FlowGraph *graph = loops->graph;
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(VectorBlock));
    VectorBlock block = {0};
    bool has_vector = false;
    for (uint32_t i = 0; i < graph->count; i++) {
        has_vector |= is_vector(&graph->nodes[i]);
        if (flow_graph_block_continues(graph, i))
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

/* Tells whether the block is the whole body of a loop. */
static bool is_whole_loop(const FlowGraph *graph, const VectorBlock *block)
{
    FOR_EACH_NEIGHBOUR(next, graph->successors, block->last)
    {
        if (next == block->first)
            return true;
    }
    return false;
}

static bool is_scalar(const SourceOperation *operation, uint32_t width)
{
    return width <= (operation->kind < 0 ? sizeof(uint64_t) : 1);
}

/* Returns the width of one iteration, which is taken to be the least total in any basic block of
 * the operation's form. */
static uint32_t find_unit(const FlowGraph *graph, const SourceOperation *operation)
{
    const Occurrence *occurrences = (const Occurrence *)(void *)operation->occurrences->data;
    uint32_t least = 0;
    for (uint32_t i = 0; i < operation->occurrences->len;) {
        uint32_t end = occurrences[i].node, total = 0;
        while (flow_graph_block_continues(graph, end))
            end++;
        CodeForm found = FORM_SCALAR;
        for (; i < operation->occurrences->len && occurrences[i].node <= end; i++) {
            total += occurrences[i].width;
            found = is_scalar(operation, occurrences[i].width) ? found : FORM_VECTOR;
        }
        if (found == operation->form && (least == 0 || total < least))
            least = total;
    }
    return least;
}

/* Returns how many iterations the occurrences in the block amount to. Returns 0 if that is no whole
 * number, or if one of them was left scalar. */
static uint32_t vector_factor(const SourceOperation *operation, const VectorBlock *block)
{
    uint32_t total = 0;
    for (uint32_t i = 0; i < operation->occurrences->len; i++) {
        const Occurrence *occurrence = &g_array_index(operation->occurrences, Occurrence, i);
        if (!holds(block, occurrence->node))
            continue;
        if (operation->form == FORM_SCALAR && occurrence->width == operation->narrowest)
            return 0;
        total += occurrence->width;
    }
    return total % operation->unit == 0 ? total / operation->unit : 0;
}

/* An operation shows the factor only if a loop that is not the copy's own does it several times in
 * each turn. */
static bool shows_vector_factor(const FlowGraph *graph, const SourceOperation *operation,
                                const GArray *blocks)
{
    for (uint32_t i = 0; operation->unit > 0 && !operation->is_in_own_loop && i < blocks->len;
         i++) {
        const VectorBlock *block = &g_array_index(blocks, VectorBlock, i);
        if (is_whole_loop(graph, block) && vector_factor(operation, block) > 1)
            return true;
    }
    return false;
}

static void add_samples(GPtrArray *samples, const FlowGraph *graph, GHashTable *operations,
                        const GArray *blocks, CodeForm form)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, operations);
    for (SourceOperation *operation;
         g_hash_table_iter_next(&iterator, (void **)&operation, NULL);) {
        operation->form = form;
        operation->unit = find_unit(graph, operation);
        if (shows_vector_factor(graph, operation, blocks))
            g_ptr_array_add(samples, operation);
    }
}

/* Returns the factor that most samples have in the block, or 0 if none has any. A tie goes to the
 * smallest. */
static uint32_t most_common_factor(const GPtrArray *samples, const VectorBlock *block)
{
    uint32_t *factors = g_new(uint32_t, samples->len);
    for (uint32_t i = 0; i < samples->len; i++)
        factors[i] = vector_factor(samples->pdata[i], block);
    uint32_t best = 0, most = 0;
    for (uint32_t i = 0; i < samples->len; i++) {
        uint32_t frequency = 0;
        for (uint32_t j = 0; factors[i] > 0 && j < samples->len; j++)
            frequency += factors[j] == factors[i];
        if (frequency > most || (frequency == most && factors[i] < best)) {
            most = frequency;
            best = factors[i];
        }
    }
    g_free(factors);
    return best;
}

/* Counts the copy's recorded entries whose innermost host loop is `loop`. */
static uint32_t count_entries(const CopyLoops *loops, const GArray *recorded, uint32_t loop)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < recorded->len; i++) {
        const InlinedEntry *entry = &g_array_index(recorded, InlinedEntry, i);
        const uint32_t node = entry->copy == loops->copy->inlined
                                  ? flow_graph_find(loops->graph, entry->address)
                                  : NODE_NONE;
        count += node != NODE_NONE && loops->nodes[node].loop == loop;
    }
    return count;
}

/* Vector code that does several calls at once has to repeat, for each of them, a call, a store or
 * arithmetic that it leaves scalar. Only a vector math library is called once for all lanes. */
static bool is_repeated_for_each_lane(const FlowNode *node, bool has_vector_arithmetic)
{
    return !is_vector(node) &&
           (node->flow == FLOW_CALL ? !has_vector_arithmetic : node->stores || node->is_arithmetic);
}

/* Tells whether the host loop around the block was surely not vectorised. */
static bool is_in_scalar_loop(const CopyLoops *loops, GHashTable *work, const VectorBlock *block,
                              uint32_t entries)
{
    const uint32_t loop = loops->nodes[block->entry].loop;
    bool has_vector_arithmetic = false;
    for (uint32_t i = block->first; i <= block->last; i++)
        has_vector_arithmetic |=
            loops->graph->nodes[i].is_arithmetic && is_vector(&loops->graph->nodes[i]);
    FOR_EACH_INSTANCES(instances, work)
    {
        uint32_t scalar = 0, others = 0;
        for (uint32_t i = 0; i < instances->nodes->len; i++) {
            const uint32_t node = instances_node(instances, i);
            if (loops->nodes[node].loop != loop)
                continue;
            /* LLVM vectorises only innermost loops. */
            if (loops->nodes[node].is_in_own_loop && loops->graph->is_from_llvm)
                return true;
            if (is_repeated_for_each_lane(&loops->graph->nodes[node], has_vector_arithmetic))
                scalar++;
            else
                others++;
        }
        if (others == 0 && scalar == MAX(entries, 1))
            return true;
    }
    return false;
}

/* Tells whether the block has vector code of the copy that may be that of several calls. A loop of
 * the host that was unrolled completely leaves several entries. */
static bool may_hold_several_calls(const CopyLoops *loops, GHashTable *work,
                                   const VectorBlock *block, const GArray *recorded)
{
    const LoopFacts *facts = &loops->nodes[block->entry];
    const uint32_t entries = count_entries(loops, recorded, facts->loop);
    bool has_vector = false;
    for (uint32_t i = block->first; i <= block->last; i++)
        has_vector |= loops->nodes[i].is_inside && is_vector(&loops->graph->nodes[i]);
    return has_vector && (entries > 1 || facts->depth > 0 || is_whole_loop(loops->graph, block)) &&
           !is_in_scalar_loop(loops, work, block, entries);
}

GArray *vector_loops_find_blocks(const CopyLoops *loops, const GArray *recorded)
{
    GArray *blocks = find_candidates(loops);
    if (blocks->len == 0)
        return blocks;
    g_autoptr(GHashTable) operations = gather_operations(loops);
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    add_samples(samples, loops->graph, operations, blocks, FORM_SCALAR);
    if (samples->len == 0 && loops->graph->is_from_llvm)
        add_samples(samples, loops->graph, operations, blocks, FORM_VECTOR);
    g_autoptr(GHashTable) work = instances_gather(loops, WORK_OF_COPY);
    for (uint32_t i = blocks->len; i-- > 0;) {
        VectorBlock *block = &g_array_index(blocks, VectorBlock, i);
        block->calls = most_common_factor(samples, block);
        if (block->calls == 0 && !may_hold_several_calls(loops, work, block, recorded))
            g_array_remove_index(blocks, i);
    }
    return blocks;
}

bool vector_blocks_cover(const GArray *blocks, uint32_t node)
{
    for (uint32_t i = 0; i < blocks->len; i++) {
        const VectorBlock *block = &g_array_index(blocks, VectorBlock, i);
        if (block->calls > 0 && holds(block, node))
            return true;
    }
    return false;
}
