#include "driver/cpu/arm/vfp.h"

#include "driver/cpu/arm/core.h"
#include "driver/cpu/arm/vector_registers.h"
#include "driver/cpu/builder/neon.h"
#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"

#define FPSCR_FLAGS 0xf0000000

static uint32_t rt(const Translator *t)
{
    return arm_register(t, 12);
}

static bool is_ordinary(uint32_t number)
{
    return number != SP && number != PC;
}

static uint32_t size_of(const Translator *t)
{
    return 4U << bit(t, 8);
}

/* `a` is the last source, which is the only one of many instructions. */
static Vectors unary_operands(Translator *t)
{
    const uint32_t size = size_of(t);
    t->features |= size == 8 ? FEATURE_DOUBLE : 0;
    return (Vectors){arm_vector(t, VD, size), arm_vector(t, VM, size), 0, size, 1};
}

static Vectors binary_operands(Translator *t)
{
    Vectors v = unary_operands(t);
    v.b = v.a;
    v.a = arm_vector(t, VN, v.size);
    return v;
}

static void append_transfer(Translator *t, uint32_t first, Address address, uint32_t bytes)
{
    enum { MOST = V_T1 - V_T0 };
    address.alignment = 4;
    for (uint32_t done = 0; done < bytes; done += MOST) {
        const uint32_t part = MIN(bytes - done, MOST);
        if (bit(t, 20))
            append_vector_load(t, first + done, address_plus(address, done), part, part);
        else
            append_vector_store(t, first + done, address_plus(address, done), part);
    }
}

static bool transfer_one(Translator *t)
{
    const uint64_t offset = 4 * field(t, 7, 0);
    append_transfer(t, arm_vector(t, VD, size_of(t)),
                    arm_address(t, arm_register(t, 16), bit(t, 23) ? offset : -offset), size_of(t));
    return true;
}

static bool transfer_list(Translator *t)
{
    const uint32_t size = size_of(t), base = arm_register(t, 16), first = arm_vector(t, VD, size);
    const uint32_t bytes = 4 * field(t, 7, 0);
    const uint64_t step = bit(t, 24) ? -(uint64_t)bytes : bytes;
    if (bit(t, 24) == bit(t, 23) || base == PC || !bytes || bytes % size || bytes > 128 ||
        first + bytes > 32 * size)
        return false;
    t->features |= first + bytes > 128 ? FEATURE_UPPER_DOUBLES : 0;
    append_transfer(t, first, address_at(base, bit(t, 24) ? step : 0), bytes);
    return !bit(t, 21) || append_immediate(t, op_add, base, base, step);
}

static bool move_part(Translator *t, uint32_t number, uint32_t place, uint32_t size, bool is_signed)
{
    if (bit(t, 20))
        append_from_vector(t, number, place, size, is_signed);
    else
        append_to_vector(t, place, number, size, size);
    return is_ordinary(number);
}

static bool move_two(Translator *t)
{
    const uint32_t place = arm_vector(t, VM, size_of(t)), second = arm_register(t, 16);
    return place + 8 <= 32 * size_of(t) && (!bit(t, 20) || rt(t) != second) &&
           move_part(t, rt(t), place, 4, false) && move_part(t, second, place + 4, 4, false);
}

static bool move_single(Translator *t)
{
    return move_part(t, rt(t), arm_vector(t, VN, 4), 4, false);
}

static bool move_lane(Translator *t)
{
    const uint32_t size = bit(t, 22) ? 1 : bit(t, 5) ? 2 : 4;
    const uint32_t place = 4U * bit(t, 21) + field(t, 6, 5) - (size == 2);
    t->features |= size < 4 ? FEATURE_SIMD : 0;
    /* Helium may mask such a move. */
    return !(size == 4 && (bit(t, 23) || bit(t, 6))) && (size == 4 || !t->model.is_m_profile) &&
           move_part(t, rt(t), arm_vector(t, VN, 8) + place, size, !bit(t, 23));
}

static bool duplicate(Translator *t)
{
    const uint32_t size = 4U >> (2 * bit(t, 22) + bit(t, 5)), bytes = 8U << bit(t, 21),
                   d = arm_vector(t, VN, 8);
    if (!size || d % bytes || t->model.is_m_profile)
        return false;
    append_to_vector(t, V_T1, rt(t), size, size);
    append_copy_lanes(t, d, size, V_T1, 0, &(Vectors){.size = size, bytes / size});
    return is_ordinary(rt(t));
}

static bool control_register(Translator *t)
{
    if (!bit(t, 20)) {
        append(t, op_write_fpscr, X_SINK, rt(t), X_ZERO)->constant =
            FPSCR_FLAGS | FP_DEFAULT_NAN | FP_FLUSHES | FP_ROUNDING | FP_EXCEPTIONS |
            (t->model.is_m_profile ? 0 : FP_SATURATED);
        return is_ordinary(rt(t));
    }
    append(t, op_read_fpscr, rt(t) == PC ? T0 : rt(t), X_ZERO, X_ZERO);
    if (rt(t) == PC)
        append(t, op_write_status, X_SINK, T0, X_ZERO)->mask = FPSCR_FLAGS;
    return rt(t) != SP;
}

static bool arithmetic(Translator *t)
{
    enum { CHAINED, NEGATED_CHAINED, PRODUCT, SUM, QUOTIENT, NEGATED_FUSED, FUSED };
    Vectors v = binary_operands(t);
    const uint32_t opcode = 4U * bit(t, 23) + field(t, 21, 20);
    const bool other = bit(t, 6);
    const uint32_t negations =
        (other ? FLOATS_NEGATE_A : 0) | (opcode % 4 == 1 ? FLOATS_NEGATE_C : 0);
    switch (opcode) {
    case CHAINED ... NEGATED_CHAINED:
        append_chained_product(t, negations, &v);
        return true;
    case PRODUCT:
        v.a = append_floats(t, FLOAT_MULTIPLY, 0, &v)->d;
        if (other)
            append_negation(t, &v);
        return true;
    case SUM:
        return append_floats(t, FLOAT_ADD + other, 0, &v);
    case QUOTIENT:
        return !other && append_floats(t, FLOAT_DIVIDE, 0, &v);
    default:
        t->features |= FEATURE_FUSED;
        return opcode <= FUSED && append_floats(t, FLOAT_FUSED, negations, &v);
    }
}

static bool immediate(Translator *t)
{
    const Vectors v = unary_operands(t);
    append_whole_constant(t, op_vector_or, &v,
                          expand_float(field(t, 19, 16) << 4 | field(t, 3, 0), v.size))
        ->a = V_ZERO;
    return true;
}

static bool one_source(Translator *t)
{
    const Vectors v = unary_operands(t);
    if (bit(t, 16) == bit(t, 7))
        return bit(t, 7) ? append_floats(t, FLOAT_ROOT, 0, &v)
                         : append_whole(t, op_vector_move, &v);
    (bit(t, 7) ? append_absolute : append_negation)(t, &v);
    return true;
}

static bool compare(Translator *t)
{
    Vectors v = unary_operands(t);
    v.b = bit(t, 16) ? V_ZERO : v.a;
    v.a = v.d;
    return append_floats(t, FLOAT_COMPARE_QUIETLY + bit(t, 7), FLOATS_SET_FPSCR, &v);
}

static bool change_precision(Translator *t)
{
    const Vectors v = {arm_vector(t, VD, 12 - size_of(t)), arm_vector(t, VM, size_of(t)), 0, 4, 1};
    return (bit(t, 8) ? make_narrowing : make_widening)(append_floats(t, FLOAT_CONVERT, 0, &v), &v);
}

static bool append_rounding(Translator *t, FloatKind kind, Rounding rounding)
{
    const Vectors v = unary_operands(t);
    append_floats(t, kind, 0, &v)->rounding = (uint8_t)rounding;
    return true;
}

static bool round_to_whole(Translator *t)
{
    return append_rounding(t, FLOAT_ROUND + bit(t, 16), bit(t, 7) ? ROUND_TO_ZERO : ROUND_CURRENT);
}

/* An integer is in a register of single precision. */
static bool append_to_integer(Translator *t, bool is_signed, Rounding rounding)
{
    const Vectors v = {arm_vector(t, VD, 4), arm_vector(t, VM, size_of(t)), 0, size_of(t), 1};
    Op *op = append_floats(t, is_signed ? FLOAT_TO_SIGNED : FLOAT_TO_UNSIGNED, 0, &v);
    op->d_size = op->width = 4;
    op->rounding = (uint8_t)rounding;
    t->features |= v.size == 8 ? FEATURE_DOUBLE : 0;
    return true;
}

static bool to_integer(Translator *t)
{
    return append_to_integer(t, bit(t, 16), bit(t, 7) ? ROUND_TO_ZERO : ROUND_CURRENT);
}

static bool from_integer(Translator *t)
{
    const Vectors v = {arm_vector(t, VD, size_of(t)), arm_vector(t, VM, 4), 0, size_of(t), 1};
    append_floats(t, bit(t, 7) ? FLOAT_FROM_SIGNED : FLOAT_FROM_UNSIGNED, 0, &v)->size = 4;
    t->features |= v.size == 8 ? FEATURE_DOUBLE : 0;
    return true;
}

static bool convert_fixed(Translator *t)
{
    const uint32_t d = arm_vector(t, VD, size_of(t));
    const bool to_fixed = bit(t, 18);
    Op *op = append_floats(t, (to_fixed ? FLOAT_TO_SIGNED : FLOAT_FROM_SIGNED) + bit(t, 16), 0,
                           &(Vectors){d, d, 0, size_of(t), 1});
    op->shift = (uint8_t)(32 - 2 * field(t, 3, 0) - bit(t, 5));
    op->rounding = to_fixed ? ROUND_TO_ZERO : ROUND_CURRENT;
    t->features |= bit(t, 8) ? FEATURE_DOUBLE : 0;
    if (!to_fixed) {
        op->size = 4;
    } else if (bit(t, 8)) {
        op->d_size = 4;
        t->bits = 64;
        append_to_vector(t, d, append_from_vector(t, T0, d, 4, !bit(t, 16))->d, 8, 8);
    }
    return true;
}

static bool conditional_select(Translator *t)
{
    static const uint8_t conditions[] = {0, 6, 10, 12};
    const Vectors v = binary_operands(t);
    append_whole(t, op_vector_select, &v)->flags = condition_of_code(conditions[field(t, 21, 20)]);
    return true;
}

static bool extreme(Translator *t)
{
    const Vectors v = binary_operands(t);
    return append_floats(t, FLOAT_MAXIMUM_NUMBER + bit(t, 6), 0, &v);
}

static bool round_explicitly(Translator *t)
{
    const Rounding rounding = field(t, 17, 16) ? field(t, 17, 16) - 1 : ROUND_AWAY;
    return bit(t, 18) ? append_to_integer(t, bit(t, 7), rounding)
                      : !bit(t, 7) && append_rounding(t, FLOAT_ROUND, rounding);
}

static bool dot_product(Translator *t)
{
    const uint32_t bytes = 8U << bit(t, 6);
    const bool is_element = bit(t, 25);
    const Vectors v = {arm_vector(t, VD, 8),
                       arm_vector(t, VN, 8),
                       is_element ? arm_vector(t, VM, 4) : arm_vector(t, VM, 8),
                       4,
                       bytes / 4,
                       .is_element = is_element};
    neon_dot_product(t, bit(t, 4), &v);
    return !t->model.is_m_profile && (v.d | v.a | (is_element ? 0 : v.b)) % bytes == 0;
}

static const Encoding float_encodings[] = {
    {"1111 1110 0Dcc nnnn dddd 101s N0M0", conditional_select, FEATURE_FLOAT_V8},
    {"1111 1110 1D00 nnnn dddd 101s NoM0", extreme, FEATURE_FLOAT_V8},
    {"1111 1110 1D11 1orr dddd 101s o1M0", round_explicitly, FEATURE_FLOAT_V8},
    {"1111 11e0 0D10 nnnn dddd 1101", dot_product},
    {"1111"},
    {"cccc 1100 010l nnnn tttt 101s 00M1", move_two},
    {"cccc 1101 uD0l nnnn dddd 101s", transfer_one},
    {"cccc 110p uDwl nnnn dddd 101s", transfer_list},
    {"cccc 1110 000l nnnn tttt 1010 N001 0000", move_single},
    {"cccc 1110 111l 0001 tttt 1010 0001 0000", control_register},
    {"cccc 1110 1bq0 dddd tttt 1011 D0e1 0000", duplicate, FEATURE_SIMD},
    {"cccc 1110 0oo0 dddd tttt 1011 Doo1 0000", move_lane},
    {"cccc 1110 uoo1 nnnn tttt 1011 Noo1 0000", move_lane},
    {"cccc 1110 1D11 iiii dddd 101s 0000", immediate},
    {"cccc 1110 1D11 000o dddd 101s o1M0", one_source},
    {"cccc 1110 1D11 0100 dddd 101s e1M0", compare},
    {"cccc 1110 1D11 0101 dddd 101s e100 0000", compare},
    {"cccc 1110 1D11 0111 dddd 101s 11M0", change_precision, FEATURE_DOUBLE},
    {"cccc 1110 1D11 011x dddd 101s z1M0", round_to_whole, FEATURE_FLOAT_V8},
    {"cccc 1110 1D11 1000 dddd 101s s1M0", from_integer},
    {"cccc 1110 1D11 110s dddd 101s z1M0", to_integer},
    {"cccc 1110 1D11 1t1u dddd 101s 11i0", convert_fixed},
    {"cccc 1110 oDoo nnnn dddd 101s NoM0", arithmetic},
    {NULL},
};

bool arm_translate_coprocessor(Translator *t)
{
    if (pattern_matches(t->word, "1110 1110 0001 1101 tttt 1111 0111 0000")) {
        append_system_read(t, rt(t), X_THREAD_POINTER);
        return is_ordinary(rt(t));
    }
    t->features |= FEATURE_SINGLE;
    return translate_by(t, float_encodings);
}
