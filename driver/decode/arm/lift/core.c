#include "driver/decode/arm/lift/core.h"

#include "driver/decode/lift/arithmetic.h"

/* A logical instruction leaves the carry alone, unless it shifts a bit into it. */
static Slice with_flags(const ArmLifting *at, Slice result)
{
    const bool sets_carry = arm_has(at->decoded, ARM_ARITHMETIC) || at->syntax->shift.is_present ||
                            arm_is_among(at->decoded, " lsl lsr asr ror rrx ");
    if (at->decoded->sets_flags)
        arm_set_flags(at, sets_carry ? ARM_ALL_FLAGS : FLAGS_OTHER, TYPE_I32, result, NO_SLICE);
    return result;
}

static uint32_t constant(const ArmLifting *at, uint32_t index)
{
    return at->syntax->operands[index].value;
}

static Slice compute_move(const ArmLifting *at, MicroVariant variant)
{
    return with_flags(at, arm_shifted_source(at));
}

static Slice compute_movt(const ArmLifting *at, MicroVariant variant)
{
    return lift_inserted(at->lifter, arm_source(at, 0), arm_source(at, 1), 16, 16);
}

static Slice compute_address(const ArmLifting *at, MicroVariant variant)
{
    const Slice address = lift_temporary(at->lifter, ARM_WORD);
    lift_derive(at->lifter, address, NO_SLICE, NO_SLICE);
    for (uint32_t i = 1; i < at->syntax->count; i++)
        if (at->syntax->operands[i].kind == ARM_CORE && at->syntax->operands[i].number != ARM_PC)
            lift_derive(at->lifter, address, arm_source(at, i), NO_SLICE);
    return address;
}

static Slice compute_reversal(const ArmLifting *at, MicroVariant variant)
{
    const bool is_signed = at->name[3] == 's';
    const Slice from = slice_part(arm_source(at, 1), 0, is_signed ? 2 : ARM_WORD);
    return lift_resized(at->lifter, lift_reversed(at->lifter, from, 1, at->name[3] ? 2 : ARM_WORD),
                        ARM_WORD, true);
}

static Slice compute_sum(const ArmLifting *at, MicroVariant variant)
{
    const ArmOperand *operands = at->syntax->operands;
    const bool reads_pc = arm_is_core(&operands[1], ARM_PC) || arm_is_core(&operands[2], ARM_PC);
    if (reads_pc && !at->decoded->sets_flags && !at->instruction->indirect)
        return compute_address(at, variant);
    const Slice terms[] = {arm_source(at, 1), arm_shifted_source(at)};
    const bool subtracts = at->name[0] != 'a', reverses = at->name[0] == 'r';
    const Slice first = terms[reverses], second = terms[!reverses];
    if (arm_has(at->decoded, ARM_USES_CARRY))
        return with_flags(at, lift_sum_with_carry(at->lifter, first, second, subtracts));
    if (!subtracts)
        return with_flags(at, lift_sum(at->lifter, first, second, false));
    if (at->decoded->sets_flags)
        arm_set_flags(at, ARM_ALL_FLAGS, TYPE_I32, first, second);
    return lift_sum(at->lifter, first, second, true);
}

static Slice compute_division(const ArmLifting *at, MicroVariant variant)
{
    const Slice first = arm_source(at, 1);
    return lift_division(at->lifter, variant, first, arm_source(at, 2), at->name[0] == 'u');
}

static Slice compute_comparison(const ArmLifting *at, MicroVariant variant)
{
    const bool negates = at->name[2] == 'n' && at->syntax->operands[1].kind == ARM_CONSTANT;
    const Slice first = arm_source(at, 0);
    arm_set_flags(at, ARM_ALL_FLAGS, TYPE_I32, first,
                  negates ? lift_number(at->lifter, -constant(at, 1), ARM_WORD)
                          : arm_shifted_source(at));
    return NO_SLICE;
}

static Slice compute_teq(const ArmLifting *at, MicroVariant variant)
{
    const Slice first = arm_source(at, 0);
    arm_set_flags(at, FLAGS_OTHER, TYPE_I32, first, arm_shifted_source(at));
    return NO_SLICE;
}

static Slice compute_logic(const ArmLifting *at, MicroVariant variant)
{
    const Slice first = arm_source(at, at->decoded->results);
    const ArmShift *shift = &at->syntax->shift;
    if (variant <= VARIANT_AND_NOT && shift->kind == SHIFT_SIGNED && shift->amount == 31)
        return with_flags(at, lift_masked_by_sign(at->lifter, variant, first,
                                                  arm_source(at, at->syntax->count - 1U)));
    return with_flags(at, lift_logic(at->lifter, variant, first, arm_shifted_source(at)));
}

static Slice inverted_source(const ArmLifting *at)
{
    const ArmOperand *last = &at->syntax->operands[at->syntax->count - 1];
    return last->kind == ARM_CONSTANT
               ? lift_number(at->lifter, ~last->value, ARM_WORD)
               : lift_logic(at->lifter, VARIANT_NOT, arm_shifted_source(at), NO_SLICE);
}

static Slice compute_mvn(const ArmLifting *at, MicroVariant variant)
{
    return with_flags(at, inverted_source(at));
}

static Slice compute_orn(const ArmLifting *at, MicroVariant variant)
{
    const Slice first = arm_source(at, 1);
    return with_flags(at, lift_logic(at->lifter, VARIANT_OR, first, inverted_source(at)));
}

static Slice compute_shift(const ArmLifting *at, MicroVariant variant)
{
    const Slice from = arm_source(at, 1);
    if (arm_has(at->decoded, ARM_USES_CARRY))
        return with_flags(at, lift_shift(at->lifter, variant, from, lift_carry(at->lifter)));
    return with_flags(at, at->syntax->operands[2].kind == ARM_CONSTANT
                              ? lift_shift_by(at->lifter, variant, from, constant(at, 2))
                              : lift_shift(at->lifter, variant, from, arm_source(at, 2)));
}

static Slice compute_field(const ArmLifting *at, MicroVariant variant)
{
    return lift_extracted(at->lifter, arm_source(at, 1), constant(at, 2), constant(at, 3),
                          at->name[0] == 's');
}

static Slice compute_insertion(const ArmLifting *at, MicroVariant variant)
{
    const uint32_t count = at->syntax->count;
    const Slice into = arm_source(at, 0);
    return lift_inserted(at->lifter, into, count == 4 ? arm_source(at, 1) : NO_SLICE,
                         constant(at, count - 2), constant(at, count - 1));
}

static Slice compute_clz(const ArmLifting *at, MicroVariant variant)
{
    return lift_typed(at->lifter, OPERATION_BITCOUNT, TYPE_I32, arm_source(at, 1), NO_SLICE);
}

static const struct {
    const char *names;
    Slice (*compute)(const ArmLifting *at, MicroVariant variant);
    MicroVariant variant;
} rules[] = {
    {"mov movw", compute_move},
    {"movt", compute_movt},
    {"adr", compute_address},
    {"rev rev16 revsh", compute_reversal},
    {"add addw adc sub subw sbc rsb rsc", compute_sum},
    {"sdiv udiv", compute_division},
    {"cmp cmn", compute_comparison},
    {"teq", compute_teq},
    {"and tst", compute_logic, VARIANT_AND},
    {"bic", compute_logic, VARIANT_AND_NOT},
    {"orr", compute_logic, VARIANT_OR},
    {"eor", compute_logic, VARIANT_XOR},
    {"mvn", compute_mvn},
    {"orn", compute_orn},
    {"lsl", compute_shift, VARIANT_LEFT},
    {"lsr", compute_shift, VARIANT_RIGHT},
    {"asr", compute_shift, VARIANT_RIGHT_SIGNED},
    {"ror", compute_shift, VARIANT_ROTATE_RIGHT},
    {"rrx", compute_shift},
    {"sbfx ubfx", compute_field},
    {"bfi bfc", compute_insertion},
    {"clz", compute_clz},
};

bool arm_lift_core(const ArmLifting *at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!arm_is_among(at->decoded, rules[i].names))
            continue;
        const Slice value = at->decoded->is_constant
                                ? with_flags(at, lift_number(at->lifter, 0, ARM_WORD))
                                : rules[i].compute(at, rules[i].variant);
        if (at->decoded->results)
            arm_write(at, 0, value, false);
        return true;
    }
    return false;
}
