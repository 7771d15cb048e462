#include "driver/cpu/builder/vectors.h"

static uint8_t width_of(const Vectors *v, uint32_t bytes)
{
    return (uint8_t)MAX(v->clears, bytes);
}

Op *append_whole(Translator *t, OpFunction *run, const Vectors *v)
{
    Op *op = append(t, run, v->d, v->a, v->b);
    op->size = (uint8_t)vectors_bytes(v);
    op->width = width_of(v, op->size);
    return op;
}

Op *append_whole_constant(Translator *t, OpFunction *run, const Vectors *v, uint64_t constant)
{
    Op *op = append_whole(t, run, v);
    op->flags = LANES_CONSTANT;
    op->constant = constant;
    return op;
}

void append_result(Translator *t, const Vectors *v, uint32_t from)
{
    append_whole(t, op_vector_move, v)->a = (uint16_t)from;
}

void append_copy_lanes(Translator *t, uint32_t d, uint32_t d_stride, uint32_t a, uint32_t a_stride,
                       const Vectors *v)
{
    Op *op = append(t, op_copy_lanes, d, a, 0);
    op->size = (uint8_t)v->size;
    op->count = (uint8_t)v->count;
    op->a_stride = (uint8_t)a_stride;
    op->b_stride = (uint8_t)d_stride;
}

Op *append_to_vector(Translator *t, uint32_t d, uint32_t a, uint32_t size, uint32_t width)
{
    return append_whole(t, op_to_vector, &(Vectors){d, a, 0, size, 1, width});
}

Op *append_from_vector(Translator *t, uint32_t d, uint32_t a, uint32_t size, bool is_signed)
{
    Op *op = append_whole(t, op_from_vector, &(Vectors){d, a, 0, size, 1});
    op->flags = is_signed ? LANES_SIGNED : 0;
    return op;
}

Op *append_lanes(Translator *t, LaneKind kind, uint32_t flags, const Vectors *v)
{
    Op *op = append_whole(t, op_lanes, v);
    op->kind = (uint8_t)kind;
    op->flags = (uint16_t)flags;
    op->count = (uint8_t)v->count;
    op->size = op->b_size = op->d_size = op->a_stride = (uint8_t)v->size;
    op->b_stride = v->is_element ? 0 : op->size;
    return op;
}

Op *append_lanes_constant(Translator *t, LaneKind kind, uint32_t flags, const Vectors *v,
                          uint64_t constant)
{
    Op *op = append_lanes(t, kind, flags | LANES_CONSTANT, v);
    op->constant = constant;
    return op;
}

Op *append_floats(Translator *t, FloatKind kind, uint32_t flags, const Vectors *v)
{
    const bool is_unary = kind == FLOAT_ROOT || kind == FLOAT_RECIPROCAL_ESTIMATE ||
                          kind == FLOAT_ROOT_ESTIMATE ||
                          (kind >= FLOAT_ROUND && kind <= FLOAT_CLASSIFY);
    Op *op = append_lanes(t, (LaneKind)kind, flags | v->float_flags, v);
    op->run = op_floats;
    op->rounding = ROUND_CURRENT;
    op->b = is_unary ? V_ZERO : op->b;
    op->b_stride = is_unary ? 0 : op->b_stride;
    op->c = kind == FLOAT_FUSED ? op->d : V_ZERO;
    return op;
}

void append_chained_product(Translator *t, uint32_t flags, const Vectors *v)
{
    append_floats(t, FLOAT_MULTIPLY, 0, v)->d = V_T1;
    Vectors sum = *v;
    sum.a = v->d;
    sum.b = V_T1;
    sum.is_element = false;
    append_floats(t, FLOAT_ADD,
                  (flags & FLOATS_NEGATE_C ? FLOATS_NEGATE_A : 0) |
                      (flags & FLOATS_NEGATE_A ? FLOATS_NEGATE_B : 0),
                  &sum);
}

static uint64_t signs_of(const Vectors *v)
{
    return repeat_lane(UINT64_C(1) << (8 * v->size - 1), v->size);
}

void append_absolute(Translator *t, const Vectors *v)
{
    append_whole_constant(t, op_vector_and_not, v, signs_of(v));
}

void append_negation(Translator *t, const Vectors *v)
{
    append_whole_constant(t, op_vector_xor, v, signs_of(v));
}

Op *make_widening(Op *op, const Vectors *v)
{
    op->a += v->half;
    op->b += op->b_stride ? v->half : 0;
    op->d_size *= 2;
    op->width = width_of(v, op->d_size * op->count);
    return op;
}

Op *make_narrowing(Op *op, const Vectors *v)
{
    op->size = op->b_size = op->a_stride = 2 * op->d_size;
    op->b_stride *= 2;
    op->d += v->half;
    op->width -= v->half;
    return op;
}

Op *make_pairwise(Op *op)
{
    op->b = op->a + op->size;
    op->a_stride = op->b_stride = 2 * op->size;
    return op;
}

Vectors append_joined(Translator *t, const Vectors *v)
{
    const uint32_t bytes = vectors_bytes(v);
    append_result(t, &(Vectors){V_T0, .size = bytes, 1}, v->a);
    append_result(t, &(Vectors){V_T0 + bytes, .size = bytes, 1}, v->b);
    Vectors joined = *v;
    joined.a = V_T0;
    return joined;
}

uint64_t repeat_lane(uint64_t value, uint32_t size)
{
    return (value & bits_low(8 * size)) * (UINT64_MAX / bits_low(8 * size));
}

uint64_t expand_float(uint32_t bits, uint32_t size)
{
    const uint32_t repeats = size == 4 ? 5 : 8;
    const uint64_t exponent = bits & 0x40 ? bits_low(repeats) : UINT64_C(1) << repeats;
    return ((uint64_t)(bits >> 7) << (repeats + 7) | exponent << 6 | (bits & 0x3f))
           << (8 * size - repeats - 8);
}
