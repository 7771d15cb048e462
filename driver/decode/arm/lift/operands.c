#include "driver/decode/arm/lift/operands.h"

#include "driver/decode/lift/arithmetic.h"

enum { QUAD_BYTES = 16 };

Slice arm_vector_bytes(const ArmOperand *operand, uint32_t lane_size)
{
    const uint32_t size = arm_register_bytes(operand), offset = operand->number * size;
    const Slice whole = slice_part(slice_vector(offset / QUAD_BYTES, 0), offset % QUAD_BYTES, size);
    return operand->lane < 0 ? whole : slice_lane(whole, (uint32_t)operand->lane, lane_size);
}

static Slice core_register(Lifter *lifter, uint8_t number)
{
    if (number != ARM_PC)
        return slice_general(number, ARM_WORD);
    const Slice pc = lift_temporary(lifter, ARM_WORD);
    lift_derive(lifter, pc, NO_SLICE, NO_SLICE);
    return pc;
}

Slice arm_source(const ArmLifting *at, uint32_t index)
{
    const ArmOperand *operand = &at->syntax->operands[index];
    if (arm_is_vector(operand))
        return arm_vector_bytes(operand, at->syntax->types[0].bytes);
    if (operand->kind == ARM_CONSTANT)
        return lift_number(at->lifter, operand->value, ARM_WORD);
    return core_register(at->lifter, operand->kind == ARM_CORE ? operand->number : ARM_PC);
}

Slice arm_shifted_source(const ArmLifting *at)
{
    const ArmShift *shift = &at->syntax->shift;
    const Slice value = arm_source(at, at->syntax->count - 1U);
    if (shift->through_carry)
        return lift_shift(at->lifter, VARIANT_OTHER, value, lift_carry(at->lifter));
    if (shift->by != REGISTER_NONE)
        return lift_shift(at->lifter, shift_variant(shift->kind), value,
                          core_register(at->lifter, shift->by));
    return lift_shift_by(at->lifter, shift_variant(shift->kind), value, shift->amount);
}

void arm_write(const ArmLifting *at, uint32_t index, Slice value, bool is_signed)
{
    const ArmOperand *operand = &at->syntax->operands[index];
    if (!arm_is_core(operand, ARM_PC))
        lift_assign(at->lifter, arm_source(at, index), value, is_signed);
    else if (at->instruction->indirect)
        lift_branch(at->lifter, value);
}

uint8_t arm_condition_flags(const ArmDecoded *decoded)
{
    enum { CARRY_SET = 1, HIGHER = 4 }; /* A condition and its opposite differ in the lowest bit. */
    const uint32_t pair = decoded->encoding.condition / 2;
    return pair == CARRY_SET ? FLAGS_CARRY : pair == HIGHER ? ARM_ALL_FLAGS : FLAGS_OTHER;
}

void arm_set_flags(const ArmLifting *at, uint8_t flags, OperandType type, Slice first, Slice second)
{
    Lifter *lifter = at->lifter;
    if (!at->instruction->is_predicated) {
        lift_set_flags(lifter, flags, type, first, second);
        return;
    }
    const Slice outcome =
        lift_typed(lifter, OPERATION_COMPARE, type, first,
                   second.size ? second : lift_number(lifter, 0, operand_type_size(type)));
    const Slice condition = lift_condition(lifter, arm_condition_flags(at->decoded));
    lift_add(lifter, (MicroOperation){MICRO_KEEP, .to = outcome, .from = {condition}});
    lift_set_flags(lifter, flags, integer_type_of_size(outcome.size), outcome, NO_SLICE);
}
