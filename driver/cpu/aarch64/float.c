#include "driver/cpu/aarch64/float.h"

#include "driver/cpu/aarch64/operands.h"
#include "driver/cpu/builder/vectors.h"
#include "driver/cpu/ops/integer.h"

static Vectors operands_of(const Translator *t)
{
    return (Vectors){
        a64_vector(t, A64_RD), a64_vector(t, A64_RN), a64_vector(t, A64_RM), 4U << bit(t, 22), 1,
        A64_VECTOR_SIZE};
}

static bool convert_integer(Translator *t, Rounding rounding, uint32_t fraction_bits)
{
    a64_take_width(t);
    Vectors v = operands_of(t);
    const uint32_t size = t->bits / 8;
    Op *op = NULL;
    if (bit(t, 17)) {
        v.a = append_to_vector(t, V_T1, a64_source(t, A64_RN), size, size)->d;
        op = append_floats(t, FLOAT_FROM_SIGNED + bit(t, 16), 0, &v);
        op->size = (uint8_t)size;
    } else {
        v.d = V_T1;
        op = append_floats(t, FLOAT_TO_SIGNED + bit(t, 16), 0, &v);
        op->d_size = (uint8_t)size;
        op->rounding = (uint8_t)rounding;
        append_from_vector(t, a64_destination(t, A64_RD), V_T1, size, false);
    }
    op->shift = (uint8_t)fraction_bits;
    return fraction_bits <= t->bits;
}

static bool convert_whole(Translator *t)
{
    return convert_integer(t, bit(t, 18) ? ROUND_AWAY : field(t, 20, 19), 0);
}

static bool convert_fixed(Translator *t)
{
    return convert_integer(t, ROUND_TO_ZERO, 64 - field(t, 15, 10));
}

static bool move_bits(Translator *t)
{
    const uint32_t size = 4U << bit(t, 31), half = 8 * bit(t, 19);
    if (bit(t, 16))
        return append_to_vector(t, a64_vector(t, A64_RD) + half, a64_source(t, A64_RN), size,
                                A64_VECTOR_SIZE - half);
    return append_from_vector(t, a64_destination(t, A64_RD), a64_vector(t, A64_RN) + half, size,
                              false);
}

static bool one_source(Translator *t)
{
    enum { MOVE, ABSOLUTE, NEGATE, ROOT, TO_SINGLE, TO_DOUBLE, ROUND_FIRST = 8, INEXACTLY = 14 };
    Vectors v = operands_of(t);
    const uint32_t opcode = field(t, 18, 15);
    switch (opcode) {
    case MOVE:
        return append_whole(t, op_vector_move, &v);
    case ABSOLUTE ... NEGATE:
        (opcode == ABSOLUTE ? append_absolute : append_negation)(t, &v);
        return true;
    case ROOT:
        return append_floats(t, FLOAT_ROOT, 0, &v);
    case TO_SINGLE ... TO_DOUBLE:
        v.size = 4;
        (opcode == TO_DOUBLE ? make_widening
                             : make_narrowing)(append_floats(t, FLOAT_CONVERT, 0, &v), &v);
        return bit(t, 22) == (opcode == TO_SINGLE);
    case ROUND_FIRST ... ROUND_FIRST + ROUND_AWAY:
        append_floats(t, FLOAT_ROUND, 0, &v)->rounding = (uint8_t)(opcode - ROUND_FIRST);
        return true;
    default:
        return opcode >= INEXACTLY &&
               append_floats(t, opcode == INEXACTLY ? FLOAT_ROUND_INEXACTLY : FLOAT_ROUND, 0, &v);
    }
}

static bool compare(Translator *t)
{
    Vectors v = operands_of(t);
    if (bit(t, 10))
        append_alone(t, op_flags_unless, field(t, 3, 0))->flags =
            condition_of_code(field(t, 15, 12));
    else if (bit(t, 3))
        v.b = V_ZERO;
    return append_floats(t, FLOAT_COMPARE_QUIETLY + bit(t, 4), FLOATS_SET_FLAGS, &v);
}

static bool immediate(Translator *t)
{
    const Vectors v = operands_of(t);
    append_whole_constant(t, op_vector_or, &v, expand_float(field(t, 20, 13), v.size))->a = V_ZERO;
    return true;
}

static bool two_sources(Translator *t)
{
    enum { NEGATED_PRODUCT = 8 };
    static const FloatKind kinds[16] = {FLOAT_MULTIPLY,       FLOAT_DIVIDE,         FLOAT_ADD,
                                        FLOAT_SUBTRACT,       FLOAT_MAXIMUM,        FLOAT_MINIMUM,
                                        FLOAT_MAXIMUM_NUMBER, FLOAT_MINIMUM_NUMBER, FLOAT_MULTIPLY};
    Vectors v = operands_of(t);
    const uint32_t opcode = field(t, 15, 12);
    append_floats(t, kinds[opcode], 0, &v);
    v.a = v.d;
    if (opcode == NEGATED_PRODUCT)
        append_negation(t, &v);
    return kinds[opcode] != FLOAT_NONE;
}

static bool conditional_select(Translator *t)
{
    const Vectors v = operands_of(t);
    append_whole(t, op_vector_select, &v)->flags = condition_of_code(field(t, 15, 12));
    return true;
}

static bool fused(Translator *t)
{
    const Vectors v = operands_of(t);
    const uint32_t flags =
        (bit(t, 21) ? FLOATS_NEGATE_C : 0) | (bit(t, 21) != bit(t, 15) ? FLOATS_NEGATE_A : 0);
    append_floats(t, FLOAT_FUSED, flags, &v)->c = (uint16_t)a64_vector(t, A64_RA);
    return true;
}

static const Encoding encodings[] = {
    {"w00 11110 0s 1 rr 00u 000000", convert_whole},
    {"w00 11110 0s 1 00 01u 000000", convert_whole},
    {"w00 11110 0s 1 00 10u 000000", convert_whole},
    {"000 11110 00 1 00 11d 000000", move_bits},
    {"100 11110 01 1 00 11d 000000", move_bits},
    {"100 11110 10 1 01 11d 000000", move_bits},
    {"w00 11110 0s 0 11 00u", convert_fixed},
    {"w00 11110 0s 0 00 01u", convert_fixed},
    {"000 11110 0s 1 00oooo 10000", one_source},
    {"000 11110 0s 1 mmmmm 001000 nnnnn e0000", compare},
    {"000 11110 0s 1 00000 001000 nnnnn e1000", compare},
    {"000 11110 0s 1 iiiiiiii 100 00000", immediate},
    {"000 11110 0s 1 mmmmm cccc 01", compare},
    {"000 11110 0s 1 mmmmm oooo 10", two_sources},
    {"000 11110 0s 1 mmmmm cccc 11", conditional_select},
    {"000 11111 0s", fused},
    {NULL},
};

bool a64_translate_float(Translator *t)
{
    return translate_by(t, encodings);
}
