#include "driver/cpu/arm/simd.h"

#include "driver/cpu/arm/core.h"
#include "driver/cpu/arm/vector_registers.h"
#include "driver/cpu/builder/neon.h"
#include "driver/cpu/ops/crypto.h"
#include "driver/cpu/ops/integer.h"

enum { DOUBLE = 8, QUAD = 16, REGISTER_BYTES = 32 * DOUBLE };

static bool u(const Translator *t)
{
    return bit(t, 24);
}

static Vectors sized_operands(Translator *t, uint32_t size, uint32_t bytes)
{
    return (Vectors){arm_vector(t, VD, DOUBLE),
                     arm_vector(t, VN, DOUBLE),
                     arm_vector(t, VM, DOUBLE),
                     size,
                     bytes / size,
                     .float_flags = FLOATS_STANDARD};
}

static Vectors operands_of(Translator *t, uint32_t size)
{
    return sized_operands(t, size, (uint32_t)DOUBLE << bit(t, 6));
}

/* The only source is in the field of the last. */
static Vectors as_unary(Vectors v)
{
    v.a = v.b;
    return v;
}

/* A register of 16 bytes has an even number. */
static bool are_aligned(const Vectors *v)
{
    return (v->d | v->a | (v->is_element ? 0 : v->b)) % vectors_bytes(v) == 0;
}

static bool append_crypto(Translator *t, uint32_t kind, Vectors v)
{
    t->features |= FEATURE_CRYPTO;
    v.count = QUAD / v.size;
    append_whole(t, op_crypto, &v)->kind = (uint8_t)kind;
    return are_aligned(&v);
}

static bool same_floats(Translator *t)
{
    enum { PAIRWISE = 1, DISTANCE, CHAINED };
    /* The index has the opcode's low three bits, and the bits u and 21. */
    static const struct {
        uint8_t kind, form;
        uint16_t flags;
    } rules[32] = {
        [4] = {FLOAT_FUSED},
        {FLOAT_FUSED, 0, FLOATS_NEGATE_A},
        [8] = {FLOAT_ADD},
        {FLOAT_SUBTRACT},
        {FLOAT_ADD, PAIRWISE},
        {FLOAT_SUBTRACT, DISTANCE},
        {FLOAT_MULTIPLY, CHAINED},
        {FLOAT_MULTIPLY, CHAINED, FLOATS_NEGATE_A},
        {FLOAT_MULTIPLY},
        [16] = {FLOAT_EQUAL},
        [18] = {FLOAT_NOT_LESS},
        {FLOAT_GREATER},
        [22] = {FLOAT_NOT_LESS, 0, FLOATS_ABSOLUTE},
        {FLOAT_GREATER, 0, FLOATS_ABSOLUTE},
        {FLOAT_MAXIMUM},
        {FLOAT_MINIMUM},
        {FLOAT_MAXIMUM, PAIRWISE},
        {FLOAT_MINIMUM, PAIRWISE},
        {FLOAT_RECIPROCAL_STEP},
        {FLOAT_ROOT_STEP},
        {FLOAT_MAXIMUM_NUMBER},
        {FLOAT_MINIMUM_NUMBER},
    };
    const __auto_type rule = &rules[8 * field(t, 9, 8) + 4 * bit(t, 4) + 2 * u(t) + bit(t, 21)];
    Vectors v = operands_of(t, 4);
    t->features |= rule->kind == FLOAT_FUSED ? FEATURE_FUSED
                   : rule->kind == FLOAT_MAXIMUM_NUMBER || rule->kind == FLOAT_MINIMUM_NUMBER
                       ? FEATURE_FLOAT_V8
                       : 0;
    if (!rule->kind || !are_aligned(&v))
        return false;
    if (rule->form == CHAINED) {
        append_chained_product(t, rule->flags, &v);
    } else if (rule->form == PAIRWISE) {
        v = append_joined(t, &v);
        make_pairwise(append_floats(t, rule->kind, 0, &v));
    } else {
        v.a = append_floats(t, rule->kind, rule->flags, &v)->d;
    }
    if (rule->form == DISTANCE)
        append_absolute(t, &v);
    return rule->form != PAIRWISE || !bit(t, 6);
}

static bool same_integers(Translator *t)
{
    enum { LOGIC = 3, ADD = 16, ROUNDING_ADD = 23, SHA, ROUNDING_SUBTRACT };
    const uint32_t opcode = 2 * field(t, 11, 8) + bit(t, 4);
    Vectors v = operands_of(t, 1U << field(t, 21, 20));
    const bool shifts = opcode / 4 == 2,
               is_pairwise = opcode == 20 || opcode == 21 || opcode == ROUNDING_ADD;
    if (!are_aligned(&v))
        return false;
    if (opcode == LOGIC) {
        neon_logic(t, 4 * u(t) + field(t, 21, 20), &v);
        return true;
    }
    if (opcode == SHA)
        return bit(t, 6) && !(u(t) && v.size == 8) &&
               append_crypto(t, SHA1_CHOOSE + 4 * u(t) + field(t, 21, 20), v);
    if (u(t) && (opcode == ROUNDING_ADD || opcode == ROUNDING_SUBTRACT)) {
        neon_rounding_doubling(t, opcode == ROUNDING_SUBTRACT, &v);
        return v.size == 2 || v.size == 4;
    }
    if (shifts) {
        v.a = v.b;
        v.b = arm_vector(t, VN, DOUBLE);
    }
    return (v.size < 8 || shifts || opcode == 1 || opcode == 5 || opcode == ADD) &&
           !(is_pairwise && bit(t, 6)) && neon_same_length(t, opcode, u(t), &v);
}

static bool different_lengths(Translator *t)
{
    const uint32_t opcode = field(t, 11, 8), size = 1U << field(t, 21, 20);
    const Vectors v = sized_operands(t, opcode == 14 && size == 4 ? 8 : size, DOUBLE);
    const uint32_t wide = opcode == 4 || opcode == 6   ? v.a | v.b
                          : opcode == 1 || opcode == 3 ? v.d | v.a
                                                       : v.d;
    return wide % QUAD == 0 && neon_different_lengths(t, opcode, u(t), &v);
}

static bool by_element(Translator *t)
{
    const uint32_t opcode = field(t, 11, 8), size = 1U << field(t, 21, 20);
    const bool is_long = opcode < 12 && opcode & 2;
    Vectors v = sized_operands(t, size, u(t) && !is_long ? QUAD : DOUBLE);
    v.b =
        size == 2 ? DOUBLE * field(t, 2, 0) + 4 * bit(t, 5) + 2 * bit(t, 3) : arm_vector(t, VM, 4);
    v.is_element = true;
    if (size == 1 || !are_aligned(&v) || (is_long && v.d % QUAD))
        return false;
    if (opcode == 1 || opcode == 5)
        append_chained_product(t, opcode == 5 ? FLOATS_NEGATE_A : 0, &v);
    else if (opcode == 9)
        append_floats(t, FLOAT_MULTIPLY, 0, &v);
    else if (opcode >= 14)
        neon_rounding_doubling(t, opcode == 15, &v);
    else
        return neon_by_element(t, opcode, u(t), &v);
    return size == 4 || opcode >= 14;
}

static bool immediate(Translator *t)
{
    const Vectors v = operands_of(t, 1);
    const uint32_t cmode = field(t, 11, 8);
    return v.d % v.count == 0 && !(cmode == 15 && bit(t, 5)) &&
           neon_immediate(t, cmode, bit(t, 5),
                          (uint32_t)u(t) << 7 | field(t, 18, 16) << 4 | field(t, 3, 0), &v);
}

static bool shift(Translator *t)
{
    const uint32_t code = field(t, 11, 8), encoded = (uint32_t)bit(t, 7) << 6 | field(t, 21, 16);
    const uint32_t size = 1U << (31 - __builtin_clz(encoded / 8));
    if (code >= 8 && code <= 10) {
        const Vectors v = as_unary(sized_operands(t, size, DOUBLE));
        return (code == 10 ? v.d : v.a) % QUAD == 0 &&
               neon_shift(t, 2 * code + bit(t, 6), u(t), encoded, &v);
    }
    const Vectors v = as_unary(operands_of(t, size));
    return are_aligned(&v) && (code < 8 || (code >= 14 && size == 4)) &&
           neon_shift(t, 2 * code + (code == 15), u(t), encoded, &v);
}

static bool extract(Translator *t)
{
    const Vectors v = operands_of(t, 1);
    append_result(t, &v, append_joined(t, &v).a + field(t, 11, 8));
    return are_aligned(&v) && field(t, 11, 8) < v.count;
}

static bool look_up(Translator *t)
{
    const Vectors v = sized_operands(t, 1, DOUBLE);
    Op *op = append_whole(t, op_look_up, &v);
    op->c = bit(t, 6) ? op->d : V_ZERO;
    op->count = (uint8_t)(DOUBLE * (field(t, 9, 8) + 1));
    return v.a + op->count <= REGISTER_BYTES;
}

static bool duplicate(Translator *t)
{
    const uint32_t code = field(t, 19, 16), size = code & -code;
    if (code % 8 == 0)
        return false;
    const Vectors v = operands_of(t, size);
    append_copy_lanes(t, v.d, size, v.b + (code - size) / 2, 0, &v);
    return v.d % vectors_bytes(&v) == 0;
}

static Vectors unary_operands(Translator *t)
{
    return as_unary(operands_of(t, 1U << field(t, 19, 18)));
}

static bool aes(Translator *t)
{
    return append_crypto(t, AES_ENCRYPT + field(t, 7, 6), unary_operands(t));
}

static bool sha(Translator *t)
{
    return append_crypto(t, bit(t, 17) ? SHA1_SCHEDULE_1 + bit(t, 6) : SHA1_ROTATE,
                         unary_operands(t));
}

static bool unary(Translator *t)
{
    const Vectors v = unary_operands(t);
    return v.size < 8 && are_aligned(&v) && neon_unary(t, field(t, 10, 8), bit(t, 7), &v);
}

static bool compare_or_negate(Translator *t)
{
    const Vectors v = unary_operands(t);
    const uint32_t opcode = field(t, 9, 7);
    const bool is_float = bit(t, 10);
    if (v.size == 8 || (is_float && v.size != 4) || opcode == 5 || !are_aligned(&v))
        return false;
    if (opcode < 5)
        neon_compare_with_zero(t, opcode, is_float, &v);
    else if (is_float)
        (bit(t, 7) ? append_negation : append_absolute)(t, &v);
    return opcode < 5 || is_float || neon_unary(t, 11, bit(t, 7), &v);
}

/* These write both of their registers. */
static bool permute(Translator *t)
{
    static const Permutation kinds[] = {0, PERMUTE_TRANSPOSE, PERMUTE_UNZIP, PERMUTE_ZIP};
    Vectors v = unary_operands(t);
    const Permutation kind = kinds[field(t, 8, 7)];
    v.a = v.d;
    if (v.d == v.b || !are_aligned(&v) || v.size == 8 || (!kind && v.size > 1) ||
        (kind != PERMUTE_TRANSPOSE && v.count == 2))
        return false;
    Vectors joined = append_joined(t, &v);
    for (uint32_t part = 0; part < 2; part++) {
        joined.d = part ? v.b : v.d;
        if (kind)
            neon_permute(t, kind, part, joined.d, &joined);
        else
            append_result(t, &joined, joined.a + !part * v.count);
    }
    return true;
}

static bool change_length(Translator *t)
{
    static const uint8_t opcodes[] = {18, 20, 19};
    const uint32_t code = field(t, 8, 7);
    const Vectors v = as_unary(sized_operands(t, 1U << field(t, 19, 18), DOUBLE));
    return code < 3 && (code == 2 ? v.d : v.a) % QUAD == 0 &&
           neon_unary(t, opcodes[code], bit(t, 6) != (code == 2), &v);
}

static bool convert_or_estimate(Translator *t)
{
    static const FloatKind kinds[] = {FLOAT_NONE, FLOAT_RECIPROCAL_ESTIMATE, FLOAT_FROM_SIGNED,
                                      FLOAT_TO_SIGNED};
    const Vectors v = unary_operands(t);
    const FloatKind kind = kinds[field(t, 9, 8)];
    append_floats(t, kind + bit(t, 7), 0, &v)->rounding =
        kind == FLOAT_TO_SIGNED ? ROUND_TO_ZERO : ROUND_CURRENT;
    return kind && are_aligned(&v);
}

/* The registers are `step` apart. The result has no members if they run out. */
static Structures structures_of(Translator *t, uint32_t count, uint32_t members, uint32_t step,
                                uint32_t size)
{
    Structures s = {bit(t, 21), address_at(arm_register(t, 16), 0), {0}, count,
                    members,    {.size = size, DOUBLE / size}};
    for (uint32_t i = 0; i < count; i++)
        s.registers[i] = arm_vector(t, VD, DOUBLE) + DOUBLE * (i % members * step + i / members);
    if (s.address.base == PC || s.registers[count - 1] >= REGISTER_BYTES)
        s.members = 0;
    return s;
}

static bool advance_base(Translator *t, uint32_t bytes)
{
    const uint32_t base = arm_register(t, 16), step = arm_register(t, 0);
    if (step != PC)
        append(t, op_add, base, base, step == SP ? X_ZERO : step)->constant =
            step == SP ? bytes : 0;
    return true;
}

static bool whole_structures(Translator *t)
{
    static const struct {
        uint8_t count, members, step;
    } shapes[16] = {{4, 4, 1}, {4, 4, 2}, {4, 1},    {4, 2, 2}, {3, 3, 1}, {3, 3, 2},
                    {3, 1},    {1, 1},    {2, 2, 1}, {2, 2, 2}, {2, 1}};
    const __auto_type shape = &shapes[field(t, 11, 8)];
    if (!shape->count)
        return false;
    Structures s =
        structures_of(t, shape->count, shape->members, shape->step, 1U << field(t, 7, 6));
    s.address.alignment = field(t, 5, 4) ? 4U << field(t, 5, 4) : 0;
    return s.members && (s.members == 1 || s.v.size < 8) &&
           DOUBLE * shape->count % MAX(s.address.alignment, 1) == 0 &&
           advance_base(t, neon_whole_structures(t, &s));
}

static bool repeated_structure(Translator *t)
{
    const uint32_t members = field(t, 9, 8) + 1, scale = field(t, 7, 6), step = 1U + bit(t, 5);
    Structures s =
        structures_of(t, members == 1 ? step : members, members, step, 1U << MIN(scale, 2));
    const uint32_t total = members * s.v.size;
    s.address.alignment = !bit(t, 4) ? 0 : total == 16 && scale == 2 ? 8 : total;
    return s.members && (scale < 3 || s.address.alignment == 16) &&
           !(bit(t, 4) && (members == 3 || total == 1)) &&
           advance_base(t, neon_repeated_structure(t, &s));
}

static bool one_structure(Translator *t)
{
    const uint32_t members = field(t, 9, 8) + 1, scale = field(t, 11, 10), code = field(t, 7, 4);
    const uint32_t step = scale ? 1 + (code >> scale & 1) : 1, aligns = code & (scale == 2 ? 3 : 1);
    const uint32_t total = members << scale;
    if (scale == 3)
        return false;
    Structures s = structures_of(t, members, members, step, 1U << scale);
    s.address.alignment = !aligns ? 0 : total == 16 ? 4U << aligns : total;
    const bool can_align =
        total == 16 ? aligns < 3
                    : members != 3 && total > 1 && aligns == (members == 1 && scale == 2 ? 3 : 1);
    return s.members && (!aligns || can_align) && (members > 1 || step == 1) &&
           advance_base(t, neon_one_structure(t, &s, code >> (scale + 1)));
}

static const Encoding encodings[] = {
    {"1111 0100 0", whole_structures},
    {"1111 0100 1D10 nnnn dddd 11", repeated_structure},
    {"1111 0100 1", one_structure},
    {"1111 0010 0Do0 nnnn dddd 1100 NQM1", same_floats},
    {"1111 001u 0Dss nnnn dddd 1100", same_integers},
    {"1111 001u 0Do0 nnnn dddd 11", same_floats},
    {"1111 001u 0", same_integers},
    {"1111 001i 1D00 0iii dddd cccc 0Qo1", immediate},
    {"1111 001u 1Dii iiii dddd oooo LQM1", shift},
    {"1111 0010 1D11", extract},
    {"1111 0011 1D11 nnnn dddd 10", look_up},
    {"1111 0011 1D11 iiii dddd 1100 0", duplicate},
    {"1111 0011 1D11 0000 dddd 0011", aes},
    {"1111 0011 1D11 1001 dddd 0010 11", sha},
    {"1111 0011 1D11 1010 dddd 0011 1", sha},
    {"1111 0011 1D11 ss00 dddd 0", unary},
    {"1111 0011 1D11 ss01 dddd 0", compare_or_negate},
    {"1111 0011 1D11 ss10 dddd 000", permute},
    {"1111 0011 1D11 ss10 dddd 001", change_length},
    {"1111 0011 1D11 1011 dddd 01", convert_or_estimate},
    {"1111 0011 1D11"},
    {"1111 001u 1Dss nnnn dddd oooo N0", different_lengths},
    {"1111 001u 1Dss nnnn dddd oooo N1", by_element},
    {NULL},
};

/* On the M profile, these encodings are Helium's. */
bool arm_translate_simd(Translator *t)
{
    t->features |= FEATURE_SIMD;
    return !t->model.is_m_profile && translate_by(t, encodings);
}
