#include "driver/cpu/riscv/riscv.h"

#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"
#include "driver/cpu/riscv/float.h"
#include "driver/cpu/riscv/operands.h"
#include "driver/decode/riscv/encoding.h"

static uint64_t immediate(const Translator *t)
{
    return (uint64_t)riscv_immediate(t->word);
}

static uint64_t target(const Translator *t)
{
    return (t->address + immediate(t)) & bits_low(t->bits);
}

static bool upper_immediate(Translator *t)
{
    return append_constant(t, riscv_destination(t), bit(t, 5) ? immediate(t) : target(t));
}

static bool jump(Translator *t)
{
    if (field(t, 11, 7))
        append_constant(t, riscv_destination(t), t->next);
    return append_alone(t, op_jump_to, target(t));
}

static bool jump_register(Translator *t)
{
    append_immediate(t, op_add, T0, riscv_first(t), immediate(t));
    if (field(t, 11, 7))
        append_constant(t, riscv_destination(t), t->next);
    append(t, op_jump, X_SINK, T0, X_ZERO)->mask--;
    return true;
}

static bool branch(Translator *t)
{
    static OpFunction *const tests[] = {
        op_branch_equal,           op_branch_unequal, [4] = op_branch_less_signed,
        op_branch_not_less_signed, op_branch_less,    op_branch_not_less};
    OpFunction *test = tests[field(t, 14, 12)];
    return test && append_branch(t, test, riscv_first(t), riscv_second(t), target(t));
}

static bool load(Translator *t)
{
    const uint32_t size = 1U << field(t, 13, 12);
    append_load(t, riscv_destination(t), address_at(riscv_first(t), immediate(t)), size,
                !bit(t, 14));
    return 8 * size + bit(t, 14) <= t->bits;
}

static bool store(Translator *t)
{
    const uint32_t size = 1U << field(t, 13, 12);
    append_store(t, riscv_second(t), address_at(riscv_first(t), immediate(t)), size);
    return 8 * size <= t->bits;
}

/* The forms that an arithmetic instruction has, and what it does to its operands. */
enum {
    REGISTERS = 1,
    IMMEDIATE = 2,
    WORDS = 4, /* RV64 has a form for 32 bits too. */
    ALL_FORMS = REGISTERS | IMMEDIATE | WORDS,
    INVERTS = 8,
    NEGATES = 16,
    ONE_BIT = 32, /* The second operand is the number of a bit. */
};

typedef struct {
    uint8_t funct7, funct3, forms;
    OpFunction *run;
    uint32_t features;
    uint16_t flags;
} ArithmeticRule;

static const ArithmeticRule arithmetic_rules[] = {
    {0x00, 0, ALL_FORMS, op_add},
    {0x20, 0, REGISTERS | WORDS, op_subtract},
    {0x00, 1, ALL_FORMS, op_shift_left},
    {0x00, 2, REGISTERS | IMMEDIATE, op_less_signed},
    {0x00, 3, REGISTERS | IMMEDIATE, op_less},
    {0x00, 4, REGISTERS | IMMEDIATE, op_xor},
    {0x00, 5, ALL_FORMS, op_shift_right},
    {0x20, 5, ALL_FORMS, op_shift_signed},
    {0x00, 6, REGISTERS | IMMEDIATE, op_or},
    {0x00, 7, REGISTERS | IMMEDIATE, op_and},
    {0x01, 0, REGISTERS | WORDS, op_multiply, FEATURE_MULTIPLY},
    {0x01, 1, REGISTERS, op_multiply_high, FEATURE_MULTIPLY, A_IS_SIGNED | B_IS_SIGNED},
    {0x01, 2, REGISTERS, op_multiply_high, FEATURE_MULTIPLY, A_IS_SIGNED},
    {0x01, 3, REGISTERS, op_multiply_high, FEATURE_MULTIPLY},
    {0x01, 4, REGISTERS | WORDS, op_divide_signed, FEATURE_DIVIDE},
    {0x01, 5, REGISTERS | WORDS, op_divide, FEATURE_DIVIDE},
    {0x01, 6, REGISTERS | WORDS, op_remainder_signed, FEATURE_DIVIDE},
    {0x01, 7, REGISTERS | WORDS, op_remainder, FEATURE_DIVIDE},
    {0x20, 4, REGISTERS | INVERTS, op_xor, FEATURE_ZBB},
    {0x20, 6, REGISTERS | INVERTS, op_or, FEATURE_ZBB},
    {0x20, 7, REGISTERS | INVERTS, op_and, FEATURE_ZBB},
    {0x05, 4, REGISTERS, op_minimum_signed, FEATURE_ZBB},
    {0x05, 5, REGISTERS, op_minimum, FEATURE_ZBB},
    {0x05, 6, REGISTERS, op_maximum_signed, FEATURE_ZBB},
    {0x05, 7, REGISTERS, op_maximum, FEATURE_ZBB},
    {0x30, 1, REGISTERS | WORDS | NEGATES, op_rotate, FEATURE_ZBB},
    {0x30, 5, ALL_FORMS, op_rotate, FEATURE_ZBB},
    {0x14, 1, REGISTERS | IMMEDIATE | ONE_BIT, op_or, FEATURE_ZBS},
    {0x24, 1, REGISTERS | IMMEDIATE | ONE_BIT | INVERTS, op_and, FEATURE_ZBS},
    {0x34, 1, REGISTERS | IMMEDIATE | ONE_BIT, op_xor, FEATURE_ZBS},
    {0x24, 5, REGISTERS | IMMEDIATE | ONE_BIT, op_shift_right, FEATURE_ZBS},
};

/* Extends the sign of a result of 32 bits on RV64. */
static bool finish_word(Translator *t)
{
    if (!bit(t, 3))
        return true;
    t->bits = 64;
    Op *last = &t->ops[t->count - 1];
    Op *op = last->run == op_add ? last : append_move(t, last->d, last->d);
    op->run = op_add_word;
    op->mask = UINT64_MAX;
    return riscv_is_64_bit(t);
}

static void apply(Translator *t, const ArithmeticRule *rule, uint32_t b, uint64_t constant)
{
    const uint32_t d = riscv_destination(t);
    const bool extracts = rule->forms & ONE_BIT && rule->run == op_shift_right;
    if (rule->forms & ONE_BIT && !extracts) {
        append_constant(t, T0, 1);
        append(t, op_shift_left, T0, T0, b)->constant = constant;
        b = T0;
        constant = 0;
    }
    if (rule->forms & (INVERTS | NEGATES)) {
        append(t, op_subtract, T0, X_ZERO, b)->constant = rule->forms & INVERTS ? 1 : 0;
        b = T0;
    }
    Op *op = append(t, rule->run, d, riscv_first(t), b);
    op->constant = constant;
    op->flags = rule->flags;
    op->mask = extracts ? 1 : op->mask;
    t->features |= rule->features;
}

static bool arithmetic(Translator *t)
{
    const bool is_immediate = !bit(t, 5);
    const uint32_t funct3 = field(t, 14, 12);
    const uint32_t form = (is_immediate ? IMMEDIATE : REGISTERS) | (bit(t, 3) ? WORDS : 0);
    t->bits = bit(t, 3) ? 32 : t->bits;
    /* The amount of a shift by a constant may reach into funct7. */
    const uint32_t funct7 = !is_immediate     ? field(t, 31, 25)
                            : funct3 % 4 != 1 ? 0
                            : t->bits == 64   ? field(t, 31, 26) << 1
                                              : field(t, 31, 25);
    for (size_t i = 0; i < G_N_ELEMENTS(arithmetic_rules); i++) {
        const ArithmeticRule *rule = &arithmetic_rules[i];
        if (rule->funct7 == funct7 && rule->funct3 == funct3 && (rule->forms & form) == form) {
            apply(t, rule, is_immediate ? X_ZERO : riscv_second(t),
                  is_immediate ? immediate(t) : 0);
            return finish_word(t);
        }
    }
    return false;
}

static bool count_or_extend(Translator *t)
{
    static OpFunction *const counts[] = {op_leading_zeros, op_trailing_zeros, op_count_ones};
    const uint32_t which = field(t, 22, 20), d = riscv_destination(t);
    t->bits = bit(t, 3) ? 32 : t->bits;
    if (which < G_N_ELEMENTS(counts))
        return append(t, counts[which], d, riscv_first(t), X_ZERO) && finish_word(t);
    return which / 2 == 2 && !bit(t, 3) &&
           append_field(t, d, riscv_first(t), 0, which == 4 ? 8 : 16, true);
}

static bool extend_with_zeros(Translator *t)
{
    return bit(t, 3) == riscv_is_64_bit(t) &&
           append_field(t, riscv_destination(t), riscv_first(t), 0, 16, false);
}

static bool fill_bytes(Translator *t)
{
    return append(t, op_fill_bytes, riscv_destination(t), riscv_first(t), X_ZERO);
}

static bool reverse_bytes(Translator *t)
{
    append(t, op_reverse_bytes, riscv_destination(t), riscv_first(t), X_ZERO)->size =
        (uint8_t)(t->bits / 8);
    return bit(t, 25) == riscv_is_64_bit(t);
}

static bool shift_and_add(Translator *t)
{
    const uint32_t amount = field(t, 14, 13);
    append_field(t, T0, riscv_first(t), 0, bit(t, 3) ? 32 : t->bits, false)->count =
        (uint8_t)amount;
    append(t, op_add, riscv_destination(t), T0, riscv_second(t));
    return (!bit(t, 3) || riscv_is_64_bit(t)) && bit(t, 29) == (amount > 0);
}

static bool shift_unsigned_word(Translator *t)
{
    append_field(t, riscv_destination(t), riscv_first(t), 0, 32, false)->count =
        (uint8_t)field(t, 25, 20);
    return riscv_is_64_bit(t);
}

static bool atomic(Translator *t)
{
    static OpFunction *const operations[32] = {[0] = op_add,
                                               op_add,
                                               [4] = op_xor,
                                               [8] = op_or,
                                               [12] = op_and,
                                               [16] = op_minimum_signed,
                                               [20] = op_maximum_signed,
                                               [24] = op_minimum,
                                               [28] = op_maximum};
    enum { SWAP = 1, LOAD_RESERVED, STORE_CONDITIONAL };
    const uint32_t which = field(t, 31, 27), size = 4U << bit(t, 12), base = riscv_first(t);
    const uint32_t d = riscv_destination(t), value = riscv_second(t);
    if (which == LOAD_RESERVED) {
        append_load_exclusive(t, &(ExclusiveAccess){base, 0, size, d, .is_signed = true});
    } else if (which == STORE_CONDITIONAL) {
        append_store_exclusive(t, &(ExclusiveAccess){base, 0, size, value}, d);
    } else if (operations[which]) {
        append_atomic_check(t, base, size);
        append_load(t, T0, address_at(base, 0), size, true);
        append(t, operations[which], T1, which == SWAP ? X_ZERO : T0, value)->up =
            (uint8_t)(64 - 8 * size);
        append_store(t, T1, address_at(base, 0), size);
        append_move(t, d, T0);
    } else {
        return false;
    }
    return 8 * size <= t->bits && (which != LOAD_RESERVED || value == 0);
}

static bool fence(Translator *t)
{
    return !bit(t, 12) || append_alone(t, op_code_barrier, 0);
}

static const Encoding encodings[] = {
    {"iiiiiii iiiii iiiii iii ddddd 0u10111", upper_immediate},
    {"iiiiiii iiiii iiiii iii ddddd 1101111", jump},
    {"iiiiiii iiiii aaaaa 000 ddddd 1100111", jump_register},
    {"iiiiiii bbbbb aaaaa ccc iiiii 1100011", branch},
    {"iiiiiii iiiii aaaaa uss ddddd 0000011", load},
    {"iiiiiii bbbbb aaaaa 0ss iiiii 0100011", store},
    {"0110000 00ooo aaaaa 001 ddddd 001w011", count_or_extend, FEATURE_ZBB},
    {"0000100 00000 aaaaa 100 ddddd 011w011", extend_with_zeros, FEATURE_ZBB},
    {"0010100 00111 aaaaa 101 ddddd 0010011", fill_bytes, FEATURE_ZBB},
    {"011010w 11000 aaaaa 101 ddddd 0010011", reverse_bytes, FEATURE_ZBB},
    {"0010000 bbbbb aaaaa ss0 ddddd 011w011", shift_and_add, FEATURE_ZBA},
    {"0000100 bbbbb aaaaa 000 ddddd 0111011", shift_and_add, FEATURE_ZBA},
    {"000010i iiiii aaaaa 001 ddddd 0011011", shift_unsigned_word, FEATURE_ZBA},
    {"ooooooo bbbbb aaaaa ooo ddddd 0r1w011", arithmetic},
    {"oooooar bbbbb aaaaa 01s ddddd 0101111", atomic, FEATURE_ATOMICS},
    {"xxxxxxx xxxxx 00000 00i 00000 0001111", fence},
    {"", riscv_translate_float},
    {NULL},
};

bool riscv_translate(Translator *t, uint32_t length)
{
    if (length == 2)
        t->word = riscv_expand((uint16_t)t->word, !riscv_is_64_bit(t));
    return length <= 4 && translate_by(t, encodings);
}
