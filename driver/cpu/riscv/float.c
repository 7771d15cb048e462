#include "driver/cpu/riscv/float.h"

#include "driver/cpu/builder/vectors.h"
#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"
#include "driver/cpu/riscv/operands.h"
#include "driver/decode/riscv/encoding.h"

enum { REGISTER_SIZE = 8 };

static uint32_t float_at(const Translator *t, uint32_t low)
{
    return REGISTER_SIZE * field(t, low + 4, low);
}

static Vectors operands_of(Translator *t)
{
    const bool is_double = bit(t, 25);
    t->features |= is_double ? FEATURE_DOUBLE : FEATURE_SINGLE;
    return (Vectors){float_at(t, 7),
                     float_at(t, 15),
                     float_at(t, 20),
                     4U << is_double,
                     1,
                     REGISTER_SIZE,
                     .float_flags = is_double ? 0 : FLOATS_BOXED_SOURCES | FLOATS_BOXED_RESULT};
}

static bool set_rounding(const Translator *t, Op *op)
{
    static const uint8_t modes[] = {ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN,
                                    ROUND_UP,      ROUND_AWAY,    [7] = ROUND_CURRENT};
    const uint32_t mode = field(t, 14, 12);
    op->rounding = modes[mode];
    return mode != 5 && mode != 6;
}

static void append_boxed(Translator *t, uint32_t a)
{
    append_to_vector(t, float_at(t, 7), a, REGISTER_SIZE, REGISTER_SIZE)->constant =
        ~(uint64_t)UINT32_MAX;
}

static bool load_or_store(Translator *t)
{
    const Address address = address_at(riscv_first(t), (uint64_t)riscv_immediate(t->word));
    const uint32_t size = 4U << bit(t, 12);
    t->features |= size == 8 ? FEATURE_DOUBLE : FEATURE_SINGLE;
    if (bit(t, 5)) {
        append_vector_store(t, float_at(t, 20), address, size);
    } else if (size == REGISTER_SIZE) {
        append_vector_load(t, float_at(t, 7), address, size, size);
    } else {
        append_load(t, T0, address, size, false);
        append_boxed(t, T0);
    }
    return true;
}

static bool fused(Translator *t)
{
    const Vectors v = operands_of(t);
    Op *op = append_floats(
        t, FLOAT_FUSED, (bit(t, 3) ? FLOATS_NEGATE_A : 0) | (bit(t, 2) ? FLOATS_NEGATE_C : 0), &v);
    op->c = (uint16_t)float_at(t, 27);
    return set_rounding(t, op);
}

static bool arithmetic(Translator *t)
{
    const Vectors v = operands_of(t);
    return set_rounding(
        t, append_floats(t, bit(t, 30) ? FLOAT_ROOT : FLOAT_ADD + field(t, 28, 27), 0, &v));
}

static bool sign_injection(Translator *t)
{
    const Vectors v = operands_of(t);
    const uint32_t which = field(t, 13, 12);
    if (which == 0 && v.a == v.b && v.size == REGISTER_SIZE)
        return append_whole(t, op_vector_move, &v);
    append_floats(t, which == 2 ? FLOAT_MULTIPLY_SIGN : FLOAT_COPY_SIGN,
                  which == 1 ? FLOATS_NEGATE_B : 0, &v);
    return which < 3;
}

static bool extreme(Translator *t)
{
    const Vectors v = operands_of(t);
    return append_floats(t, bit(t, 12) ? FLOAT_MAXIMUM_NUMBER : FLOAT_MINIMUM_NUMBER, 0, &v);
}

static bool change_precision(Translator *t)
{
    Vectors v = operands_of(t);
    const bool widens = v.size == 8;
    t->features |= FEATURE_DOUBLE;
    v.size = 4;
    v.float_flags = widens ? FLOATS_BOXED_SOURCES : FLOATS_BOXED_RESULT;
    Op *op = (widens ? make_widening : make_narrowing)(append_floats(t, FLOAT_CONVERT, 0, &v), &v);
    return bit(t, 20) != widens && set_rounding(t, op);
}

/* Sends the last Op's result of `size` bytes to the general register. */
static Op *to_general(Translator *t, uint32_t size)
{
    Op *op = &t->ops[t->count - 1];
    op->d = V_T1;
    op->d_size = (uint8_t)size;
    op->flags &= ~FLOATS_BOXED_RESULT;
    return append_from_vector(t, riscv_destination(t), V_T1, size, true);
}

static bool compare(Translator *t)
{
    static const FloatKind kinds[] = {FLOAT_NOT_LESS, FLOAT_GREATER, FLOAT_EQUAL, FLOAT_NONE};
    Vectors v = operands_of(t);
    v.a = float_at(t, 20);
    v.b = float_at(t, 15);
    const FloatKind kind = kinds[field(t, 13, 12)];
    append_floats(t, kind, 0, &v);
    to_general(t, 4)->mask = 1;
    return kind != FLOAT_NONE;
}

static bool convert_integer(Translator *t)
{
    Vectors v = operands_of(t);
    const uint32_t size = 4U << bit(t, 21);
    Op *op = NULL;
    if (bit(t, 28)) {
        append_to_vector(t, V_T1, riscv_first(t), size, size);
        v.a = V_T1;
        v.float_flags &= FLOATS_BOXED_RESULT;
        op = append_floats(t, FLOAT_FROM_SIGNED + bit(t, 20), 0, &v);
        op->size = (uint8_t)size;
    } else {
        op = append_floats(t, FLOAT_TO_SIGNED + bit(t, 20), 0, &v);
        to_general(t, size);
    }
    return 8 * size <= t->bits && set_rounding(t, op);
}

static bool classify(Translator *t)
{
    const Vectors v = operands_of(t);
    append_floats(t, FLOAT_CLASSIFY, 0, &v);
    return to_general(t, 4);
}

static bool move_bits(Translator *t)
{
    const Vectors v = operands_of(t);
    if (!bit(t, 28))
        append_from_vector(t, riscv_destination(t), v.a, v.size, true);
    else if (v.size == REGISTER_SIZE)
        append_to_vector(t, v.d, riscv_first(t), v.size, v.size);
    else
        append_boxed(t, riscv_first(t));
    return 8 * v.size <= t->bits;
}

/* The CSRs 1 and 2 are the flags and the rounding mode, which are both parts of CSR 3. */
static bool control_register(Translator *t)
{
    enum { WRITES = 1, SETS, CLEARS };
    const uint32_t number = field(t, 21, 20), action = field(t, 13, 12);
    const uint32_t low = number == 2 ? 5 : 0, width = number == 1 ? 5 : number == 2 ? 3 : 8;
    append(t, op_read_fcsr, T0, X_ZERO, X_ZERO);
    if (bit(t, 14))
        append_constant(t, T1, riscv_first(t));
    append_field(t, T1, bit(t, 14) ? T1 : riscv_first(t), 0, width, false)->count = (uint8_t)low;
    if (action == CLEARS)
        append_immediate(t, op_xor, T1, T1, UINT64_MAX);
    append(t,
           action == WRITES ? op_insert
           : action == SETS ? op_or
                            : op_and,
           T1, T0, T1)
        ->constant = action == WRITES ? bits_low(width) << low : 0;
    append(t, op_write_fcsr, X_SINK, T1, X_ZERO);
    append_field(t, riscv_destination(t), T0, low, width, false);
    return number && action;
}

static const Encoding encodings[] = {
    {"iiiiiii iiiii aaaaa 01s ddddd 0w00111", load_or_store},
    {"ccccc0s bbbbb aaaaa rrr ddddd 100nn11", fused},
    {"000oo0s bbbbb aaaaa rrr ddddd 1010011", arithmetic},
    {"010110s 00000 aaaaa rrr ddddd 1010011", arithmetic},
    {"001000s bbbbb aaaaa 0oo ddddd 1010011", sign_injection},
    {"001010s bbbbb aaaaa 00o ddddd 1010011", extreme},
    {"010000s 0000s aaaaa rrr ddddd 1010011", change_precision},
    {"101000s bbbbb aaaaa 0oo ddddd 1010011", compare},
    {"110f00s 000su aaaaa rrr ddddd 1010011", convert_integer},
    {"111000s 00000 aaaaa 001 ddddd 1010011", classify},
    {"111f00s 00000 aaaaa 000 ddddd 1010011", move_bits},
    {"0000000 000nn aaaaa ioo ddddd 1110011", control_register, FEATURE_SINGLE},
    {NULL},
};

bool riscv_translate_float(Translator *t)
{
    return translate_by(t, encodings);
}
