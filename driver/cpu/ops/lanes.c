#include "driver/cpu/ops/lanes.h"

#include "driver/cpu/ops/vector_bytes.h"
#include "driver/decode/bits.h"

typedef __int128 Lane; /* This holds every exact result. */

enum { MAX_LANES = 16 };

static inline Lane power_of_two(uint32_t exponent)
{
    return (Lane)1 << exponent;
}

static void unpack(Lane *lanes, const uint8_t *from, uint32_t size, uint32_t stride, uint32_t count,
                   bool is_signed)
{
    const uint32_t up = 64 - 8 * size;
    for (uint32_t i = 0; i < count; i++, from += stride) {
        const uint64_t top = vector_word(from) << up;
        lanes[i] = is_signed ? (Lane)((int64_t)top >> up) : top >> up;
    }
}

static Lane shift_right(Lane value, uint32_t amount, bool rounds)
{
    return (value + (rounds ? power_of_two(amount) / 2 : 0)) >> amount;
}

/* Any shift past the lane's width wraps and saturates in the same way. */
static Lane shift(Lane value, int32_t amount, const Op *op)
{
    if (amount < 0)
        return shift_right(value, (uint32_t)MIN(-amount, 65), op->flags & LANES_ROUND);
    return amount < 64 ? value * power_of_two((uint32_t)amount)
                       : ((value > 0) - (value < 0)) * power_of_two(64);
}

static Lane polynomial_product(uint64_t a, uint64_t b)
{
    unsigned __int128 product = 0;
    for (; b; b &= b - 1)
        product ^= (unsigned __int128)a << __builtin_ctzll(b);
    return (Lane)product;
}

static Lane leading_zeros(uint64_t value, uint32_t bits)
{
    return value ? (uint32_t)__builtin_clzll(value) - (64 - bits) : bits;
}

static Lane reverse_byte(uint32_t byte)
{
    byte = (byte & 0x55) << 1 | (byte >> 1 & 0x55);
    byte = (byte & 0x33) << 2 | (byte >> 2 & 0x33);
    return (byte & 0x0f) << 4 | byte >> 4;
}

#define EACH_LANE(kind, result)                                                                    \
    case kind:                                                                                     \
        for (uint32_t i = 0; i < count; i++) {                                                     \
            const Lane a = lanes[i];                                                               \
            G_GNUC_UNUSED const Lane b = others[i];                                                \
            lanes[i] = (result);                                                                   \
        }                                                                                          \
        break;

static void combine(const Op *op, Lane *lanes, const Lane *others, uint32_t count)
{
    const uint32_t bits = 8U * op->size;
    switch (op->kind) {
        // clang-format off
    EACH_LANE(LANE_ADD, a + b)
    EACH_LANE(LANE_SUBTRACT, a - b)
    EACH_LANE(LANE_MULTIPLY, a * b)
    EACH_LANE(LANE_DOUBLED_PRODUCT, 2 * a * b)
    EACH_LANE(LANE_NEGATED_DOUBLED_PRODUCT, -2 * a * b)
    EACH_LANE(LANE_POLYNOMIAL_PRODUCT, polynomial_product((uint64_t)a, (uint64_t)b))
    EACH_LANE(LANE_MAXIMUM, MAX(a, b))
    EACH_LANE(LANE_MINIMUM, MIN(a, b))
    EACH_LANE(LANE_DISTANCE, a < b ? b - a : a - b)
    EACH_LANE(LANE_EQUAL, -(a == b))
    EACH_LANE(LANE_NOT_LESS, -(a >= b))
    EACH_LANE(LANE_GREATER, -(a > b))
    EACH_LANE(LANE_TEST, -((a & b) != 0))
    EACH_LANE(LANE_SHIFT, shift(a, (int32_t)bits_signed((uint64_t)b, 8), op))
    EACH_LANE(LANE_LEADING_ZEROS, leading_zeros((uint64_t)a, bits))
    EACH_LANE(LANE_LEADING_SIGNS, leading_zeros((uint64_t)(a < 0 ? ~a : a), bits) - 1)
    EACH_LANE(LANE_COUNT_ONES, bits_count((uint64_t)a))
    EACH_LANE(LANE_REVERSE_BITS, reverse_byte((uint32_t)a))
        // clang-format on
    default:
        g_assert_not_reached();
    }
}

static void saturate(Cpu *cpu, const Op *op, Lane *lanes, uint32_t count)
{
    const bool is_signed = op->flags & LANES_SIGNED && !(op->flags & LANES_SATURATE_UNSIGNED);
    const Lane most = power_of_two(8U * op->d_size - is_signed) - 1;
    const Lane least = is_signed ? -most - 1 : 0;
    for (uint32_t i = 0; i < count; i++) {
        if (lanes[i] < least || lanes[i] > most)
            cpu->fpscr |= FP_SATURATED;
        lanes[i] = CLAMP(lanes[i], least, most);
    }
}

static G_GNUC_NO_INLINE void compute_lanes(Cpu *cpu, const Op *op)
{
    const bool is_signed = op->flags & LANES_SIGNED;
    uint32_t count = op->count;
    Lane lanes[MAX_LANES], others[MAX_LANES];
    unpack(lanes, cpu->v + op->a, op->size, op->a_stride, count, is_signed);
    if (op->flags & LANES_REDUCE) {
        while (count > 1) {
            count /= 2;
            combine(op, lanes, lanes + count, count);
        }
    } else {
        if (op->flags & LANES_CONSTANT)
            unpack(others, (const uint8_t *)&op->constant, sizeof op->constant, 0, count, true);
        else
            unpack(others, cpu->v + op->b, op->b_size, op->b_stride, count, is_signed);
        combine(op, lanes, others, count);
    }
    for (uint32_t i = 0; op->shift && i < count; i++)
        lanes[i] = shift_right(lanes[i], op->shift, op->flags & LANES_ROUND);
    if (op->flags & (LANES_ADD_TO | LANES_SUBTRACT_FROM)) {
        unpack(others, cpu->v + op->d, op->d_size, op->d_size, count, is_signed);
        for (uint32_t i = 0; i < count; i++)
            lanes[i] = op->flags & LANES_ADD_TO ? others[i] + lanes[i] : others[i] - lanes[i];
    }
    if (op->flags & (LANES_SATURATE | LANES_SATURATE_UNSIGNED))
        saturate(cpu, op, lanes, count);
    Vector result = 0;
    for (uint32_t i = 0; i < count; i++)
        result |= vector_cut((Vector)lanes[i], op->d_size) << 8 * op->d_size * i;
    vector_write(cpu, op, result);
}

const Op *op_lanes(Cpu *cpu, const Op *op)
{
    compute_lanes(cpu, op);
    return op_next(cpu, op);
}

/* The commonest operations run on the host's vectors. */
#define HOST_OP(name, type, result)                                                                \
    static const Op *name##_##type(Cpu *cpu, const Op *op)                                         \
    {                                                                                              \
        typedef type Lanes __attribute__((vector_size(16)));                                       \
        const Lanes a = (Lanes)vector_read(cpu, op->a), b = (Lanes)vector_read(cpu, op->b);        \
        G_GNUC_UNUSED const Lanes d = (Lanes)vector_read(cpu, op->d);                              \
        vector_write(cpu, op, vector_cut((Vector)(result), op->count * sizeof(type)));             \
        return op_next(cpu, op);                                                                   \
    }
#define HOST_OPS(name, result)                                                                     \
    HOST_OP(name, uint8_t, result)                                                                 \
    HOST_OP(name, uint16_t, result)                                                                \
    HOST_OP(name, uint32_t, result)                                                                \
    HOST_OP(name, uint64_t, result)                                                                \
    static OpFunction *const name[] = {name##_uint8_t, name##_uint16_t, name##_uint32_t,           \
                                       name##_uint64_t};

// clang-format off
HOST_OPS(sums, a + b)
HOST_OPS(differences, a - b)
HOST_OPS(products, a * b)
HOST_OPS(added_products, d + a * b)
HOST_OPS(equalities, a == b)
// clang-format on

OpFunction *lanes_specialise(const Op *op)
{
    static OpFunction *const *const plain[LANE_EQUAL + 1] = {[LANE_ADD] = sums,
                                                             [LANE_SUBTRACT] = differences,
                                                             [LANE_MULTIPLY] = products,
                                                             [LANE_EQUAL] = equalities};
    const uint32_t size = op->size, flags = op->flags & ~(uint32_t)LANES_SIGNED;
    if (op->b_size != size || op->d_size != size || op->a_stride != size || op->b_stride != size ||
        op->shift || op->kind >= G_N_ELEMENTS(plain))
        return op_lanes;
    if (op->kind == LANE_MULTIPLY && flags == LANES_ADD_TO)
        return added_products[__builtin_ctz(size)];
    return !flags && plain[op->kind] ? plain[op->kind][__builtin_ctz(size)] : op_lanes;
}

static int32_t byte_of(const Cpu *cpu, const Op *op, uint32_t offset)
{
    return op->flags & LANES_SIGNED ? (int32_t)bits_signed(cpu->v[offset], 8) : cpu->v[offset];
}

const Op *op_dot_product(Cpu *cpu, const Op *op)
{
    Vector result = 0;
    for (uint32_t lane = op->count; lane-- > 0;) {
        uint32_t sum = (uint32_t)vector_word(cpu->v + op->d + 4 * lane);
        for (uint32_t i = 0; i < 4; i++)
            sum += (uint32_t)(byte_of(cpu, op, op->a + 4 * lane + i) *
                              byte_of(cpu, op, op->b + op->b_stride * lane + i));
        result = result << 32 | sum;
    }
    vector_write(cpu, op, result);
    return op_next(cpu, op);
}

#define BITWISE_OP(name, result)                                                                   \
    const Op *name(Cpu *cpu, const Op *op)                                                         \
    {                                                                                              \
        const Vector a = vector_read(cpu, op->a);                                                  \
        G_GNUC_UNUSED const Vector b = op->flags & LANES_CONSTANT                                  \
                                           ? (Vector)op->constant << 64 | op->constant             \
                                           : vector_read(cpu, op->b);                              \
        vector_write(cpu, op, vector_cut(result, op->size));                                       \
        return op_next(cpu, op);                                                                   \
    }

// clang-format off
BITWISE_OP(op_vector_and, a & b)
BITWISE_OP(op_vector_and_not, a & ~b)
BITWISE_OP(op_vector_or, a | b)
BITWISE_OP(op_vector_or_not, a | ~b)
BITWISE_OP(op_vector_xor, a ^ b)
BITWISE_OP(op_vector_blend, (a & b) | (vector_read(cpu, op->c) & ~b))
BITWISE_OP(op_vector_move, a)
// clang-format on

const Op *op_vector_select(Cpu *cpu, const Op *op)
{
    const Vector chosen = vector_read(cpu, op->flags >> cpu->nzcv & 1 ? op->a : op->b);
    vector_write(cpu, op, vector_cut(chosen, op->size));
    return op_next(cpu, op);
}

const Op *op_copy_lanes(Cpu *cpu, const Op *op)
{
    const uint8_t *from = cpu->v + op->a;
    uint8_t *to = cpu->v + op->d;
    for (uint32_t i = op->count; i-- > 0; from += op->a_stride, to += op->b_stride)
        vector_put(to, vector_word(from), op->size);
    return op_next(cpu, op);
}

const Op *op_reverse_lanes(Cpu *cpu, const Op *op)
{
    Vector result = 0;
    for (uint32_t i = op->size; i-- > 0;)
        result = result << 8 | cpu->v[op->a + (i ^ op->shift)];
    vector_write(cpu, op, result);
    return op_next(cpu, op);
}

const Op *op_look_up(Cpu *cpu, const Op *op)
{
    Vector result = 0;
    for (uint32_t i = op->size; i-- > 0;) {
        const uint32_t index = cpu->v[op->b + i];
        result = result << 8 | cpu->v[index < op->count ? op->a + index : op->c + i];
    }
    vector_write(cpu, op, result);
    return op_next(cpu, op);
}

const Op *op_to_vector(Cpu *cpu, const Op *op)
{
    vector_write(cpu, op, vector_cut(cpu->x[op->a] | op->constant, op->size));
    return op_next(cpu, op);
}

const Op *op_from_vector(Cpu *cpu, const Op *op)
{
    const uint32_t up = 64 - 8U * op->size;
    const uint64_t top = vector_word(cpu->v + op->a) << up;
    cpu->x[op->d] =
        (op->flags & LANES_SIGNED ? (uint64_t)((int64_t)top >> up) : top >> up) & op->mask;
    return op_next(cpu, op);
}
