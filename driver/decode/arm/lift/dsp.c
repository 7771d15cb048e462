#include "driver/decode/arm/lift/dsp.h"

#include "driver/decode/bits.h"
#include "driver/decode/lift/arithmetic.h"

enum { HALF = 2, LONG = 8 };

/* The four GE flags are kept as a mask of four bytes, in the status register's place. */
#define GE_FLAGS slice_general(ARM_FLAGS, ARM_WORD)

static Slice factor(const ArmLifting *at, uint32_t index)
{
    return arm_source(at, at->decoded->results + index);
}

/* Returns the half that the letter b or t names. */
static Slice half(Slice word, char letter)
{
    return slice_lane(word, letter == 't', HALF);
}

static char letter_from_end(const ArmLifting *at, uint32_t distance)
{
    return at->name[strlen(at->name) - distance];
}

/* Adds the product to the pair of results, or to a fourth operand, if the instruction does so. */
static Slice accumulated(const ArmLifting *at, Slice product, bool subtracts)
{
    const bool is_long = at->decoded->results == 2;
    product = lift_resized(at->lifter, product, is_long ? LONG : ARM_WORD, true);
    if (is_long ? !arm_has(at->decoded, ARM_ACCUMULATES) : at->syntax->count < 4)
        return product;
    const Slice first = arm_source(at, is_long ? 0 : 3);
    return lift_sum(at->lifter, is_long ? lift_joined(at->lifter, first, arm_source(at, 1)) : first,
                    product, subtracts);
}

static Slice whole_product(const ArmLifting *at, uint32_t size)
{
    const Slice first = factor(at, 0);
    return lift_product(at->lifter, size, first, factor(at, 1), at->name[0] == 'u');
}

static Slice compute_multiplication(const ArmLifting *at)
{
    const Slice result = accumulated(at, whole_product(at, at->decoded->results * ARM_WORD),
                                     strcmp(at->name, "mls") == 0);
    if (at->decoded->sets_flags)
        arm_set_flags(at, FLAGS_OTHER, integer_type_of_size(result.size), result, NO_SLICE);
    return result;
}

static Slice compute_umaal(const ArmLifting *at)
{
    Slice total = whole_product(at, LONG);
    for (uint32_t i = 0; i < 2; i++)
        total = lift_sum(at->lifter, lift_resized(at->lifter, arm_source(at, i), LONG, false),
                         total, false);
    return total;
}

/* An addend and a rounding constant that affect the low word need all 64 bits. */
static Slice compute_high_product(const ArmLifting *at)
{
    Lifter *lifter = at->lifter;
    const bool rounds = letter_from_end(at, 1) == 'r', subtracts = at->name[4] == 's';
    if (!rounds && !subtracts) {
        const Slice first = factor(at, 0);
        return accumulated(at, lift_high_product(lifter, first, factor(at, 1), false), false);
    }
    Slice total = whole_product(at, LONG);
    if (at->syntax->count == 4) {
        const Slice low = lift_number(lifter, 0, ARM_WORD);
        total = lift_sum(lifter, lift_joined(lifter, low, arm_source(at, 3)), total, subtracts);
    }
    if (rounds)
        total = lift_sum(lifter, total, lift_number(lifter, UINT32_C(1) << 31, LONG), false);
    return slice_lane(total, 1, ARM_WORD);
}

static Slice compute_word_by_half(const ArmLifting *at)
{
    const Slice first = factor(at, 0);
    const Slice second =
        lift_resized(at->lifter, half(factor(at, 1), letter_from_end(at, 1)), ARM_WORD, true);
    const Slice product = lift_product(at->lifter, LONG, first, second, false);
    return accumulated(at, slice_part(product, HALF, ARM_WORD), false);
}

static Slice compute_half_by_half(const ArmLifting *at)
{
    const Slice first = half(factor(at, 0), letter_from_end(at, 2));
    const Slice second = half(factor(at, 1), letter_from_end(at, 1));
    return accumulated(at, lift_product(at->lifter, ARM_WORD, first, second, false), false);
}

static Slice compute_dual_product(const ArmLifting *at)
{
    const bool exchanges = letter_from_end(at, 1) == 'x';
    const Slice first = factor(at, 0), second = factor(at, 1);
    Slice products[2];
    at->lifter->has_lanes = true;
    for (uint32_t i = 0; i < 2; i++) {
        const Slice product = lift_product(at->lifter, ARM_WORD, slice_lane(first, i, HALF),
                                           slice_lane(second, i ^ exchanges, HALF), false);
        products[i] = lift_resized(at->lifter, product, at->decoded->results * ARM_WORD, true);
    }
    return accumulated(at, lift_sum(at->lifter, products[0], products[1], at->name[3] == 's'),
                       false);
}

static Slice compute_saturated_sum(const ArmLifting *at)
{
    const Slice first = arm_source(at, 1);
    Slice second = arm_source(at, 2);
    if (at->name[1] == 'd')
        second = lift_saturated_sum(at->lifter, second, second, false, false);
    return lift_saturated_sum(at->lifter, first, second, letter_from_end(at, 1) == 'b', false);
}

static Slice clamped(const ArmLifting *at, Slice value)
{
    const bool is_signed = at->name[0] == 's';
    const uint64_t greatest = bits_low(at->syntax->operands[1].value - is_signed);
    const OperandType type = integer_type_of_size(value.size);
    value = lift_extreme(at->lifter, VARIANT_MIN, type, value,
                         lift_number(at->lifter, greatest, value.size), false);
    return lift_extreme(at->lifter, VARIANT_MAX, type, value,
                        lift_number(at->lifter, is_signed ? ~greatest : 0, value.size), false);
}

static Slice compute_saturation(const ArmLifting *at)
{
    const Slice value = arm_shifted_source(at);
    if (!at->name[4])
        return clamped(at, value);
    at->lifter->has_lanes = true;
    const Slice low = clamped(at, half(value, 'b'));
    return lift_joined(at->lifter, low, clamped(at, half(value, 't')));
}

/* The last operand may be rotated by whole bytes, and a third operand is added to the result. */
static Slice compute_extension(const ArmLifting *at)
{
    Lifter *lifter = at->lifter;
    const uint32_t count = at->syntax->count, size = strchr(at->name, 'h') ? HALF : 1;
    const uint32_t lane_size = g_str_has_suffix(at->name, "16") ? HALF : ARM_WORD;
    const Slice from = arm_source(at, count - 1), result = lift_temporary(lifter, ARM_WORD);
    lifter->has_lanes = lane_size == HALF;
    for (uint32_t lane = 0; lane < ARM_WORD / lane_size; lane++) {
        const uint32_t low = (at->syntax->shift.amount / 8U + lane * lane_size) % ARM_WORD;
        const Slice bytes = low + size > ARM_WORD ? lift_joined(lifter, from, from) : from;
        Slice value = slice_part(bytes, low, size);
        if (count == 3) {
            value = lift_resized(lifter, value, lane_size, at->name[0] == 's');
            value = lift_sum(lifter, slice_lane(arm_source(at, 1), lane, lane_size), value, false);
        }
        lift_assign(lifter, slice_lane(result, lane, lane_size), value, at->name[0] == 's');
    }
    return result;
}

static Slice compute_packing(const ArmLifting *at)
{
    const uint32_t amount = at->syntax->shift.amount;
    const char kept = at->name[3], taken = at->name[4];
    const Slice first = half(arm_source(at, 1), kept);
    const Slice second =
        amount == 16 ? half(arm_source(at, 2), kept) : half(arm_shifted_source(at), taken);
    return kept == 'b' ? lift_joined(at->lifter, first, second)
                       : lift_joined(at->lifter, second, first);
}

/* A GE flag tells whether a subtraction's first input is the greater, or describes a sum. */
static void set_ge(const ArmLifting *at, Slice flags, Slice first, Slice second)
{
    lift_operation(at->lifter, OPERATION_COMPARE, integer_type_of_size(first.size), flags, first,
                   second)
        ->is_unsigned = at->name[0] == 'u';
}

static Slice compute_parallel_sum(const ArmLifting *at)
{
    Lifter *lifter = at->lifter;
    const char *name = at->name;
    const bool exchanges = letter_from_end(at, 1) == 'x', is_unsigned = name[0] == 'u';
    const bool halves = name[1] == 'h';
    const uint32_t size = letter_from_end(at, 1) == '8' ? 1 : HALF;
    const Slice firsts = arm_source(at, 1), seconds = arm_source(at, 2);
    const Slice result = lift_temporary(lifter, ARM_WORD);
    lifter->has_lanes = true;
    for (uint32_t lane = 0; lane < ARM_WORD / size; lane++) {
        /* asx and sax name what the top half does, and then what the bottom half does. */
        const bool subtracts =
            exchanges ? letter_from_end(at, 2 + lane) == 's' : strstr(name, "sub") != NULL;
        const uint32_t wide = halves ? 2 * size : size;
        const Slice first =
            lift_resized(lifter, slice_lane(firsts, lane, size), wide, !is_unsigned);
        const Slice second =
            lift_resized(lifter, slice_lane(seconds, lane ^ exchanges, size), wide, !is_unsigned);
        Slice value = strchr(name, 'q')
                          ? lift_saturated_sum(lifter, first, second, subtracts, is_unsigned)
                          : lift_sum(lifter, first, second, subtracts);
        if (halves)
            value =
                lift_shift_by(lifter, is_unsigned ? VARIANT_RIGHT : VARIANT_RIGHT_SIGNED, value, 1);
        if (arm_has(at->decoded, ARM_SETS_GE))
            set_ge(at, slice_lane(GE_FLAGS, lane, size), subtracts ? first : value,
                   subtracts ? second : lift_number(lifter, 0, size));
        lift_assign(lifter, slice_lane(result, lane, size), value, false);
    }
    return result;
}

static Slice compute_sel(const ArmLifting *at)
{
    const Slice first = arm_source(at, 1), second = arm_source(at, 2);
    at->lifter->has_lanes = true;
    return lift_blend(at->lifter, first, second, GE_FLAGS);
}

static Slice compute_distances(const ArmLifting *at)
{
    Lifter *lifter = at->lifter;
    const Slice first = arm_source(at, 1), second = arm_source(at, 2);
    Slice total = NO_SLICE;
    lifter->has_lanes = true;
    for (uint32_t lane = 0; lane < ARM_WORD; lane++) {
        const Slice from = lift_resized(lifter, slice_lane(first, lane, 1), ARM_WORD, false);
        const Slice to = lift_resized(lifter, slice_lane(second, lane, 1), ARM_WORD, false);
        const Slice distance =
            lift_typed(lifter, OPERATION_ABS, TYPE_I32, lift_sum(lifter, from, to, true), NO_SLICE);
        total = lane ? lift_sum(lifter, total, distance, false) : distance;
    }
    return accumulated(at, total, false);
}

#define PARALLEL(prefix)                                                                           \
    prefix "add16 " prefix "sub16 " prefix "add8 " prefix "sub8 " prefix "asx " prefix "sax "

static const struct {
    const char *names;
    Slice (*compute)(const ArmLifting *at); /* This returns a word for each result. */
} rules[] = {
    {"mul mla mls smull umull smlal umlal", compute_multiplication},
    {"umaal", compute_umaal},
    {"smmul smmulr smmla smmlar smmls smmlsr", compute_high_product},
    {"smulwb smulwt smlawb smlawt", compute_word_by_half},
    {"smulbb smulbt smultb smultt smlabb smlabt smlatb smlatt smlalbb smlalbt smlaltb smlaltt",
     compute_half_by_half},
    {"smuad smuadx smusd smusdx smlad smladx smlsd smlsdx smlald smlaldx smlsld smlsldx",
     compute_dual_product},
    {"qadd qsub qdadd qdsub", compute_saturated_sum},
    {"ssat usat ssat16 usat16", compute_saturation},
    {"sxtb sxth sxtb16 sxtab sxtah sxtab16 uxtb uxth uxtb16 uxtab uxtah uxtab16",
     compute_extension},
    {"pkhbt pkhtb", compute_packing},
    {PARALLEL("s") PARALLEL("u") PARALLEL("q") PARALLEL("uq") PARALLEL("sh") PARALLEL("uh"),
     compute_parallel_sum},
    {"sel", compute_sel},
    {"usad8 usada8", compute_distances},
};

bool arm_lift_dsp(const ArmLifting *at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!arm_is_among(at->decoded, rules[i].names))
            continue;
        const Slice value = rules[i].compute(at);
        for (uint32_t k = 0; k < at->decoded->results; k++)
            arm_write(at, k, slice_lane(value, k, ARM_WORD), false);
        return true;
    }
    return false;
}
