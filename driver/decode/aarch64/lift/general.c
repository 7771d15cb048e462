#include "driver/decode/aarch64/lift/general.h"

#include <string.h>

#include "driver/decode/instruction_text.h"
#include "driver/decode/lift/arithmetic.h"

typedef struct {
    Lifter *lifter;
    const A64Decoded *decoded;
    const char *name;
    uint32_t size; /* This is the size of the first operand. */
    MicroVariant variant;
} Lifting;

static Slice source(const Lifting *at, uint32_t index)
{
    return a64_source(at->lifter, &at->decoded->operands[index]);
}

static Slice term(const Lifting *at, uint32_t index)
{
    return a64_term(at->lifter, &at->decoded->operands[index], at->size);
}

static Slice last_term(const Lifting *at)
{
    return term(at, at->decoded->count - 1);
}

static uint32_t constant(const Lifting *at, uint32_t index)
{
    return (uint32_t)at->decoded->operands[index].value;
}

static void set_flags(const Lifting *at, Slice first, Slice second)
{
    if (a64_has_trait(at->decoded, A64_SETS_FLAGS))
        lift_set_flags(at->lifter, A64_ALL_FLAGS, integer_type_of_size(first.size), first, second);
}

static Slice with_flags(const Lifting *at, Slice result)
{
    set_flags(at, result, NO_SLICE);
    return result;
}

static Slice compute_move(const Lifting *at)
{
    return last_term(at);
}

static Slice compute_movk(const Lifting *at)
{
    const uint32_t word = at->decoded->word;
    return lift_inserted(at->lifter, source(at, 0), lift_number(at->lifter, word >> 5, 2),
                         16 * (word >> 21 & 3), 16);
}

static Slice compute_address(const Lifting *at)
{
    const Slice address = lift_temporary(at->lifter, at->size);
    lift_derive(at->lifter, address, NO_SLICE, NO_SLICE);
    return address;
}

static Slice compute_extension(const Lifting *at)
{
    const uint32_t size = at->name[3] == 'b' ? 1 : at->name[3] == 'h' ? 2 : 4;
    return lift_resized(at->lifter, slice_part(source(at, 1), 0, size), at->size,
                        at->name[0] == 's');
}

static Slice compute_reversal(const Lifting *at)
{
    const uint32_t group = at->name[3] == '1' ? 2 : at->name[3] == '3' ? 4 : at->size;
    return lift_reversed(at->lifter, source(at, 1), 1, group);
}

/* neg and ngc have no first term. */
static Slice first_term(const Lifting *at)
{
    return at->decoded->count == 2 ? lift_number(at->lifter, 0, at->size) : source(at, 1);
}

/* Compilers compare with a negative constant by an adds, and may not want its sum. */
static Slice compute_add(const Lifting *at)
{
    const A64Operand *last = &at->decoded->operands[2];
    const Slice first = source(at, 1);
    if (!a64_has_trait(at->decoded, A64_SETS_FLAGS) || last->kind != A64_IMMEDIATE || !last->value)
        return with_flags(at, lift_sum(at->lifter, first, last_term(at), false));
    const Slice negated = lift_number(at->lifter, -(uint64_t)last->value, at->size);
    set_flags(at, first, negated);
    return lift_sum(at->lifter, first, negated, true);
}

static Slice compute_sub(const Lifting *at)
{
    const Slice first = first_term(at), second = last_term(at);
    set_flags(at, first, second);
    return lift_sum(at->lifter, first, second, true);
}

static Slice compute_with_carry(const Lifting *at)
{
    const Slice first = first_term(at), second = last_term(at);
    return with_flags(at, lift_sum_with_carry(at->lifter, first, second, at->name[0] != 'a'));
}

static Slice compute_multiplication(const Lifting *at)
{
    const Slice first = source(at, 1), second = source(at, 2);
    const Slice product = lift_product(at->lifter, at->size, first, second, at->name[0] == 'u');
    if (strstr(at->name, "neg"))
        return lift_negation(at->lifter, product);
    if (at->decoded->count < 4)
        return product;
    return lift_sum(at->lifter, source(at, 3), product, strstr(at->name, "sub") != NULL);
}

static Slice compute_high_product(const Lifting *at)
{
    const Slice first = source(at, 1);
    return lift_high_product(at->lifter, first, source(at, 2), at->name[0] == 'u');
}

static Slice compute_division(const Lifting *at)
{
    const Slice first = source(at, 1);
    return lift_division(at->lifter, VARIANT_OTHER, first, source(at, 2), at->name[0] == 'u');
}

static Slice compute_logic(const Lifting *at)
{
    const Slice first = source(at, 1);
    const A64Operand *last = &at->decoded->operands[2];
    if (at->variant <= VARIANT_AND_NOT && last->shift_kind == SHIFT_SIGNED &&
        last->shift == 8 * at->size - 1 && last->number != REGISTER_NONE)
        return with_flags(at, lift_masked_by_sign(at->lifter, at->variant, first, source(at, 2)));
    return with_flags(at, lift_logic(at->lifter, at->variant, first, last_term(at)));
}

static Slice compute_not(const Lifting *at)
{
    return lift_logic(at->lifter, VARIANT_NOT, last_term(at), NO_SLICE);
}

static Slice compute_logic_with_not(const Lifting *at)
{
    const Slice first = source(at, 1);
    return lift_logic(at->lifter, at->variant, first, compute_not(at));
}

static Slice compute_shift(const Lifting *at)
{
    const Slice from = source(at, 1);
    return at->decoded->operands[2].kind == A64_IMMEDIATE
               ? lift_shift_by(at->lifter, at->variant, from, constant(at, 2))
               : lift_shift(at->lifter, at->variant, from, source(at, 2));
}

static Slice compute_extr(const Lifting *at)
{
    const uint32_t bits = constant(at, 3);
    const Slice high = lift_shift_by(at->lifter, VARIANT_LEFT, source(at, 1), 8 * at->size - bits);
    return lift_logic(at->lifter, VARIANT_OR, high,
                      lift_shift_by(at->lifter, VARIANT_RIGHT, source(at, 2), bits));
}

static Slice compute_field(const Lifting *at)
{
    return lift_extracted(at->lifter, source(at, 1), constant(at, 2), constant(at, 3),
                          at->name[0] == 's');
}

static Slice compute_shifted_field(const Lifting *at)
{
    const Slice field =
        lift_extracted(at->lifter, source(at, 1), 0, constant(at, 3), at->name[0] == 's');
    return lift_shift_by(at->lifter, VARIANT_LEFT, field, constant(at, 2));
}

static Slice compute_bfi(const Lifting *at)
{
    const uint32_t count = at->decoded->count;
    const Slice into = source(at, 0);
    const bool clears = count == 3 || at->decoded->operands[1].number == REGISTER_NONE;
    return lift_inserted(at->lifter, into, clears ? NO_SLICE : source(at, 1),
                         constant(at, count - 2), constant(at, count - 1));
}

static Slice compute_bfxil(const Lifting *at)
{
    const uint32_t low = constant(at, 2), width = constant(at, 3);
    const Slice into = source(at, 0), from = source(at, 1);
    const Slice field = low % 8 || width % 8 ? lift_shift_by(at->lifter, VARIANT_RIGHT, from, low)
                                             : slice_part(from, low / 8, width / 8);
    return lift_inserted(at->lifter, into, field, 0, width);
}

static Slice compute_bit_count(const Lifting *at)
{
    return lift_typed(at->lifter, OPERATION_BITCOUNT, integer_type_of_size(at->size), source(at, 1),
                      NO_SLICE);
}

static Slice compute_cset(const Lifting *at)
{
    const Slice result = lift_temporary(at->lifter, 1);
    lift_add(at->lifter,
             (MicroOperation){MICRO_CONDITION, at->variant, .flags = FLAGS_OTHER, .to = result});
    return lift_resized(at->lifter, result, at->size, at->variant != VARIANT_BIT);
}

/* An alias such as cinc names one register, and shows the opposite of the encoded condition. */
static Slice compute_selection(const Lifting *at)
{
    const uint32_t second = at->decoded->count - 2;
    const bool is_zero = at->decoded->operands[second].number == REGISTER_NONE;
    const Slice first = source(at, 1), result = lift_temporary(at->lifter, at->size);
    Slice other = source(at, second);
    if (g_str_has_suffix(at->name, "inc")) {
        const Slice one = lift_number(at->lifter, 1, at->size);
        other = is_zero ? one : lift_sum(at->lifter, other, one, false);
    } else if (g_str_has_suffix(at->name, "inv")) {
        other = is_zero ? lift_number(at->lifter, UINT64_MAX, at->size)
                        : lift_logic(at->lifter, VARIANT_NOT, other, NO_SLICE);
    } else if (g_str_has_suffix(at->name, "neg")) {
        other = lift_negation(at->lifter, other);
    }
    lift_select(at->lifter, result, first, other, lift_condition(at->lifter, FLAGS_OTHER));
    return result;
}

/* If the condition of a ccmp fails, the flags are a constant and the comparison is discarded. */
static Slice compute_comparison(const Lifting *at)
{
    Lifter *lifter = at->lifter;
    const A64Operand *other = &at->decoded->operands[1];
    const OperandType type =
        at->name[0] == 'f' ? float_type_of_size(at->size) : integer_type_of_size(at->size);
    const Slice first = source(at, 0);
    const Slice second = g_str_has_suffix(at->name, "cmn") && other->kind == A64_IMMEDIATE
                             ? lift_number(lifter, -(uint64_t)other->value, at->size)
                             : term(at, 1);
    if (!a64_has_trait(at->decoded, A64_READS_FLAGS)) {
        lift_set_flags(lifter, A64_ALL_FLAGS, type, first, second);
        return NO_SLICE;
    }
    const Slice outcome = lift_typed(lifter, OPERATION_COMPARE, type, first, second);
    const Slice chosen = lift_temporary(lifter, at->size), zero = lift_number(lifter, 0, at->size);
    lift_select(lifter, chosen, outcome, zero, lift_condition(lifter, FLAGS_OTHER));
    set_flags(at, chosen, NO_SLICE);
    return NO_SLICE;
}

static Slice compute_test(const Lifting *at)
{
    const Slice first = source(at, 0);
    set_flags(at, lift_logic(at->lifter, VARIANT_AND, first, term(at, 1)), NO_SLICE);
    return NO_SLICE;
}

static const struct {
    const char *names;
    Slice (*compute)(const Lifting *at); /* This returns the first operand's new value, if any. */
    MicroVariant variant;
    bool takes_floats;
} rules[] = {
    {"mov", compute_move},
    {"movk", compute_movk},
    {"adr adrp", compute_address},
    {"sxtb sxth sxtw uxtb uxth", compute_extension},
    {"rev rev16 rev32 rev64", compute_reversal},
    {"add adds", compute_add},
    {"sub subs neg negs", compute_sub},
    {"adc adcs sbc sbcs ngc ngcs", compute_with_carry},
    {"mul mneg madd msub smull smnegl smaddl smsubl umull umnegl umaddl umsubl",
     compute_multiplication},
    {"smulh umulh", compute_high_product},
    {"sdiv udiv", compute_division},
    {"and ands", compute_logic, VARIANT_AND},
    {"bic bics", compute_logic, VARIANT_AND_NOT},
    {"orr", compute_logic, VARIANT_OR},
    {"eor", compute_logic, VARIANT_XOR},
    {"mvn", compute_not},
    {"orn", compute_logic_with_not, VARIANT_OR},
    {"eon", compute_logic_with_not, VARIANT_XOR},
    {"lsl", compute_shift, VARIANT_LEFT},
    {"lsr", compute_shift, VARIANT_RIGHT},
    {"asr", compute_shift, VARIANT_RIGHT_SIGNED},
    {"ror", compute_shift, VARIANT_ROTATE_RIGHT},
    {"extr", compute_extr},
    {"sbfx ubfx", compute_field},
    {"sbfiz ubfiz", compute_shifted_field},
    {"bfi bfc", compute_bfi},
    {"bfxil", compute_bfxil},
    {"clz cls", compute_bit_count},
    {"cset", compute_cset, VARIANT_BIT},
    {"csetm", compute_cset},
    {"csel fcsel csinc csinv csneg cinc cinv cneg", compute_selection, .takes_floats = true},
    {"cmp cmn ccmp ccmn fcmp fcmpe fccmp fccmpe", compute_comparison, .takes_floats = true},
    {"tst", compute_test},
};

bool a64_lift_general(const A64Decoded *decoded, Lifter *lifter)
{
    const A64Operand *first = &decoded->operands[0];
    const bool has_vectors = first->kind == A64_VECTOR || decoded->operands[1].kind == A64_VECTOR;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!mnemonic_is_among(decoded->name, rules[i].names) ||
            (has_vectors && !rules[i].takes_floats))
            continue;
        const Lifting at = {lifter, decoded, decoded->name, first->size, rules[i].variant};
        const bool cancels =
            decoded->rule.class == CLASS_MOVE && a64_has_trait(decoded, A64_CANCELS);
        const Slice value = cancels ? lift_number(lifter, 0, at.size) : rules[i].compute(&at);
        if (value.size)
            a64_write(lifter, first, value, false);
        return true;
    }
    return false;
}
