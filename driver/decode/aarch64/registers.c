/* Finds the registers that an instruction reads and writes: the general ones as sets, and all of
 * them as cells. */
#include <string.h>

#include "driver/decode/aarch64/decoded.h"

enum {
    VECTOR_BYTES = 16,
    CELL_BYTES = 4,
    VECTOR_CELLS = VECTOR_BYTES / CELL_BYTES,
    CELL_FLAGS = CELL_OWN,
    /* These two cells stand in for the zero register in a pair. The first is never written, and the
     * second is never read. */
    CELL_ZERO,
    CELL_DISCARDED,
    CELL_VECTORS,
    IMPLICIT_OPERAND = A64_MAX_OPERANDS,
};
_Static_assert(CELL_VECTORS + A64_VECTORS * VECTOR_CELLS <= CELL_COUNT, "");

typedef struct {
    RegisterSet reads, writes;
} Implicit;

static Implicit implicit_of(const A64Decoded *decoded)
{
    static const struct {
        uint32_t trait;
        uint8_t read, written;
    } rows[] = {
        {A64_READS_FLAGS, A64_FLAGS, REGISTER_NONE}, {A64_SETS_FLAGS, REGISTER_NONE, A64_FLAGS},
        {A64_READS_LINK, A64_LINK, REGISTER_NONE},   {A64_READS_SP, A64_SP, REGISTER_NONE},
        {A64_SIGNS_LINK, A64_LINK, A64_LINK},        {A64_SIGNS_X17, 17, 17},
        {A64_SIGNS_X17, 16, REGISTER_NONE},
    };
    Implicit implicit = {.writes = decoded->rule.class == CLASS_CALL ? a64_bit(A64_LINK) : 0};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (a64_has_trait(decoded, rows[i].trait)) {
            implicit.reads |= a64_bit(rows[i].read);
            implicit.writes |= a64_bit(rows[i].written);
        }
    }
    return implicit;
}

static void describe_write_back(const A64Address *address, Instruction *instruction)
{
    const int64_t by = address->offset.value;
    if (by == (int8_t)by && !(instruction->writes & a64_bit(address->base))) {
        instruction->shifts.which = address->base;
        instruction->shifts.by = (int8_t)by;
    }
    instruction->writes |= a64_bit(address->base);
}

void a64_describe_registers(const A64Decoded *decoded, Instruction *instruction)
{
    /* A system call uses all registers too: clone copies them, and rt_sigreturn replaces them. */
    if (instruction->class == CLASS_UNCLASSIFIED || instruction->flow == FLOW_TRAP ||
        instruction->flow == FLOW_SYSCALL) {
        instruction->reads = instruction->writes = A64_ALL_REGISTERS;
        return;
    }
    const Implicit implicit = implicit_of(decoded);
    instruction->reads = implicit.reads;
    instruction->writes = implicit.writes;
    for (const A64Operand *at = decoded->operands; at < decoded->operands + decoded->count; at++) {
        const RegisterSet bit = at->kind == A64_GENERAL ? a64_bit(at->number) : 0;
        instruction->reads |= at->is_read ? bit : 0;
        instruction->writes |= at->is_written ? bit : 0;
    }
    const A64Address *address = &decoded->memory;
    if (address->is_present)
        instruction->reads |= a64_bit(address->base) | a64_bit(address->offset.number);
    if (address->mode != A64_OFFSET)
        describe_write_back(address, instruction);
    instruction->overwrites = instruction->writes & ~instruction->reads;
}

static void add_general(uint8_t *list, uint8_t *count, uint8_t number, uint8_t zero)
{
    if (number == A64_FLAGS)
        list[(*count)++] = CELL_FLAGS;
    else if (number < A64_SP || (number == REGISTER_NONE && zero))
        for (uint32_t i = 0; i < CELLS_PER_REGISTER; i++)
            list[(*count)++] = number < A64_SP ? (uint8_t)(CELLS_PER_REGISTER * number + i) : zero;
}

/* Adds the cells that hold the bytes from `start` up to `end` of each register in a list. */
static void add_vectors(uint8_t *list, uint8_t *count, const A64Operand *operand, uint32_t start,
                        uint32_t end)
{
    for (uint32_t i = 0; i < operand->count; i++) {
        const uint32_t first = CELL_VECTORS + (operand->number + i) % A64_VECTORS * VECTOR_CELLS;
        for (uint32_t cell = start / CELL_BYTES; cell * CELL_BYTES < end; cell++)
            list[(*count)++] = (uint8_t)(first + cell);
    }
}

static void add_vector(const A64Decoded *decoded, const A64Operand *operand,
                       Dependences *dependences)
{
    const uint32_t bytes = operand->size * operand->lanes, start = operand->index * bytes;
    const bool merges = operand->is_written && operand->has_index && bytes < CELL_BYTES;
    if (operand->is_read && a64_has_trait(decoded, A64_READS_WHOLE))
        add_vectors(dependences->inputs, &dependences->input_count, operand, 0, VECTOR_BYTES);
    else if (operand->is_read || merges)
        add_vectors(dependences->inputs, &dependences->input_count, operand, start, start + bytes);
    if (!operand->is_written)
        return;
    /* A write clears the rest of the vector, unless it is to an element or to the upper half. */
    const bool is_upper = a64_has_trait(decoded, A64_NARROWS) && bytes == VECTOR_BYTES;
    add_vectors(dependences->outputs, &dependences->output_count, operand,
                is_upper ? VECTOR_BYTES / 2 : start,
                operand->has_index ? start + bytes : VECTOR_BYTES);
}

static void add_set(RegisterSet set, bool is_input, Dependences *dependences)
{
    for (uint8_t operand = IMPLICIT_OPERAND; set; set &= set - 1, operand++) {
        const uint8_t number = (uint8_t)__builtin_ctzll(set), before = dependences->input_count;
        if (is_input)
            add_general(dependences->inputs, &dependences->input_count, number, 0);
        else
            add_general(dependences->outputs, &dependences->output_count, number, 0);
        memset(dependences->operands + before, operand, dependences->input_count - before);
    }
}

/* Returns how many registers a plain load or store moves separately, or 0 for other
 * instructions. */
static uint32_t part_count(const A64Decoded *decoded, const Instruction *instruction)
{
    const A64Operand *first = &decoded->operands[0];
    const MemoryOperand *memory = &instruction->operands[0];
    if (!decoded->memory.is_present || memory->reads == memory->writes ||
        instruction->exclusive == EXCLUSIVE_STORE)
        return 0;
    if (first->has_index ? memory->reads && first->size < CELL_BYTES
                         : a64_has_trait(decoded, A64_INTERLEAVES))
        return 0;
    return decoded->count * first->count;
}

static void add_address(const A64Decoded *decoded, const Instruction *instruction,
                        Dependences *dependences)
{
    const A64Address *address = &decoded->memory;
    if (address->is_present) {
        add_general(dependences->addresses, &dependences->address_count, address->base, 0);
        add_general(dependences->addresses, &dependences->address_count, address->offset.number, 0);
        /* This is dc zva, whose one register is an address and not data. */
    } else if (instruction->needs) {
        add_general(dependences->addresses, &dependences->address_count,
                    instruction->operands[0].base, 0);
        dependences->input_count = 0;
    }
    if (address->mode != A64_OFFSET)
        add_general(dependences->updates, &dependences->update_count, address->base, 0);
}

void a64_describe_dependences(const A64Decoded *decoded, const Instruction *instruction,
                              Dependences *dependences)
{
    if (instruction->flow == FLOW_SYSCALL) {
        add_set(a64_bit(0) | a64_bit(1) | a64_bit(2) | a64_bit(8), true, dependences);
        add_set(a64_bit(0), false, dependences);
    }
    if (instruction->class == CLASS_UNCLASSIFIED)
        return;
    const uint32_t parts = part_count(decoded, instruction);
    for (uint32_t i = 0; i < decoded->count; i++) {
        const A64Operand *operand = &decoded->operands[i];
        const uint8_t before = dependences->input_count;
        if (operand->kind == A64_VECTOR)
            add_vector(decoded, operand, dependences);
        if (operand->kind == A64_GENERAL && operand->is_read)
            add_general(dependences->inputs, &dependences->input_count, operand->number,
                        parts > 1 ? CELL_ZERO : 0);
        if (operand->kind == A64_GENERAL && operand->is_written)
            add_general(dependences->outputs, &dependences->output_count, operand->number,
                        parts > 1 ? CELL_DISCARDED : 0);
        dependences->uses_sp |= operand->kind == A64_GENERAL && operand->number == A64_SP;
        memset(dependences->operands + before, (int)i, dependences->input_count - before);
    }
    if (parts > 1) {
        dependences->part_size = (uint8_t)(instruction->operands[0].size / parts);
        dependences->part_cells =
            (uint8_t)((dependences->input_count + dependences->output_count) / parts);
    }
    const Implicit implicit = implicit_of(decoded);
    add_set(implicit.reads, true, dependences);
    add_set(implicit.writes, false, dependences);
    add_address(decoded, instruction, dependences);
}
