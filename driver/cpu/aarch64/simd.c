#include "driver/cpu/aarch64/simd.h"

#include "driver/cpu/aarch64/operands.h"
#include "driver/cpu/builder/neon.h"
#include "driver/cpu/ops/crypto.h"

static bool is_scalar(const Translator *t)
{
    return bit(t, 28);
}

static bool u(const Translator *t)
{
    return bit(t, 29);
}

static Vectors operands_of(const Translator *t, uint32_t size)
{
    return (Vectors){a64_vector(t, A64_RD),
                     a64_vector(t, A64_RN),
                     a64_vector(t, A64_RM),
                     size,
                     is_scalar(t) ? 1 : (8U << bit(t, 30)) / size,
                     A64_VECTOR_SIZE};
}

/* This is for an instruction whose narrow operands fill one half of a register. */
static Vectors halves_of(const Translator *t, uint32_t size)
{
    Vectors v = operands_of(t, size);
    v.count = is_scalar(t) ? 1 : 8 / size;
    v.half = is_scalar(t) ? 0 : 8 * bit(t, 30);
    return v;
}

static uint32_t integer_size(const Translator *t)
{
    return 1U << field(t, 23, 22);
}

static uint32_t float_size(const Translator *t)
{
    return 4U << bit(t, 22);
}

/* Returns whether the instruction has this form. A vector has several lanes. The two sets have a
 * bit for each opcode that has a scalar form: of any size, and of 64 bits only. */
static bool has_form(const Translator *t, const Vectors *v, uint32_t opcode, uint32_t any_size,
                     uint32_t long_only)
{
    return is_scalar(t) ? (any_size | (v->size == 8 ? long_only : 0)) >> opcode & 1 : v->count > 1;
}

#define ONE(opcode) (1U << (opcode))

static bool same_floats(Translator *t)
{
    enum { SCALAR = 1, PAIRWISE = 2, DISTANCE = 4 };
    /* The index has the bits u and 23, and the opcode's low three. */
    static const struct {
        uint8_t kind, form;
        uint16_t flags;
    } rules[32] = {
        {FLOAT_MAXIMUM_NUMBER},
        {FLOAT_FUSED},
        {FLOAT_ADD},
        [4] = {FLOAT_EQUAL, SCALAR},
        [6] = {FLOAT_MAXIMUM},
        {FLOAT_RECIPROCAL_STEP, SCALAR},
        {FLOAT_MINIMUM_NUMBER},
        {FLOAT_FUSED, 0, FLOATS_NEGATE_A},
        {FLOAT_SUBTRACT},
        [14] = {FLOAT_MINIMUM},
        {FLOAT_ROOT_STEP, SCALAR},
        {FLOAT_MAXIMUM_NUMBER, PAIRWISE},
        [18] = {FLOAT_ADD, PAIRWISE},
        {FLOAT_MULTIPLY},
        {FLOAT_NOT_LESS, SCALAR},
        {FLOAT_NOT_LESS, SCALAR, FLOATS_ABSOLUTE},
        {FLOAT_MAXIMUM, PAIRWISE},
        {FLOAT_DIVIDE},
        {FLOAT_MINIMUM_NUMBER, PAIRWISE},
        [26] = {FLOAT_SUBTRACT, SCALAR | DISTANCE},
        [28] = {FLOAT_GREATER, SCALAR},
        {FLOAT_GREATER, SCALAR, FLOATS_ABSOLUTE},
        {FLOAT_MINIMUM, PAIRWISE},
    };
    const __auto_type rule = &rules[16 * u(t) + 8 * bit(t, 23) + field(t, 13, 11)];
    Vectors v = operands_of(t, float_size(t));
    if (!rule->kind || !has_form(t, &v, 0, rule->form & SCALAR, 0))
        return false;
    if (rule->form & PAIRWISE)
        v = append_joined(t, &v);
    Op *op = append_floats(t, rule->kind, rule->flags, &v);
    if (rule->form & PAIRWISE)
        make_pairwise(op);
    v.a = v.d;
    if (rule->form & DISTANCE)
        append_absolute(t, &v);
    return true;
}

static bool logic(Translator *t)
{
    const Vectors v = operands_of(t, 1);
    neon_logic(t, 4 * u(t) + field(t, 23, 22), &v);
    return true;
}

static bool same_integers(Translator *t)
{
    const Vectors v = operands_of(t, integer_size(t));
    const uint32_t opcode = field(t, 15, 11);
    return has_form(t, &v, opcode, ONE(1) | ONE(5) | ONE(9) | ONE(11) | ONE(22),
                    ONE(6) | ONE(7) | ONE(8) | ONE(10) | ONE(16) | ONE(17)) &&
           neon_same_length(t, opcode, u(t), &v);
}

static bool different_lengths(Translator *t)
{
    const Vectors v = halves_of(t, integer_size(t));
    const uint32_t opcode = field(t, 15, 12);
    return (!is_scalar(t) || has_form(t, &v, opcode, ONE(9) | ONE(11) | ONE(13), 0)) &&
           neon_different_lengths(t, opcode, u(t), &v);
}

static bool rounding_doubling(Translator *t)
{
    const Vectors v = operands_of(t, integer_size(t));
    neon_rounding_doubling(t, bit(t, 11), &v);
    return v.size == 2 || v.size == 4;
}

static bool dot_product(Translator *t)
{
    const Vectors v = operands_of(t, 4);
    neon_dot_product(t, u(t), &v);
    return true;
}

static bool change_precision(Translator *t)
{
    const Vectors v = halves_of(t, 4);
    return (bit(t, 12) ? make_widening : make_narrowing)(append_floats(t, FLOAT_CONVERT, 0, &v),
                                                         &v);
}

static bool append_rounded(Translator *t, FloatKind kind, Rounding rounding, const Vectors *v)
{
    append_floats(t, kind, 0, v)->rounding = (uint8_t)rounding;
    return true;
}

static bool unary_floats(Translator *t)
{
    const Vectors v = operands_of(t, float_size(t));
    const uint32_t opcode = field(t, 16, 12);
    const bool high = bit(t, 23);
    const Rounding rounding = 2 * bit(t, 12) + high;
    if (!has_form(t, &v, opcode,
                  ONE(12) | ONE(13) | ONE(14) | ONE(26) | ONE(27) | ONE(28) | ONE(29), 0))
        return false;
    switch (opcode) {
    case 12 ... 14:
        neon_compare_with_zero(t, 2 * (opcode - 12) + u(t), true, &v);
        return high && !(opcode == 14 && u(t));
    case 15:
        (u(t) ? append_negation : append_absolute)(t, &v);
        return high;
    case 24:
        return !(u(t) && high) && append_rounded(t, FLOAT_ROUND, u(t) ? ROUND_AWAY : rounding, &v);
    case 25:
        return append_rounded(t, u(t) && !high ? FLOAT_ROUND_INEXACTLY : FLOAT_ROUND,
                              u(t) ? ROUND_CURRENT : rounding, &v);
    case 26 ... 27:
        return append_rounded(t, FLOAT_TO_SIGNED + u(t), rounding, &v);
    case 28:
        return !high && append_rounded(t, FLOAT_TO_SIGNED + u(t), ROUND_AWAY, &v);
    case 29:
        return append_floats(t, (high ? FLOAT_RECIPROCAL_ESTIMATE : FLOAT_FROM_SIGNED) + u(t), 0,
                             &v);
    default:
        return opcode == 31 && u(t) && high && append_floats(t, FLOAT_ROOT, 0, &v);
    }
}

static bool reverse_bits(Translator *t)
{
    const Vectors v = operands_of(t, 1);
    return append_lanes_constant(t, LANE_REVERSE_BITS, 0, &v, 0);
}

static bool unary(Translator *t)
{
    const uint32_t opcode = field(t, 16, 12);
    if (opcode > 20 || opcode / 4 == 3)
        return unary_floats(t);
    const Vectors v = (opcode > 16 ? halves_of : operands_of)(t, integer_size(t));
    if (!has_form(t, &v, opcode, ONE(7) | (u(t) ? ONE(18) : 0) | ONE(20),
                  ONE(8) | ONE(9) | ONE(10) | ONE(11)))
        return false;
    if (opcode < 8 || opcode > 10)
        return neon_unary(t, opcode, u(t), &v);
    neon_compare_with_zero(t, 2 * (opcode - 8) + u(t), false, &v);
    return opcode < 10 || !u(t);
}

static bool reduce_integers(Translator *t)
{
    const Vectors v = operands_of(t, integer_size(t));
    const uint32_t opcode = field(t, 16, 12);
    const LaneKind kind = opcode == 10 ? LANE_MAXIMUM : opcode == 26 ? LANE_MINIMUM : LANE_ADD;
    Op *op = append_lanes(t, kind, LANES_REDUCE | (u(t) ? 0 : LANES_SIGNED), &v);
    op->d_size <<= opcode == 3;
    return v.count > 2 && (kind != LANE_ADD || opcode == 3 || (opcode == 27 && !u(t)));
}

static bool add_pair(Translator *t)
{
    const Vectors v = operands_of(t, 8);
    return make_pairwise(append_lanes(t, LANE_ADD, 0, &v));
}

/* A scalar form combines two lanes, and a vector form four, pair by pair. */
static bool reduce_floats(Translator *t)
{
    const uint32_t opcode = field(t, 13, 12);
    const FloatKind kind =
        opcode == 1 ? FLOAT_ADD : (opcode == 0 ? FLOAT_MAXIMUM_NUMBER : FLOAT_MAXIMUM) + bit(t, 23);
    Vectors v = operands_of(t, float_size(t));
    if (opcode == 2 || (opcode == 1 && (bit(t, 23) || !is_scalar(t))))
        return false;
    v.count = 1;
    if (!is_scalar(t))
        v.a = make_pairwise(append_floats(t, kind, 0, &(Vectors){V_T1, v.a, 0, v.size, 2}))->d;
    return make_pairwise(append_floats(t, kind, 0, &v));
}

static bool copy(Translator *t)
{
    enum { DUPLICATE, DUPLICATE_GENERAL, INSERT_GENERAL = 3, TO_SIGNED = 5, TO_UNSIGNED = 7 };
    const uint32_t code = field(t, 20, 16), size = code & -code, opcode = field(t, 14, 11);
    if (code % 16 == 0)
        return false;
    const uint32_t place = (code - size) / 2;
    const Vectors v = operands_of(t, size), lane = {.size = size, 1};
    t->bits = 32U << bit(t, 30);
    if (u(t)) {
        append_copy_lanes(t, v.d + place, 0, v.a + (opcode & -size), 0, &lane);
        return bit(t, 30);
    }
    switch (opcode) {
    case DUPLICATE:
        append_copy_lanes(t, V_T1, size, v.a + place, 0, &v);
        append_result(t, &v, V_T1);
        return is_scalar(t) || v.count > 1;
    case DUPLICATE_GENERAL:
        append_to_vector(t, V_T1, a64_source(t, A64_RN), size, size);
        append_copy_lanes(t, V_T1, size, V_T1, 0, &v);
        append_result(t, &v, V_T1);
        return v.count > 1;
    case INSERT_GENERAL:
        return bit(t, 30) && append_to_vector(t, v.d + place, a64_source(t, A64_RN), size, size);
    default:
        append_from_vector(t, a64_destination(t, A64_RD), v.a + place, size, opcode == TO_SIGNED);
        return opcode == TO_SIGNED ? 8 * size < t->bits
                                   : opcode == TO_UNSIGNED && (size == 8) == bit(t, 30);
    }
}

static bool immediate(Translator *t)
{
    const Vectors v = operands_of(t, 1);
    const uint32_t cmode = field(t, 15, 12);
    return (cmode < 15 || !u(t) || bit(t, 30)) &&
           neon_immediate(t, cmode, u(t), field(t, 18, 16) << 5 | field(t, 9, 5), &v);
}

static bool shift(Translator *t)
{
    const uint32_t opcode = field(t, 15, 11), encoded = field(t, 22, 16);
    if (encoded < 8)
        return false;
    const uint32_t size = 1U << (31 - __builtin_clz(encoded / 8));
    const Vectors v = (opcode >= 16 && opcode <= 20 ? halves_of : operands_of)(t, size);
    const uint32_t any_size =
        ONE(12) | ONE(14) | (u(t) ? ONE(16) | ONE(17) : 0) | ONE(18) | ONE(19) | ONE(28) | ONE(31);
    return has_form(t, &v, opcode, any_size, ONE(11) - 1) &&
           neon_shift(t, opcode, u(t), encoded, &v);
}

static bool by_element(Translator *t)
{
    const uint32_t opcode = field(t, 15, 12), size = integer_size(t);
    const bool is_float = opcode == 1 || opcode == 5 || opcode == 9,
               is_long = opcode < 12 && opcode & 2;
    Vectors v = (is_long ? halves_of : operands_of)(t, size);
    const uint32_t place = 8U * bit(t, 11) + 4 * bit(t, 21) + (size == 2 ? 2 * bit(t, 20) : 0);
    v.b = (size == 2 ? v.b % (16 * A64_VECTOR_SIZE) : v.b) + place;
    v.is_element = true;
    if (place % size || !has_form(t, &v, opcode, 0xaaaa | ONE(12), 0))
        return false;
    if (is_float)
        return size >= 4 && !u(t) &&
               append_floats(t, opcode == 9 ? FLOAT_MULTIPLY : FLOAT_FUSED,
                             opcode == 5 ? FLOATS_NEGATE_A : 0, &v);
    if (opcode == 14) {
        neon_dot_product(t, u(t), &v);
        return size == 4;
    }
    if (opcode > 12 && u(t)) {
        neon_rounding_doubling(t, opcode == 15, &v);
        return size == 2 || size == 4;
    }
    return (is_long || u(t) == (opcode < 8)) && neon_by_element(t, opcode, u(t), &v);
}

static bool look_up(Translator *t)
{
    const Vectors v = operands_of(t, 1);
    const uint32_t bytes = (field(t, 14, 13) + 1) * A64_VECTOR_SIZE;
    const bool wraps = v.a + bytes > V_REGISTER_BYTES;
    for (uint32_t at = 0; wraps && at < bytes; at += A64_VECTOR_SIZE)
        append_result(t, &(Vectors){V_T0 + at, .size = A64_VECTOR_SIZE, 1},
                      (v.a + at) % V_REGISTER_BYTES);
    Op *op = append_whole(t, op_look_up, &v);
    op->a = wraps ? V_T0 : op->a;
    op->c = bit(t, 12) ? op->d : V_ZERO;
    op->count = (uint8_t)bytes;
    return true;
}

static bool permute(Translator *t)
{
    const Vectors v = operands_of(t, integer_size(t)), joined = append_joined(t, &v);
    neon_permute(t, field(t, 13, 12), bit(t, 14), v.d, &joined);
    return field(t, 13, 12) && v.count > 1;
}

static bool extract(Translator *t)
{
    const Vectors v = operands_of(t, 1);
    append_result(t, &v, append_joined(t, &v).a + field(t, 14, 11));
    return field(t, 14, 11) < v.count;
}

static bool append_crypto(Translator *t, uint32_t kind, CryptoKind last)
{
    const Vectors v = operands_of(t, 1);
    append_whole(t, op_crypto, &v)->kind = (uint8_t)kind;
    return kind <= last;
}

static bool aes(Translator *t)
{
    return append_crypto(t, AES_ENCRYPT + field(t, 13, 12), AES_UNMIX);
}

static bool sha_of_two(Translator *t)
{
    return append_crypto(t, SHA1_CHOOSE + field(t, 14, 12), SHA256_SCHEDULE_1);
}

static bool sha_of_one(Translator *t)
{
    return append_crypto(t, SHA1_ROTATE + field(t, 13, 12), SHA256_SCHEDULE_0);
}

/* The bit s is set in the scalar forms, and q then is too. */
static const Encoding encodings[] = {
    {"0qu s 1110 xx 1 mmmmm 11ooo 1", same_floats},
    {"0qu 0 1110 oo 1 mmmmm 00011 1", logic},
    {"0qu s 1110 zz 1 mmmmm ooooo 1", same_integers},
    {"0qu s 1110 zz 1 mmmmm oooo 00", different_lengths},
    {"0q1 s 1110 zz 0 mmmmm 1000o 1", rounding_doubling},
    {"0qu 0 1110 10 0 mmmmm 10010 1", dot_product},
    {"0q0 0 1110 01 10000 1011o 10", change_precision},
    {"0q1 0 1110 01 10000 00101 10", reverse_bits},
    {"0qu s 1110 zz 10000 ooooo 10", unary},
    {"011 1 1110 xz 11000 011oo 10", reduce_floats},
    {"011 0 1110 x0 11000 011oo 10", reduce_floats},
    {"010 1 1110 11 11000 11011 10", add_pair},
    {"0qu 0 1110 zz 11000 ooooo 10", reduce_integers},
    {"0qo 0 1110 000 iiiii 0 oooo 1", copy},
    {"010 1 1110 000 iiiii 0 0000 1", copy},
    {"0qo 0 1111 00000 iii cccc 01", immediate},
    {"0qu s 1111 0 iiiiiii ooooo 1", shift},
    {"0qu s 1111 zz l mmmmm oooo h 0", by_element},
    {"0q0 0 1110 000 mmmmm 0 ll o 00", look_up},
    {"0q0 0 1110 zz0 mmmmm 0 poo 10", permute},
    {"0q1 0 1110 000 mmmmm 0 iiii 0", extract},
    {"010 0 1110 00 10100 001oo 10", aes, FEATURE_CRYPTO},
    {"010 1 1110 00 0 mmmmm 0 ooo 00", sha_of_two, FEATURE_CRYPTO},
    {"010 1 1110 00 10100 000oo 10", sha_of_one, FEATURE_CRYPTO},
    {NULL},
};

bool a64_translate_simd(Translator *t)
{
    return translate_by(t, encodings);
}
