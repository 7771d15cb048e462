/* Lifts accesses to memory and transfers of control, and whatever has no exact rule. */
#include "driver/decode/aarch64/lift/lift.h"

#include <string.h>

#include "driver/decode/aarch64/lift/general.h"
#include "driver/decode/aarch64/lift/vectors.h"
#include "driver/decode/instruction_text.h"
#include "driver/decode/lift/arithmetic.h"
#include "driver/decode/lift/neon_moves.h"

enum { POINTER_SIZE = 8, MAX_LIST = 4 };

static void write_unknown(Lifter *lifter, uint8_t number)
{
    lift_derive(lifter, slice_general(number, POINTER_SIZE), NO_SLICE, NO_SLICE);
}

static void write_derived(Lifter *lifter, const A64Operand *operand, Slice from)
{
    if (operand->number == REGISTER_NONE)
        return;
    Slice to = a64_source(lifter, operand);
    lift_derive(lifter, to, from, NO_SLICE);
    a64_clear_above(lifter, operand);
}

/* Returns a temporary of `size` bytes that depends on all that the instruction reads. */
static Slice opaque_result(const A64Decoded *decoded, const Instruction *instruction, uint32_t size,
                           Lifter *lifter)
{
    Slice inputs[A64_MAX_OPERANDS + 2];
    uint32_t count = 0;
    for (const A64Operand *at = decoded->operands; at < decoded->operands + decoded->count; at++) {
        const bool is_whole = at->kind == A64_VECTOR && a64_has_trait(decoded, A64_READS_WHOLE);
        if (at->is_read)
            inputs[count++] = is_whole ? slice_vector(at->number, 16) : a64_source(lifter, at);
    }
    if (instruction->operand_count)
        inputs[count++] = slice_memory(0, instruction->operands[0].size);
    if (a64_has_trait(decoded, A64_READS_FLAGS))
        inputs[count++] = lift_carry(lifter);
    const Slice result = lift_temporary(lifter, size);
    lift_opaque(lifter, instruction, result, inputs, count);
    return result;
}

static void lift_without_rule(const A64Decoded *decoded, const Instruction *instruction,
                              Lifter *lifter)
{
    const A64Operand *first = &decoded->operands[0];
    lifter->has_lanes = first->is_packed;
    const Slice result = opaque_result(decoded, instruction, 1, lifter);
    if (first->is_written && a64_has_trait(decoded, A64_NARROWS) &&
        g_str_has_suffix(decoded->name, "2"))
        lift_derive(lifter, slice_lane(a64_vector_bytes(first, 0), 1, 8), result, NO_SLICE);
    else if (first->is_written)
        write_derived(lifter, first, result);
    if (a64_has_trait(decoded, A64_SETS_FLAGS))
        lift_set_flags(lifter, A64_ALL_FLAGS, TYPE_I8, result, NO_SLICE);
}

static void lift_structures(const A64Decoded *decoded, bool stores, Lifter *lifter)
{
    const A64Operand *list = &decoded->operands[0];
    Slice registers[MAX_LIST];
    for (uint32_t i = 0; i < list->count; i++)
        registers[i] = a64_vector_bytes(list, i);
    const NeonStructures structures = {registers, list->count,
                                       (uint32_t)g_ascii_digit_value(decoded->name[2]), list->size,
                                       a64_has_trait(decoded, A64_REPLICATES)};
    neon_transfer(lifter, &structures, stores);
    if (!stores)
        a64_clear_above(lifter, list);
}

static uint32_t written_count(const A64Decoded *decoded)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < decoded->count; i++)
        count += decoded->operands[i].is_written;
    return count;
}

static void lift_loads(const A64Decoded *decoded, uint32_t size, Lifter *lifter)
{
    const uint32_t count = written_count(decoded);
    const char *ending = decoded->name + strlen(decoded->name) - 2;
    const bool is_signed = decoded->name[0] == 'l' && mnemonic_is_among(ending, "sb sh sw");
    for (uint32_t i = 0, part = 0; i < decoded->count; i++)
        if (decoded->operands[i].is_written)
            a64_write(lifter, &decoded->operands[i],
                      slice_lane(slice_memory(0, 0), part++, size / count), is_signed);
}

/* An exclusive store begins with the register for its status. */
static void lift_stores(const A64Decoded *decoded, uint32_t size, Lifter *lifter)
{
    const uint32_t first = written_count(decoded), each = size / MAX(decoded->count - first, 1);
    for (uint32_t i = first; i < decoded->count; i++)
        lift_store(lifter, 0, (i - first) * each,
                   slice_part(a64_source(lifter, &decoded->operands[i]), 0, each));
    if (first)
        write_derived(lifter, &decoded->operands[0], NO_SLICE);
}

static void lift_access(const A64Decoded *decoded, const Instruction *instruction, Lifter *lifter)
{
    const MemoryOperand *memory = &instruction->operands[0];
    const A64Address *address = &decoded->memory;
    if (decoded->operand_text[0] == '{') {
        lift_structures(decoded, memory->writes, lifter);
    } else if (memory->reads) {
        if (memory->writes)
            lift_store(
                lifter, 0, 0,
                instruction->operation_count
                    ? opaque_result(decoded, instruction, memory->size, lifter)
                    : slice_part(a64_source(lifter, &decoded->operands[0]), 0, memory->size));
        lift_loads(decoded, memory->size, lifter);
    } else if (address->is_present) {
        lift_stores(decoded, memory->size, lifter);
    } else { /* This is dc zva. */
        lift_store(lifter, 0, 0, lift_number(lifter, 0, memory->size));
    }
    if (address->mode == A64_OFFSET)
        return;
    const Slice base = slice_general(address->base, POINTER_SIZE);
    lifter->has_lanes = false;
    lift_derive(lifter, base, base,
                address->offset.kind == A64_GENERAL ? a64_source(lifter, &address->offset)
                                                    : NO_SLICE);
}

static Slice branch_decider(const A64Decoded *decoded, Lifter *lifter)
{
    if (a64_has_trait(decoded, A64_READS_FLAGS))
        return lift_condition(lifter, FLAGS_OTHER);
    const Slice tested = a64_source(lifter, &decoded->operands[0]);
    const int64_t bit = decoded->operands[1].value;
    /* A test of the top bit is a comparison with zero. */
    if (decoded->name[0] == 'c' || bit == 8 * tested.size - 1)
        return lift_zero_test(lifter, tested);
    return lift_zero_test(lifter, lift_masked(lifter, tested, UINT64_C(1) << bit));
}

static void lift_transfer(const A64Decoded *decoded, const Instruction *instruction, Lifter *lifter)
{
    if (instruction->flow == FLOW_BRANCH)
        lift_branch(lifter, branch_decider(decoded, lifter));
    else if (instruction->indirect)
        lift_branch(lifter, a64_source(lifter, &decoded->operands[0]));
    if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_SYSCALL)
        write_unknown(lifter, instruction->flow == FLOW_CALL ? A64_LINK : 0);
}

void a64_lift(const A64Decoded *decoded, const Instruction *instruction, Lifter *lifter)
{
    if (instruction->flow != FLOW_NEXT)
        lift_transfer(decoded, instruction, lifter);
    else if (instruction->operand_count)
        lift_access(decoded, instruction, lifter);
    else if (a64_has_trait(decoded, A64_SIGNS_LINK | A64_SIGNS_X17))
        write_unknown(lifter, a64_has_trait(decoded, A64_SIGNS_LINK) ? A64_LINK : 17);
    else if (instruction->class == CLASS_UNCLASSIFIED)
        lifter->is_opaque = true;
    else if (instruction->class != CLASS_NOP && !a64_lift_general(decoded, lifter) &&
             !a64_lift_vectors(decoded, lifter))
        lift_without_rule(decoded, instruction, lifter);
}
