/* op_floats takes every case. The operations in the second half of this file leave the arithmetic
 * to the host as it is, and fall back on op_floats unless the result is an ordinary number. */
#include "driver/cpu/ops/float.h"

#include <math.h>

#include "driver/cpu/ops/vector_bytes.h"
#include "driver/decode/bits.h"

#define BOX (~(uint64_t)UINT32_MAX)

static bool has_boxes(const Cpu *cpu, const Op *op)
{
    const uint64_t all = vector_word(cpu->v + op->a) &
                         (op->b == V_ZERO ? BOX : vector_word(cpu->v + op->b)) &
                         (op->c == V_ZERO ? BOX : vector_word(cpu->v + op->c));
    return all >= BOX;
}

static uint64_t source(const Cpu *cpu, const Op *op, uint32_t offset, uint32_t negation)
{
    const uint64_t sign = UINT64_C(1) << (8 * op->size - 1);
    const uint64_t bits = vector_word(cpu->v + offset) & (sign | (sign - 1));
    return op->flags & FLOATS_ABSOLUTE ? bits & ~sign : op->flags & negation ? bits ^ sign : bits;
}

static G_GNUC_NO_INLINE bool compute_floats(Cpu *cpu, const Op *op)
{
    const uint32_t modes = op->flags & FLOATS_STANDARD ? FP_FLUSHES | FP_DEFAULT_NAN : cpu->fpscr;
    const bool is_current = op->rounding == ROUND_CURRENT;
    FloatOperation operation = {op->kind,
                                op->size,
                                op->d_size,
                                op->shift,
                                is_current ? modes >> FP_ROUNDING_SHIFT & 3 : op->rounding,
                                modes,
                                cpu_is_riscv(cpu),
                                .is_fused = cpu->model.isa == ISA_AARCH64};
    if ((is_current && modes & FP_OTHER_ROUNDING) ||
        (op->flags & FLOATS_BOXED_SOURCES && !has_boxes(cpu, op)))
        return false;
    Vector result = 0;
    for (uint32_t i = op->count; i-- > 0;) {
        const uint64_t lane =
            ieee_compute(&operation, source(cpu, op, op->a + i * op->a_stride, FLOATS_NEGATE_A),
                         source(cpu, op, op->b + i * op->b_stride, FLOATS_NEGATE_B),
                         source(cpu, op, op->c + i * op->size, FLOATS_NEGATE_C));
        result = result << 8 * op->d_size | (lane & bits_low(8U * op->d_size));
    }
    if (operation.is_declined)
        return false;
    cpu->fpscr |= operation.fpscr & FP_EXCEPTIONS;
    if (op->flags & FLOATS_SET_FLAGS)
        cpu->nzcv = (uint32_t)result;
    else if (op->flags & FLOATS_SET_FPSCR)
        cpu->fpscr = (cpu->fpscr & 0x0fffffff) | (uint32_t)result << 28;
    else
        vector_write(cpu, op, result | (op->flags & FLOATS_BOXED_RESULT ? BOX : 0));
    return true;
}

G_GNUC_NO_INLINE const Op *op_floats(Cpu *cpu, const Op *op)
{
    return compute_floats(cpu, op) ? op_next(cpu, op) : op;
}

/* Returns whether the host's arithmetic gives the result, if that is an ordinary number. */
static inline bool suits_host(const Cpu *cpu, const Op *op)
{
    return op->flags & FLOATS_STANDARD || !(cpu->fpscr & (FP_ROUNDING | FP_OTHER_ROUNDING));
}

/* This defines host_TYPE(), which returns whether `result` is right and raises no new exception. An
 * ordinary number is so far from the least that no rounding error underflows. While FP_INEXACT is
 * clear, the result must also be shown to be exact. */
#define HOST_ARITHMETIC(type, suffix, tiny)                                                        \
    static inline bool is_exact_sum_##type(type a, type b, type sum)                               \
    {                                                                                              \
        return sum - a == b && sum - b == a;                                                       \
    }                                                                                              \
                                                                                                   \
    static inline bool is_ordinary_##type(type value)                                              \
    {                                                                                              \
        return fabs##suffix(value) > (tiny) && fabs##suffix(value) < (type)INFINITY;               \
    }                                                                                              \
                                                                                                   \
    static inline bool is_exact_product_##type(type a, type b, type product)                       \
    {                                                                                              \
        return is_ordinary_##type(product) ? fma##suffix(a, b, -product) == 0                      \
                                           : product == 0 && (a == 0 || b == 0);                   \
    }                                                                                              \
                                                                                                   \
    static inline __attribute__((always_inline)) bool host_##type(                                 \
        FloatKind kind, uint32_t fpscr, type a, type b, type c, __typeof__(type) *result)          \
    {                                                                                              \
        if (G_UNLIKELY(fpscr & FP_FLUSHES) &&                                                      \
            (fpclassify(a) == FP_SUBNORMAL || fpclassify(b) == FP_SUBNORMAL ||                     \
             fpclassify(c) == FP_SUBNORMAL))                                                       \
            return false;                                                                          \
        b = kind == FLOAT_SUBTRACT ? -b : b;                                                       \
        const type value = *result = kind == FLOAT_FUSED      ? fma##suffix(a, b, c)               \
                                     : kind == FLOAT_ROOT     ? sqrt##suffix(a)                    \
                                     : kind == FLOAT_DIVIDE   ? a / b                              \
                                     : kind == FLOAT_MULTIPLY ? a * b                              \
                                                              : a + b;                             \
        if (G_LIKELY(is_ordinary_##type(value) && fpscr & FP_INEXACT))                             \
            return true;                                                                           \
        if (!is_ordinary_##type(value) && value != 0)                                              \
            return false;                                                                          \
        switch (kind) {                                                                            \
        case FLOAT_FUSED:                                                                          \
            return is_exact_product_##type(a, b, a * b) && is_exact_sum_##type(a * b, c, value);   \
        case FLOAT_ROOT:                                                                           \
            return is_exact_product_##type(value, value, a);                                       \
        case FLOAT_DIVIDE:                                                                         \
            return !isinf(b) && is_exact_product_##type(value, b, a);                              \
        case FLOAT_MULTIPLY:                                                                       \
            return is_exact_product_##type(a, b, value);                                           \
        default:                                                                                   \
            return is_exact_sum_##type(a, b, value);                                               \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    static inline type read_##type(const Cpu *cpu, uint32_t offset, bool negates)                  \
    {                                                                                              \
        type value;                                                                                \
        memcpy(&value, cpu->v + offset, sizeof value);                                             \
        return negates ? -value : value;                                                           \
    }                                                                                              \
                                                                                                   \
    static inline __attribute__((always_inline)) bool lanes_of_##type(                             \
        Cpu *cpu, const Op *op, FloatKind kind, uint32_t count)                                    \
    {                                                                                              \
        const bool is_fused = kind == FLOAT_FUSED, is_single = sizeof(type) == 4 && count == 1;    \
        const uint32_t fpscr = cpu->fpscr | (op->flags & FLOATS_STANDARD ? FP_FLUSHES : 0);        \
        const bool is_boxed = is_single && op->flags & FLOATS_BOXED_SOURCES;                       \
        if (G_UNLIKELY(!suits_host(cpu, op) || (is_boxed && !has_boxes(cpu, op))))                 \
            return false;                                                                          \
        Vector result = 0;                                                                         \
        for (uint32_t i = count; i-- > 0;) {                                                       \
            const uint32_t c = op->c + i * (uint32_t)sizeof(type);                                 \
            type value;                                                                            \
            if (!host_##type(kind, fpscr,                                                          \
                             read_##type(cpu, op->a + i * op->a_stride,                            \
                                         is_fused && op->flags & FLOATS_NEGATE_A),                 \
                             read_##type(cpu, op->b + i * op->b_stride, false),                    \
                             is_fused ? read_##type(cpu, c, op->flags & FLOATS_NEGATE_C) : 0,      \
                             &value))                                                              \
                return false;                                                                      \
            uint64_t bits = 0;                                                                     \
            memcpy(&bits, &value, sizeof value);                                                   \
            result = result << 8 * sizeof value | bits;                                            \
        }                                                                                          \
        vector_write(cpu, op, result | (is_boxed ? BOX : 0));                                      \
        return true;                                                                               \
    }

HOST_ARITHMETIC(float, f, 0x1p-75F)
HOST_ARITHMETIC(double, , 0x1p-900)

#define HOST_OP(name, kind, type, count)                                                           \
    static const Op *name(Cpu *cpu, const Op *op)                                                  \
    {                                                                                              \
        return lanes_of_##type(cpu, op, kind, count) ? op_next(cpu, op) : op_floats(cpu, op);      \
    }
#define HOST_OPS(name, kind)                                                                       \
    HOST_OP(name##_float, kind, float, 1)                                                          \
    HOST_OP(name##_floats, kind, float, op->count)                                                 \
    HOST_OP(name##_double, kind, double, 1)                                                        \
    HOST_OP(name##_doubles, kind, double, 2)                                                       \
    static OpFunction *const name[] = {name##_float, name##_floats, name##_double, name##_doubles};

HOST_OPS(sums, FLOAT_ADD)
HOST_OPS(differences, FLOAT_SUBTRACT)
HOST_OPS(products, FLOAT_MULTIPLY)
HOST_OPS(quotients, FLOAT_DIVIDE)
HOST_OPS(fused_sums, FLOAT_FUSED)
HOST_OPS(roots, FLOAT_ROOT)

OpFunction *floats_specialise(const Op *op)
{
    static OpFunction *const *const kinds[] = {
        [FLOAT_ADD] = sums,         [FLOAT_SUBTRACT] = differences, [FLOAT_MULTIPLY] = products,
        [FLOAT_DIVIDE] = quotients, [FLOAT_FUSED] = fused_sums,     [FLOAT_ROOT] = roots};
    const uint32_t negations = FLOATS_NEGATE_A | FLOATS_NEGATE_B | FLOATS_NEGATE_C;
    if (op->kind >= G_N_ELEMENTS(kinds) || (op->kind != FLOAT_FUSED && op->flags & negations) ||
        (op->rounding != ROUND_CURRENT && op->rounding != ROUND_NEAREST))
        return op_floats;
    return kinds[op->kind][2 * (op->size == 8) + (op->count > 1)];
}
