#include "driver/decode/lifter.h"

MicroOperation *lift_add(Lifter *lifter, MicroOperation step)
{
    step.is_lane = lifter->has_lanes;
    g_array_append_val(lifter->steps, step);
    return &g_array_index(lifter->steps, MicroOperation, lifter->steps->len - 1);
}

Slice lift_temporary(Lifter *lifter, uint32_t size)
{
    const Slice slice = {(uint16_t)(FILE_TEMPORARIES + lifter->temporaries), (uint16_t)size};
    lifter->temporaries += size;
    g_assert(FILE_TEMPORARIES + lifter->temporaries <= FILE_SIZE);
    return slice;
}

Slice lift_number(Lifter *lifter, uint64_t value, uint32_t size)
{
    const Slice slice = lift_temporary(lifter, size);
    lift_constant(lifter, slice, value);
    return slice;
}

Slice lift_saved(Lifter *lifter, Slice from)
{
    const Slice slice = lift_temporary(lifter, from.size);
    lift_copy(lifter, slice, from);
    return slice;
}

void lift_copy(Lifter *lifter, Slice to, Slice from)
{
    if (to.size && to.start != from.start)
        lift_add(lifter, (MicroOperation){MICRO_COPY, .to = to, .from = {{from.start, to.size}}});
}

void lift_constant(Lifter *lifter, Slice to, uint64_t value)
{
    if (to.size)
        lift_add(lifter, (MicroOperation){MICRO_CONSTANT, .to = to, .constant = value});
}

void lift_sign(Lifter *lifter, Slice to, Slice from)
{
    if (to.size)
        lift_add(lifter, (MicroOperation){MICRO_SIGN, .to = to, .from = {slice_top_byte(from)}});
}

void lift_resize(Lifter *lifter, Slice to, Slice from, bool is_signed)
{
    const Slice low = slice_part(to, 0, MIN(to.size, from.size));
    const Slice rest = slice_part(to, low.size, to.size - low.size);
    lift_copy(lifter, low, from);
    if (is_signed)
        lift_sign(lifter, rest, low);
    else
        lift_constant(lifter, rest, 0);
}

Slice lift_resized(Lifter *lifter, Slice from, uint32_t size, bool is_signed)
{
    if (size <= from.size)
        return slice_part(from, 0, size);
    const Slice slice = lift_temporary(lifter, size);
    lift_resize(lifter, slice, from, is_signed);
    return slice;
}

void lift_derive(Lifter *lifter, Slice to, Slice first, Slice second)
{
    lift_add(lifter, (MicroOperation){MICRO_DERIVE, .to = to, .from = {first, second}});
}

MicroOperation *lift_operation(Lifter *lifter, OperationKind kind, OperandType type, Slice to,
                               Slice first, Slice second)
{
    return lift_add(lifter, (MicroOperation){MICRO_OPERATION, .operation = kind, .type = type,
                                             .to = to, .from = {first, second}});
}

void lift_select(Lifter *lifter, Slice to, Slice if_set, Slice if_clear, Slice mask)
{
    lift_add(lifter, (MicroOperation){MICRO_SELECT, .to = to,
                                      .from = {if_set, if_clear, slice_top_byte(mask)}});
}

void lift_set_flags(Lifter *lifter, uint8_t flags, OperandType type, Slice first, Slice second)
{
    lift_add(lifter, (MicroOperation){MICRO_SET_FLAGS, .operation = OPERATION_COMPARE, .type = type,
                                      .flags = flags, .from = {first, second}});
}

Slice lift_condition(Lifter *lifter, uint8_t flags)
{
    const Slice mask = lift_temporary(lifter, 1);
    lift_add(lifter, (MicroOperation){MICRO_CONDITION, .flags = flags, .to = mask});
    return mask;
}

Slice lift_carry(Lifter *lifter)
{
    const Slice carry = lift_temporary(lifter, 1);
    lift_add(lifter, (MicroOperation){MICRO_CARRY, .flags = FLAGS_CARRY, .to = carry});
    return carry;
}

MicroOperation *lift_store(Lifter *lifter, uint32_t operand, uint32_t offset, Slice from)
{
    return lift_add(lifter, (MicroOperation){MICRO_STORE, .operand = (uint8_t)operand,
                                             .from = {from}, .constant = offset});
}

void lift_branch(Lifter *lifter, Slice decider)
{
    lift_add(lifter, (MicroOperation){MICRO_BRANCH, .from = {decider}});
}

void lift_opaque(Lifter *lifter, const Instruction *instruction, Slice to, const Slice *inputs,
                 uint32_t count)
{
    lifter->is_opaque = true;
    const Slice all = lift_temporary(lifter, 1), each = lift_temporary(lifter, 1);
    const Slice result = lift_temporary(lifter, 1);
    lift_derive(lifter, all, NO_SLICE, NO_SLICE);
    for (uint32_t i = 0; i < count; i++)
        lift_derive(lifter, all, all, inputs[i]);
    lift_copy(lifter, result, all);
    for (uint32_t i = 0; i < instruction->operation_count; i++) {
        const Operation *operation = &instruction->operations[i];
        const bool is_fused = operation->kind == OPERATION_FMA;
        for (uint32_t k = 0; operation->kind != OPERATION_SELECT && k < operation->count; k++) {
            lift_operation(lifter, is_fused ? OPERATION_MUL : operation->kind, operation->type,
                           each, all, NO_SLICE)
                ->variant = is_fused ? VARIANT_FUSED : VARIANT_OTHER;
            if (is_fused)
                lift_operation(lifter, OPERATION_ADD, operation->type, each, each, NO_SLICE)
                    ->variant = VARIANT_FUSED;
            lift_derive(lifter, result, result, each);
        }
        lift_copy(lifter, all, result);
    }
    if (to.size)
        lift_derive(lifter, to, result, NO_SLICE);
}

/* A select whose mask is a constant needs no capture, and still tells what it left aside. */
static void discard_register(Lifter *lifter, Slice bytes)
{
    if (bytes.size == 0 || bytes.start >= FILE_MEMORY)
        return;
    const uint32_t temporaries = lifter->temporaries;
    const Slice zero = lift_number(lifter, 0, bytes.size);
    lift_select(lifter, zero, bytes, zero, zero);
    lifter->temporaries = temporaries;
}

static bool is_written(const GArray *steps, Slice bytes)
{
    for (uint32_t i = 0; i < steps->len; i++) {
        const Slice to = g_array_index(steps, MicroOperation, i).to;
        if (to.start < bytes.start + bytes.size && bytes.start < to.start + to.size)
            return true;
    }
    return false;
}

void lift_predicated(Lifter *lifter, uint8_t flags, bool is_skipped)
{
    g_autoptr(GArray) steps = lifter->steps;
    lifter->steps = g_array_new(FALSE, FALSE, sizeof(MicroOperation));
    for (uint32_t i = 0; i < steps->len; i++) {
        const MicroOperation *step = &g_array_index(steps, MicroOperation, i);
        if (!is_skipped)
            discard_register(lifter, step->to);
        for (size_t k = 0; is_skipped && k < G_N_ELEMENTS(step->from); k++)
            if (!is_written(steps, step->from[k]))
                discard_register(lifter, step->from[k]);
    }
    const Slice mask = lift_condition(lifter, flags);
    for (uint32_t i = 0; !is_skipped && i < steps->len; i++) {
        MicroOperation step = g_array_index(steps, MicroOperation, i);
        step.from[1] = step.kind == MICRO_STORE ? mask : step.from[1];
        g_array_append_val(lifter->steps, step);
    }
    for (uint32_t i = 0; i < steps->len; i++) {
        const Slice to = g_array_index(steps, MicroOperation, i).to;
        if (to.size && to.start < FILE_MEMORY)
            lift_add(lifter, (MicroOperation){MICRO_KEEP, .to = to, .from = {mask}});
    }
}

uint32_t operand_type_size(OperandType type)
{
    static const uint8_t sizes[TYPE_COUNT] = {
        [TYPE_I8] = 1,   [TYPE_I16] = 2, [TYPE_I32] = 4, [TYPE_I64] = 8, [TYPE_I128] = 16,
        [TYPE_BF16] = 2, [TYPE_F16] = 2, [TYPE_F32] = 4, [TYPE_F64] = 8, [TYPE_F80] = 10};
    return sizes[type];
}

OperandType integer_type_of_size(uint32_t size)
{
    return size <= 1 ? TYPE_I8 : (OperandType)MIN(g_bit_storage(size - 1), TYPE_I128);
}
