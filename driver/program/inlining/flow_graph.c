#include "driver/program/inlining/flow_graph.h"

#include <string.h>

#include "driver/program/inlining/jump_tables.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/symbols/functions/functions.h"

/* What follows a call of such a function is unrelated code. */
static bool never_returns(Binary *binary, uint64_t address)
{
    static const char *const names[] = {"abort",          "exit",           "_exit",
                                        "_Exit",          "quick_exit",     "err",
                                        "errx",           "longjmp",        "siglongjmp",
                                        "__longjmp_chk",  "pthread_exit",   "__assert_fail",
                                        "__cxa_throw",    "__cxa_rethrow",  "__stack_chk_fail",
                                        "_Unwind_Resume", "_ZSt9terminatev"};
    const Function *function = binary_function_at(binary, address);
    if (!function)
        return false;
    const size_t length = strcspn(function->symbol, "@$");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strlen(names[i]) == length && strncmp(function->symbol, names[i], length) == 0)
            return true;
    return strstr(function->symbol, "__throw_") != NULL;
}

static void decode(const FlowGraph *graph, uint64_t address, DecodeMode mode,
                   Instruction *instruction)
{
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(graph->binary, address, &size);
    decoder_decode_in(graph->decoder, mode, bytes, size, address, instruction);
}

void flow_graph_decode(const FlowGraph *graph, uint32_t node, Instruction *instruction)
{
    decode(graph, graph->nodes[node].address, graph->nodes[node].mode, instruction);
}

static bool is_arithmetic(const Instruction *instruction)
{
    const Operation *operation = &instruction->operations[0];
    return instruction->operation_count > 0 &&
           (operation_flops(operation) > 0 || operation->kind == OPERATION_MUL ||
            operation->kind == OPERATION_DIV);
}

/* Spills, reloads and constants are the compiler's own business. */
static bool accesses_data(const FlowGraph *graph, const Instruction *instruction)
{
    const MemoryOperand *operand = &instruction->operands[0];
    return instruction->operand_count > 0 &&
           (operand->base != decoder_convention(graph->decoder)->sp ||
            operand->index != REGISTER_NONE) &&
           (operand->base != REGISTER_PC || operand->writes);
}

static FlowNode make_node(const FlowGraph *graph, uint64_t address, const Instruction *instruction)
{
    const Flow flow = instruction->flow;
    FlowNode node = {
        .address = address,
        .length = instruction->length,
        .mode = instruction->mode,
        .flow = flow,
        .class = instruction->class,
        .operation = instruction->operation_count ? instruction->operations[0] : (Operation){0},
        .is_arithmetic = is_arithmetic(instruction),
        .stores = instruction->operand_count > 0 && instruction->operands[0].writes,
        .data_size = accesses_data(graph, instruction) ? instruction->operands[0].size : 0,
        .branches = instruction_branches(instruction),
        .goes_on = instruction->is_predicated ||
                   (flow != FLOW_JUMP && flow != FLOW_RETURN && flow != FLOW_TRAP),
    };
    if (!instruction->indirect && (flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_CALL))
        node.target = address + (uint64_t)instruction->target;
    if (flow == FLOW_CALL && node.target && !instruction->is_predicated)
        node.goes_on = !never_returns(graph->binary, node.target);
    node.is_work = node.is_arithmetic || node.branches || flow == FLOW_CALL ||
                   flow == FLOW_SYSCALL || flow_node_jumps_indirectly(&node) ||
                   accesses_data(graph, instruction);
    return node;
}

static void add_nodes(FlowGraph *graph, const Span *span)
{
    size_t size = 0;
    /* Damaged debug information can claim any extent. */
    if (!binary_bytes_at(graph->binary, span->low, &size))
        return;
    DecodeMode mode = 0;
    for (uint64_t at = span->low;
         (at = binary_skip_data(graph->binary, at)) < span->high && at - span->low < size;) {
        Instruction instruction;
        decode(graph, at, binary_is_thumb(graph->binary, at) ? mode | DECODE_THUMB : 0,
               &instruction);
        const FlowNode node = make_node(graph, at, &instruction);
        g_array_append_val(graph->array, node);
        at += instruction.length;
        mode = instruction.next_mode;
    }
}

void *flow_graph_array(const FlowGraph *graph, size_t element_size)
{
    return g_malloc0_n(graph->count, element_size);
}

uint32_t flow_graph_find(const FlowGraph *graph, uint64_t address)
{
    const size_t count = addresses_up_to(graph->array, address);
    return count && graph->nodes[count - 1].address == address ? (uint32_t)count - 1 : NODE_NONE;
}

static void add_edge(GArray *edges, bool *is_reached, uint32_t from, uint32_t to)
{
    if (to == NODE_NONE)
        return;
    g_array_append_vals(edges, &(FlowEdge){from, to}, 1);
    is_reached[to] = true;
}

/* Code that nothing is known to lead to is taken for a case of the last jump before it whose table
 * could not be read. The padding between blocks gets no edges. */
static GArray *find_edges(const FlowGraph *graph, uint32_t entry)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(FlowEdge));
    bool *is_reached = g_new0(bool, graph->count);
    bool *has_table = g_new0(bool, graph->count);
    is_reached[entry] = true;
    jump_tables_read(graph, edges);
    for (uint32_t i = 0; i < edges->len; i++) {
        const FlowEdge *edge = &g_array_index(edges, FlowEdge, i);
        has_table[edge->from] = is_reached[edge->to] = true;
    }
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].target && graph->nodes[i].flow != FLOW_CALL)
            add_edge(edges, is_reached, i, flow_graph_find(graph, graph->nodes[i].target));
    uint32_t unread = NODE_NONE;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (!is_reached[i] && graph->nodes[i].class == CLASS_NOP)
            continue;
        if (!is_reached[i] && unread != NODE_NONE)
            add_edge(edges, is_reached, unread, i);
        if (i + 1 < graph->count && flow_graph_falls(graph, i, i + 1))
            add_edge(edges, is_reached, i, i + 1);
        if (flow_node_jumps_indirectly(&graph->nodes[i]) && !has_table[i])
            unread = i;
    }
    g_free(is_reached);
    g_free(has_table);
    return edges;
}

static int compare_edges(const void *a, const void *b)
{
    const FlowEdge *left = a, *right = b;
    return left->from != right->from ? (left->from > right->from) - (left->from < right->from)
                                     : (left->to > right->to) - (left->to < right->to);
}

static Adjacency make_adjacency(GArray *edges, uint32_t node_count)
{
    g_array_sort(edges, compare_edges);
    const Adjacency adjacency = {g_new0(uint32_t, node_count + 1), g_new(uint32_t, edges->len + 1)};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < edges->len; i++) {
        const FlowEdge *edge = &g_array_index(edges, FlowEdge, i);
        if (i > 0 && compare_edges(edge - 1, edge) == 0)
            continue;
        adjacency.starts[edge->from + 1]++;
        adjacency.nodes[kept++] = edge->to;
    }
    for (uint32_t i = 0; i < node_count; i++)
        adjacency.starts[i + 1] += adjacency.starts[i];
    return adjacency;
}

/* A depth-first search without recursion, since a function can be long. */
typedef struct {
    const Adjacency *adjacency;
    bool *is_seen;
    uint32_t *path, *next;
    uint32_t *postorder, finished;
} Search;

static Search search_new(const FlowGraph *graph, const Adjacency *adjacency, const bool *is_removed)
{
    return (Search){adjacency,
                    is_removed ? g_memdup2(is_removed, graph->count) : g_new0(bool, graph->count),
                    g_new(uint32_t, graph->count),
                    g_memdup2(adjacency->starts, graph->count * sizeof(uint32_t)),
                    g_new(uint32_t, graph->count)};
}

static void search_clear(Search *search)
{
    g_free(search->is_seen);
    g_free(search->path);
    g_free(search->next);
    g_free(search->postorder);
}

static void search_from(Search *search, uint32_t root)
{
    if (search->is_seen[root])
        return;
    search->is_seen[root] = true;
    search->path[0] = root;
    for (uint32_t depth = 1; depth > 0;) {
        const uint32_t node = search->path[depth - 1];
        if (search->next[node] == search->adjacency->starts[node + 1]) {
            search->postorder[search->finished++] = search->path[--depth];
            continue;
        }
        const uint32_t neighbour = search->adjacency->nodes[search->next[node]++];
        if (!search->is_seen[neighbour])
            search->path[depth++] = neighbour;
        search->is_seen[neighbour] = true;
    }
}

/* Landing pads have no edge that leads to them, and so are roots too. */
static void rank_nodes(FlowGraph *graph, uint32_t entry)
{
    Search search = search_new(graph, &graph->successors, NULL);
    search_from(&search, entry);
    for (uint32_t i = 0; i < graph->count; i++)
        search_from(&search, i);
    for (uint32_t i = 0; i < search.finished; i++)
        graph->nodes[search.postorder[i]].rank = graph->count - 1 - i;
    search_clear(&search);
}

/* Kosaraju's algorithm. */
uint32_t *flow_graph_components(const FlowGraph *graph, const bool *is_removed)
{
    uint32_t *least_ranks = g_new(uint32_t, graph->count);
    Search forward = search_new(graph, &graph->successors, is_removed);
    Search backward = search_new(graph, &graph->predecessors, is_removed);
    for (uint32_t i = 0; i < graph->count; i++) {
        least_ranks[i] = graph->nodes[i].rank;
        search_from(&forward, i);
    }
    for (uint32_t i = forward.finished; i-- > 0;) {
        const uint32_t first = backward.finished;
        search_from(&backward, forward.postorder[i]);
        uint32_t least = UINT32_MAX;
        for (uint32_t m = first; m < backward.finished; m++)
            least = MIN(least, graph->nodes[backward.postorder[m]].rank);
        for (uint32_t m = first; m < backward.finished; m++)
            least_ranks[backward.postorder[m]] = least;
    }
    search_clear(&forward);
    search_clear(&backward);
    return least_ranks;
}

/* An instruction that has no position gets no row, and so lies under that of the code before it.
 * That shows if it begins a basic block. */
static bool continues_block(const FlowGraph *graph, uint32_t index)
{
    return index > 0 && graph->nodes[index - 1].is_located && !graph->nodes[index - 1].branches &&
           flow_graph_falls(graph, index - 1, index) &&
           adjacency_count(&graph->predecessors, index) == 1;
}

/* LLVM gives an operator a position of its own. Arithmetic under the row of a load, a store or a
 * call has therefore lost its position, as it does when it is moved out of a loop. */
static bool borrows_row(const FlowGraph *graph, uint32_t index)
{
    const FlowNode *node = &graph->nodes[index];
    for (uint32_t i = index; node->is_arithmetic && i-- > 0 && graph->nodes[i].row == node->row;)
        if (graph->nodes[i].is_work)
            return !graph->nodes[i].is_arithmetic;
    return false;
}

static void locate_nodes(FlowGraph *graph, const InlinedHost *host)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        FlowNode *node = &graph->nodes[i];
        const size_t count = addresses_up_to(host->rows, node->address);
        node->row = count ? &g_array_index(host->rows, LineRow, count - 1) : NULL;
        node->is_located =
            node->row && node->row->line != 0 &&
            (node->row->address == node->address ||
             (continues_block(graph, i) && !(host->is_from_llvm && borrows_row(graph, i))));
    }
}

FlowGraph *flow_graph_new(Binary *binary, Decoder *decoder, const InlinedHost *host, uint64_t entry)
{
    FlowGraph *graph = g_new(FlowGraph, 1);
    *graph = (FlowGraph){binary, decoder, g_array_new(FALSE, FALSE, sizeof(FlowNode))};
    for (uint32_t i = 0; i < host->spans->len; i++)
        add_nodes(graph, &g_array_index(host->spans, Span, i));
    graph->nodes = (FlowNode *)(void *)graph->array->data;
    graph->count = graph->array->len;
    graph->is_from_llvm = host->is_from_llvm;
    if (graph->count == 0)
        return graph;

    const uint32_t found = flow_graph_find(graph, entry);
    const uint32_t first = found == NODE_NONE ? 0 : found;
    g_autoptr(GArray) edges = find_edges(graph, first);
    graph->successors = make_adjacency(edges, graph->count);
    for (uint32_t i = 0; i < edges->len; i++) {
        FlowEdge *edge = &g_array_index(edges, FlowEdge, i);
        *edge = (FlowEdge){edge->to, edge->from};
    }
    graph->predecessors = make_adjacency(edges, graph->count);
    rank_nodes(graph, first);
    for (uint32_t i = 0; i < graph->count; i++) {
        const bool is_tail_call =
            graph->nodes[i].flow == FLOW_JUMP && adjacency_count(&graph->successors, i) == 0;
        graph->nodes[i].is_work |= is_tail_call;
    }
    locate_nodes(graph, host);
    return graph;
}

void flow_graph_free(FlowGraph *graph)
{
    g_array_unref(graph->array);
    g_free(graph->successors.starts);
    g_free(graph->successors.nodes);
    g_free(graph->predecessors.starts);
    g_free(graph->predecessors.nodes);
    g_free(graph);
}
