#include "driver/program/inlining/flow_graph_builder.h"

#include <string.h>

#include "driver/program/inlining/jump_tables.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/symbols/functions/functions.h"

/* The code after a call of a function that never returns is unrelated to the call. */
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

static bool is_arithmetic(const Instruction *instruction)
{
    const Operation *operation = &instruction->operations[0];
    return instruction->operation_count > 0 &&
           (operation_flops(operation) > 0 || operation->kind == OPERATION_MUL ||
            operation->kind == OPERATION_DIV);
}

/* Spills, reloads and loads of constants do not count as accesses of the program's data. */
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
        flow_graph_decode_at(
            graph, at, binary_is_thumb(graph->binary, at) ? mode | DECODE_THUMB : 0, &instruction);
        const FlowNode node = make_node(graph, at, &instruction);
        g_array_append_val(graph->array, node);
        at += instruction.length;
        mode = instruction.next_mode;
    }
}

static void add_edge(GArray *edges, bool *is_reached, uint32_t from, uint32_t to)
{
    if (to == NODE_NONE)
        return;
    g_array_append_vals(edges, &(FlowEdge){from, to}, 1);
    is_reached[to] = true;
}

/* Code that nothing is known to lead to is taken for a case of the last indirect jump before it
 * whose table could not be read. The padding between blocks gets no edges. */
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

/* An instruction without a source position gets no row in the line table, and so seems to share the
 * row before it. The row is trusted only within one basic block. */
static bool continues_block(const FlowGraph *graph, uint32_t index)
{
    return index > 0 && graph->nodes[index - 1].has_position && !graph->nodes[index - 1].branches &&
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
        node->has_position =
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
    flow_graph_set_edges(graph, edges, first);
    for (uint32_t i = 0; i < graph->count; i++) {
        const bool is_tail_call =
            graph->nodes[i].flow == FLOW_JUMP && adjacency_count(&graph->successors, i) == 0;
        graph->nodes[i].is_work |= is_tail_call;
    }
    locate_nodes(graph, host);
    return graph;
}
