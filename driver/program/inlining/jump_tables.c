/* A table holds addresses, or in position-independent code 32-bit distances from the table. It is
 * read up to the next table, for as long as its entries lead to instructions of the function. */
#include "driver/program/inlining/jump_tables.h"

#include <string.h>

#include "driver/symbols/elf/contents.h"

enum {
    LOAD_DISTANCE_LIMIT = 16, /* The load from a table is at most this far before the jump. */
    LEA_LENGTH = 7,           /* This is the length of a lea relative to the instruction pointer. */
};

typedef struct {
    uint64_t address; /* The address is 0 if no table was found. */
    uint32_t entry_size, jump;
} JumpTable;

/* Returns the address that the nearest lea before `load` puts in `base`, or 0. */
static uint64_t find_address(const FlowGraph *graph, uint32_t load, uint8_t base)
{
    for (uint32_t i = load; i-- > 0;) {
        if (graph->nodes[i].length != LEA_LENGTH || graph->nodes[i].flow != FLOW_NEXT)
            continue;
        Instruction instruction;
        flow_graph_decode(graph, i, &instruction);
        const Move *move = &instruction.moves[0];
        if (instruction.move_count == 1 && move->to == base && move->from == REGISTER_PC)
            return graph->nodes[i].address + instruction.length + (uint64_t)move->constant;
    }
    return 0;
}

static JumpTable find_table(const FlowGraph *graph, uint32_t jump)
{
    for (uint32_t i = jump + 1; i-- > 0 && jump - i < LOAD_DISTANCE_LIMIT;) {
        if (i < jump && graph->nodes[i].flow != FLOW_NEXT)
            break;
        Instruction instruction;
        flow_graph_decode(graph, i, &instruction);
        const MemoryOperand *operand = &instruction.operands[0];
        if (instruction.operand_count == 1 && operand->reads && operand->index != REGISTER_NONE &&
            operand->scale == operand->size && operand->size >= sizeof(int32_t))
            return (JumpTable){operand->base == REGISTER_NONE
                                   ? (uint64_t)operand->displacement
                                   : find_address(graph, i, operand->base),
                               operand->size, jump};
    }
    return (JumpTable){0};
}

static void read_table(const FlowGraph *graph, const JumpTable *table, uint64_t end, GArray *edges)
{
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(graph->binary, table->address, &size);
    size = MIN(size, end - table->address);
    for (size_t at = 0; bytes && at + table->entry_size <= size; at += table->entry_size) {
        int32_t distance;
        memcpy(&distance, bytes + at, sizeof distance);
        const uint64_t target = table->entry_size == sizeof distance
                                    ? table->address + (uint64_t)distance
                                    : binary_word_at(graph->binary, table->address + at);
        const FlowEdge edge = {table->jump, flow_graph_find(graph, target)};
        if (edge.to == NODE_NONE)
            return;
        g_array_append_val(edges, edge);
    }
}

void jump_tables_read(const FlowGraph *graph, GArray *edges)
{
    if (strcmp(decoder_arch(graph->decoder), "x86-64") != 0)
        return;
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(JumpTable));
    for (uint32_t i = 0; i < graph->count; i++) {
        const JumpTable table =
            flow_node_jumps_indirectly(&graph->nodes[i]) ? find_table(graph, i) : (JumpTable){0};
        if (table.address)
            g_array_append_val(tables, table);
    }
    addresses_sort(tables);
    for (uint32_t i = 0; i < tables->len; i++) {
        const JumpTable *table = &g_array_index(tables, JumpTable, i);
        const size_t next = addresses_up_to(tables, table->address);
        read_table(graph, table,
                   next < tables->len ? g_array_index(tables, JumpTable, next).address : UINT64_MAX,
                   edges);
    }
}
