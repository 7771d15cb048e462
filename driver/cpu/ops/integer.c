#include "driver/cpu/ops/integer.h"

#define INTEGER_OP(name, result)                                                                   \
    const Op *name(Cpu *cpu, const Op *op)                                                         \
    {                                                                                              \
        const uint64_t a = cpu->x[op->a];                                                          \
        G_GNUC_UNUSED const uint64_t b = cpu->x[op->b] + op->constant;                             \
        cpu->x[op->d] = (uint64_t)(result)&op->mask;                                               \
        return op_next(cpu, op);                                                                   \
    }

#define UNSIGNED(value) ((value) << op->up >> op->up)
#define SIGNED(value) ((int64_t)((value) << op->up) >> op->up)
#define BITS (64U - op->up)
#define AMOUNT(value) ((value) & (BITS - 1))

static uint64_t reverse_bits(uint64_t value)
{
    value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
    value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
    value = (value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(value);
}

static uint64_t reverse_bytes(uint64_t value, uint32_t size)
{
    if (size == 2)
        return (value & 0x00ff00ff00ff00ff) << 8 | (value >> 8 & 0x00ff00ff00ff00ff);
    value = __builtin_bswap64(value);
    return size == 4 ? value << 32 | value >> 32 : value;
}

static uint64_t fill_bytes(uint64_t value)
{
    const uint64_t low = 0x7f7f7f7f7f7f7f7f;
    return (((((value & low) + low) | value) & ~low) >> 7) * 0xff;
}

static uint64_t crc(uint32_t sum, uint64_t data, uint32_t size, uint32_t polynomial)
{
    for (uint32_t i = 0; i < 8 * size; i++, data >>= 1)
        sum = sum >> 1 ^ ((sum ^ data) & 1 ? polynomial : 0);
    return sum;
}

static uint64_t multiply_high(const Op *op, uint64_t a, uint64_t b)
{
    const __int128 x = op->flags & A_IS_SIGNED ? (__int128)SIGNED(a) : UNSIGNED(a);
    const __int128 y = op->flags & B_IS_SIGNED ? (__int128)SIGNED(b) : UNSIGNED(b);
    return (uint64_t)((unsigned __int128)x * (unsigned __int128)y >> BITS);
}

// clang-format off
INTEGER_OP(op_add, a + b)
INTEGER_OP(op_subtract, a - b)
INTEGER_OP(op_and, a & b)
INTEGER_OP(op_or, a | b)
INTEGER_OP(op_xor, a ^ b)
INTEGER_OP(op_multiply, a * b)
INTEGER_OP(op_add_word, (int32_t)(a + b))
INTEGER_OP(op_multiply_add, cpu->x[op->c] + a * b)
INTEGER_OP(op_multiply_subtract, cpu->x[op->c] - a * b)
INTEGER_OP(op_multiply_high, multiply_high(op, a, b))
INTEGER_OP(op_less, a << op->up < b << op->up)
INTEGER_OP(op_less_signed, SIGNED(a) < SIGNED(b))
INTEGER_OP(op_minimum, UNSIGNED(a) < UNSIGNED(b) ? a : b)
INTEGER_OP(op_minimum_signed, SIGNED(a) < SIGNED(b) ? a : b)
INTEGER_OP(op_maximum, UNSIGNED(a) < UNSIGNED(b) ? b : a)
INTEGER_OP(op_maximum_signed, SIGNED(a) < SIGNED(b) ? b : a)
INTEGER_OP(op_shift_left, a << AMOUNT(b))
INTEGER_OP(op_shift_right, UNSIGNED(a) >> AMOUNT(b))
INTEGER_OP(op_shift_signed, SIGNED(a) >> AMOUNT(b))
INTEGER_OP(op_rotate, UNSIGNED(a) >> AMOUNT(b) | a << AMOUNT(-b))
INTEGER_OP(op_field, a << op->up >> op->shift << op->count)
INTEGER_OP(op_field_signed, (uint64_t)((int64_t)(a << op->up) >> op->shift) << op->count)
INTEGER_OP(op_insert, (a & ~op->constant) | (cpu->x[op->b] & op->constant))
INTEGER_OP(op_leading_zeros, a << op->up ? (uint32_t)__builtin_clzll(a << op->up) : BITS)
INTEGER_OP(op_trailing_zeros, a << op->up ? (uint32_t)__builtin_ctzll(a) : BITS)
INTEGER_OP(op_count_ones, __builtin_popcountll(a << op->up))
INTEGER_OP(op_reverse_bits, reverse_bits(a) >> op->up)
INTEGER_OP(op_reverse_bytes, reverse_bytes(a, op->size))
INTEGER_OP(op_fill_bytes, fill_bytes(a))
INTEGER_OP(op_crc, crc((uint32_t)a, cpu->x[op->b], op->size, (uint32_t)op->constant))
INTEGER_OP(op_replace_equal, a << op->up == b << op->up ? cpu->x[op->c] : a)
INTEGER_OP(op_select, op->flags >> cpu->nzcv & 1 ? a : b)
// clang-format on

#define DIVISION_OP(name, result)                                                                  \
    const Op *name(Cpu *cpu, const Op *op)                                                         \
    {                                                                                              \
        const uint64_t a = cpu->x[op->a], b = cpu->x[op->b];                                       \
        if (UNSIGNED(b) == 0 || (a == (uint64_t)INT64_MIN && SIGNED(b) == -1))                     \
            return op;                                                                             \
        cpu->x[op->d] = (uint64_t)(result)&op->mask;                                               \
        return op_next(cpu, op);                                                                   \
    }

DIVISION_OP(op_divide, UNSIGNED(a) / UNSIGNED(b))
DIVISION_OP(op_divide_signed, SIGNED(a) / SIGNED(b))
DIVISION_OP(op_remainder, UNSIGNED(a) % UNSIGNED(b))
DIVISION_OP(op_remainder_signed, SIGNED(a) % SIGNED(b))

/* The value has its sign in bit 63. */
static inline uint32_t sign_and_zero(uint64_t value)
{
    return (uint32_t)(value >> 63) * FLAG_N | (value == 0) * FLAG_Z;
}

const Op *op_add_flags(Cpu *cpu, const Op *op)
{
    const uint64_t a = cpu->x[op->a] << op->up, b = (cpu->x[op->b] + op->constant) << op->up;
    const uint64_t sum = a + b;
    cpu->nzcv = sign_and_zero(sum) | (sum < a) * FLAG_C | (uint32_t)(((a ^ sum) & (b ^ sum)) >> 63);
    cpu->x[op->d] = sum >> op->up;
    return op_next(cpu, op);
}

const Op *op_subtract_flags(Cpu *cpu, const Op *op)
{
    const uint64_t a = cpu->x[op->a] << op->up, b = (cpu->x[op->b] + op->constant) << op->up;
    const uint64_t rest = a - b;
    cpu->nzcv = sign_and_zero(rest) | (a >= b) * FLAG_C | (uint32_t)(((a ^ b) & (a ^ rest)) >> 63);
    cpu->x[op->d] = rest >> op->up;
    return op_next(cpu, op);
}

const Op *op_add_carry(Cpu *cpu, const Op *op)
{
    const uint64_t a = cpu->x[op->a] << op->up, b = (cpu->x[op->b] + op->constant) << op->up;
    const bool carry = cpu->nzcv & FLAG_C;
    const uint64_t sum = a + b + ((uint64_t)carry << op->up);
    if (op->flags)
        cpu->nzcv = sign_and_zero(sum) | (carry ? sum <= a : sum < a) * FLAG_C |
                    (uint32_t)(((a ^ sum) & (b ^ sum)) >> 63);
    cpu->x[op->d] = sum >> op->up;
    return op_next(cpu, op);
}

const Op *op_test(Cpu *cpu, const Op *op)
{
    cpu->nzcv = sign_and_zero(cpu->x[op->a] << op->up) | (cpu->nzcv & op->flags);
    return op_next(cpu, op);
}

const Op *op_carry_from_bit(Cpu *cpu, const Op *op)
{
    const uint32_t bit = (cpu->x[op->a] + op->constant) >> op->shift & 1;
    cpu->nzcv = (cpu->nzcv & ~(uint32_t)FLAG_C) | bit * FLAG_C;
    return op_next(cpu, op);
}

const Op *op_flags_unless(Cpu *cpu, const Op *op)
{
    if (op->flags >> cpu->nzcv & 1)
        return op_next(cpu, op);
    cpu->nzcv = (uint32_t)op->constant;
    return op_next(cpu, op + 1);
}

uint16_t condition_of_code(uint32_t code)
{
    enum { N = 0xff00, Z = 0xf0f0, C = 0xcccc, V = 0xaaaa };
    static const int32_t even[] = {Z, C, N, V, C & ~Z, ~(N ^ V), ~(N ^ V) & ~Z, ~0};
    return (uint16_t)(code % 2 && code < 15 ? ~even[code / 2] : even[code / 2]);
}
