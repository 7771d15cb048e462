/* Lifts accesses to memory, transfers of control and conditions, and whatever has no exact rule. */
#include "driver/decode/arm/lift/lift.h"

#include "driver/decode/arm/lift/core.h"
#include "driver/decode/arm/lift/dsp.h"
#include "driver/decode/arm/lift/vectors.h"
#include "driver/decode/lift/arithmetic.h"
#include "driver/decode/lift/neon_moves.h"

enum { MAX_STRUCTURE_REGISTERS = 4 };

static bool is_register(const ArmOperand *operand)
{
    return operand->kind == ARM_CORE || arm_is_vector(operand);
}

static void write_unknown(Lifter *lifter, uint8_t number)
{
    lift_derive(lifter, slice_general(number, ARM_WORD), NO_SLICE, NO_SLICE);
}

static void lift_without_rule(const ArmLifting *at)
{
    const ArmDecoded *decoded = at->decoded;
    const ArmOperand *operands = at->syntax->operands;
    Slice inputs[ARM_MAX_OPERANDS];
    uint32_t count = 0;
    for (uint32_t i = arm_has(decoded, ARM_ACCUMULATES) ? 0 : decoded->results;
         i < at->syntax->count; i++)
        if (is_register(&operands[i]))
            inputs[count++] = arm_source(at, i);
    const Slice result = lift_temporary(at->lifter, 1);
    at->lifter->has_lanes = operands[0].kind == ARM_QUAD;
    lift_opaque(at->lifter, at->instruction, result, inputs, count);
    for (uint32_t i = 0; i < decoded->results; i++)
        if (is_register(&operands[i]))
            lift_derive(at->lifter, arm_source(at, i), result, NO_SLICE);
    if (operands[0].is_flags)
        arm_set_flags(at, ARM_ALL_FLAGS, TYPE_I8, result, NO_SLICE);
}

static void lift_structures(const ArmLifting *at, bool stores)
{
    const ArmSyntax *syntax = at->syntax;
    Slice registers[MAX_STRUCTURE_REGISTERS];
    for (uint32_t i = 0; i < syntax->count; i++)
        registers[i] = arm_source(at, i);
    const NeonStructures structures = {
        registers, syntax->count, (uint32_t)g_ascii_digit_value(at->name[3]),
        syntax->types[0].bytes, syntax->operands[0].lane == ARM_ALL_LANES};
    neon_transfer(at->lifter, &structures, stores);
    at->lifter->has_lanes = false;
}

/* The results of a store are an exclusive one's status, or what a swap loads. */
static void lift_stores(const ArmLifting *at, uint32_t size)
{
    const uint32_t first = at->decoded->results, each = size / (at->syntax->count - first);
    /* The two words may be one number. */
    if (arm_is_among(at->decoded, " strd ")) {
        const Slice low = arm_source(at, 0);
        lift_store(at->lifter, 0, 0, lift_joined(at->lifter, low, arm_source(at, 1)));
        return;
    }
    for (uint32_t i = first; i < at->syntax->count; i++)
        lift_store(at->lifter, 0, (i - first) * each, slice_part(arm_source(at, i), 0, each));
    if (arm_has(at->decoded, ARM_EXCLUSIVE))
        write_unknown(at->lifter, at->syntax->operands[0].number);
}

static void lift_loads(const ArmLifting *at, uint32_t size)
{
    const uint32_t count = at->decoded->results;
    if (!count) /* This is tbb or tbh. */
        lift_branch(at->lifter, slice_memory(0, size));
    for (uint32_t i = 0; i < count; i++)
        arm_write(at, i, slice_lane(slice_memory(0, 0), i, size / count),
                  g_str_has_prefix(at->name, "ldrs"));
}

/* The base is written back after a store has read it, and before a load replaces the index. */
static void lift_access(const ArmLifting *at)
{
    const MemoryOperand *memory = &at->instruction->operands[0];
    const bool has_structures = arm_has(at->decoded, ARM_STRUCTURES);
    if (has_structures)
        lift_structures(at, memory->writes);
    else if (memory->writes)
        lift_stores(at, memory->size);
    if (at->syntax->writes_back) {
        const Slice base = slice_general(at->syntax->address.base, ARM_WORD);
        const ArmOperand *offset = &at->syntax->address.offset;
        lift_derive(at->lifter, base, base,
                    offset->kind == ARM_CORE ? slice_general(offset->number, ARM_WORD) : NO_SLICE);
    }
    if (memory->reads && !has_structures)
        lift_loads(at, memory->size);
}

static void lift_transfer(const ArmLifting *at)
{
    if (arm_is_among(at->decoded, " cbz cbnz "))
        lift_branch(at->lifter, lift_zero_test(at->lifter, arm_source(at, 0)));
    else if (at->instruction->indirect)
        lift_branch(at->lifter, arm_source(at, 0));
    if (at->instruction->flow == FLOW_CALL)
        write_unknown(at->lifter, ARM_LR);
}

static void lift_unconditionally(const ArmLifting *at)
{
    const InstructionClass class = at->decoded->rule->class;
    if (at->instruction->flow == FLOW_SYSCALL)
        write_unknown(at->lifter, ARM_R0);
    else if (at->instruction->operand_count)
        lift_access(at);
    else if (class >= CLASS_BRANCH && class <= CLASS_CALL)
        lift_transfer(at);
    else if (class != CLASS_NOP && !arm_lift_core(at) && !arm_lift_dsp(at) && !arm_lift_vectors(at))
        lift_without_rule(at);
}

void arm_lift(const ArmDecoded *decoded, const Instruction *instruction, Lifter *lifter)
{
    const ArmLifting at = {lifter, decoded, instruction, &decoded->syntax, decoded->syntax.name};
    lift_unconditionally(&at);
    if (decoded->encoding.condition == ARM_ALWAYS)
        return;
    lifter->has_lanes = false;
    const uint8_t flags = arm_condition_flags(decoded);
    if (instruction->is_predicated)
        lift_predicated(lifter, flags, instruction->is_skipped);
    if (instruction_branches(instruction))
        lift_branch(lifter, lift_condition(lifter, flags));
}
