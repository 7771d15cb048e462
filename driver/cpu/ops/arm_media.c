#include "driver/cpu/ops/arm_media.h"

#include "driver/decode/bits.h"

static const Op *finish_shift(Cpu *cpu, const Op *op, uint32_t result, bool carry)
{
    if (op->flags)
        cpu->nzcv = (cpu->nzcv & ~(uint32_t)FLAG_C) | carry * FLAG_C;
    cpu->x[op->d] = result;
    return op_next(cpu, op);
}

const Op *op_arm_shift(Cpu *cpu, const Op *op)
{
    const uint64_t value = cpu->x[op->a];
    const uint32_t amount = cpu->x[op->b] & UINT8_MAX, limited = MIN(amount, 33);
    if (amount == 0)
        return finish_shift(cpu, op, (uint32_t)value, cpu->nzcv & FLAG_C);
    if (op->kind == SHIFT_LEFT)
        return finish_shift(cpu, op, (uint32_t)(value << limited), value << limited >> 32 & 1);
    if (op->kind == SHIFT_ROTATE) {
        const uint32_t result = (uint32_t)((value << 32 | value) >> amount % 32);
        return finish_shift(cpu, op, result, result >> 31);
    }
    const int64_t extended = op->kind == SHIFT_SIGNED ? bits_signed(value, 32) : (int64_t)value;
    return finish_shift(cpu, op, (uint32_t)(extended >> limited), extended >> (limited - 1) & 1);
}

const Op *op_rotate_through_carry(Cpu *cpu, const Op *op)
{
    const uint32_t value = (uint32_t)cpu->x[op->a];
    return finish_shift(cpu, op, value >> 1 | (cpu->nzcv & FLAG_C ? 1U << 31 : 0), value & 1);
}

const Op *op_saturate(Cpu *cpu, const Op *op)
{
    const int64_t value = (int64_t)cpu->x[op->a];
    const int64_t result = CLAMP(value, (int64_t)op->constant, (int64_t)op->mask);
    cpu->status |= result != value ? STATUS_Q : 0;
    cpu->x[op->d] = (uint32_t)result;
    return op_next(cpu, op);
}

const Op *op_note_overflow(Cpu *cpu, const Op *op)
{
    const int64_t value = (int64_t)cpu->x[op->a];
    cpu->status |= (int32_t)value != value ? STATUS_Q : 0;
    cpu->x[op->d] = (uint32_t)value;
    return op_next(cpu, op);
}

static int64_t lane_of(uint64_t value, uint32_t bits, bool is_signed)
{
    return is_signed ? bits_signed(value, bits) : (int64_t)(value & bits_low(bits));
}

const Op *op_parallel(Cpu *cpu, const Op *op)
{
    const uint32_t bits = 8U * op->size;
    const bool is_signed = op->flags & PARALLEL_SIGNED;
    const int64_t most = (int64_t)bits_low(bits - is_signed), least = is_signed ? -most - 1 : 0;
    uint64_t result = 0;
    uint32_t ge = 0;
    for (uint32_t lane = 0, at = 0; at < 32; lane++, at += bits) {
        const bool subtracts = op->kind >> lane & 1;
        const int64_t a = lane_of(cpu->x[op->a] >> at, bits, is_signed);
        const int64_t b = lane_of(cpu->x[op->b] >> at, bits, is_signed);
        int64_t value = subtracts ? a - b : a + b;
        if (is_signed || subtracts ? value >= 0 : value > most)
            ge |= (uint32_t)bits_low(op->size) << at / 8;
        if (op->flags & PARALLEL_SATURATES)
            value = CLAMP(value, least, most);
        result |= ((uint64_t)(op->flags & PARALLEL_HALVES ? value >> 1 : value) & bits_low(bits))
                  << at;
    }
    if (!(op->flags & (PARALLEL_SATURATES | PARALLEL_HALVES)))
        cpu->status = (cpu->status & ~(15U << STATUS_GE_SHIFT)) | ge << STATUS_GE_SHIFT;
    cpu->x[op->d] = result;
    return op_next(cpu, op);
}

const Op *op_select_bytes(Cpu *cpu, const Op *op)
{
    uint64_t chosen = 0;
    for (uint32_t i = 0; i < 4; i++)
        chosen |= cpu->status >> (STATUS_GE_SHIFT + i) & 1 ? 0xffU << 8 * i : 0;
    cpu->x[op->d] = (cpu->x[op->a] & chosen) | (cpu->x[op->b] & ~chosen);
    return op_next(cpu, op);
}

const Op *op_sum_of_differences(Cpu *cpu, const Op *op)
{
    uint32_t sum = (uint32_t)cpu->x[op->c];
    for (uint32_t at = 0; at < 32; at += 8)
        sum += (uint32_t)ABS((uint8_t)(cpu->x[op->a] >> at) - (uint8_t)(cpu->x[op->b] >> at));
    cpu->x[op->d] = sum;
    return op_next(cpu, op);
}
