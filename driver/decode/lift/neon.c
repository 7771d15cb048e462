/* Each lane goes through the same steps, which a rule switches on: an operation, a shift, a change
 * of width, and accumulation.
 *
 * A rounding shift keeps the bit that its sum carries out, and so does the distance between two
 * words. Their operations here have the width of the lanes all the same, as they have in the source
 * that they are compiled from. */
#include "driver/decode/lift/neon.h"

#include <math.h>
#include <string.h>

#include "driver/decode/bits.h"
#include "driver/decode/instruction_text.h"
#include "driver/decode/lift/arithmetic.h"

typedef enum {
    PAIRWISE = 1 << 0, /* The inputs are neighbours, in the first source and then in the second. */
    ACROSS = 1 << 1,   /* All the lanes of the source give one result. */
    SWAPS = 1 << 2,    /* The inputs change places. */
    SATURATES = 1 << 3,
    ROUNDS = 1 << 4,
    /* These three shift the operation's result to the right. */
    HALVES = 1 << 5,
    KEEPS_HIGH = 1 << 6,
    IS_FRACTION = 1 << 7, /* The factors and the result have the point after their sign. */
    CLAMPS = 1 << 8,      /* Narrowing saturates. */
    CLAMPS_UNSIGNED = 1 << 9,
    ACCUMULATES = 1 << 10,
    NEGATES = 1 << 11, /* The result is negated, before any addend is added. */
    NEGATES_ADDEND = 1 << 12,
    FUSED = 1 << 13,
    /* These two give the result for integers if both sources are one register. */
    SELF_GIVES_ZEROS = 1 << 14,
    SELF_GIVES_ONES = 1 << 15,
    BITWISE = 1 << 16, /* The whole vector is one lane. */
} NeonTrait;

typedef struct Rule Rule;

typedef struct {
    Lifter *lifter;
    const NeonInstruction *instruction;
    const Rule *rule;
    bool is_float;
    uint32_t size; /* Integers are computed in this many bytes. */
    Slice addend;  /* This is the current lane's. */
} Lifting;

struct Rule {
    const char *names;
    Slice (*compute)(const Lifting *at, Slice first, Slice second);
    uint32_t traits;
    MicroVariant variant;
    OperationKind kind; /* This is only for compute_plain(). */
};

static bool has(const Lifting *at, uint32_t traits)
{
    return at->rule->traits & traits;
}

static Slice widened(const Lifting *at, Slice from)
{
    return lift_resized(at->lifter, from, at->size, !at->instruction->is_unsigned);
}

static Slice typed(const Lifting *at, OperationKind kind, Slice first, Slice second)
{
    return lift_typed(at->lifter, kind, at->instruction->first.type, first, second);
}

static Slice float_number(const Lifting *at, double value, OperandType type)
{
    return lift_number(at->lifter, neon_float_bits(value, type), operand_type_size(type));
}

static Slice compute_plain(const Lifting *at, Slice first, Slice second)
{
    return typed(at, at->rule->kind, first, second);
}

static Slice compute_copy(const Lifting *at, Slice first, Slice second)
{
    return widened(at, first);
}

static Slice sum(const Lifting *at, Slice first, Slice second, bool subtracts)
{
    if (at->is_float)
        return typed(at, subtracts ? OPERATION_SUB : OPERATION_ADD, first, second);
    if (has(at, SATURATES))
        return lift_saturated_sum(at->lifter, first, second, subtracts,
                                  at->instruction->is_unsigned);
    return lift_sum(at->lifter, first, second, subtracts);
}

static Slice compute_add(const Lifting *at, Slice first, Slice second)
{
    first = widened(at, first);
    return sum(at, first, widened(at, second), false);
}

static Slice compute_sub(const Lifting *at, Slice first, Slice second)
{
    first = widened(at, first);
    return sum(at, first, widened(at, second), true);
}

static Slice compute_negation(const Lifting *at, Slice first, Slice second)
{
    return at->is_float ? lift_float_negation(at->lifter, first)
                        : sum(at, lift_number(at->lifter, 0, first.size), first, true);
}

static Slice compute_distance(const Lifting *at, Slice first, Slice second)
{
    if (at->is_float)
        return typed(at, OPERATION_ABS, sum(at, first, second, true), NO_SLICE);
    Lifting wide = *at;
    wide.size = MAX(at->size, MIN(2U * first.size, sizeof(uint32_t)));
    return lift_typed(at->lifter, OPERATION_ABS, integer_type_of_size(wide.size),
                      compute_sub(&wide, first, second), NO_SLICE);
}

static Slice compute_product(const Lifting *at, Slice first, Slice second)
{
    if (at->is_float && has(at, ACCUMULATES))
        return lift_float_multiply_add(
            at->lifter, (MultiplyAdd){has(at, NEGATES), has(at, NEGATES_ADDEND), has(at, FUSED)},
            first, second, at->addend);
    if (at->is_float) {
        const Slice product = typed(at, OPERATION_MUL, first, second);
        return has(at, NEGATES) ? lift_float_negation(at->lifter, product) : product;
    }
    return lift_value(at->lifter, has(at, IS_FRACTION) ? 2U * first.size : at->size,
                      (MicroOperation){.variant = at->rule->variant,
                                       .operation = OPERATION_MUL,
                                       .type = at->instruction->first.type,
                                       .is_unsigned = at->instruction->is_unsigned,
                                       .from = {first, second}});
}

/* The inputs are four bytes each. */
static Slice compute_dot(const Lifting *at, Slice first, Slice second)
{
    Slice total = NO_SLICE;
    for (uint32_t i = 0; i < first.size; i++) {
        const Slice product =
            widened(at, lift_product(at->lifter, 2, slice_lane(first, i, 1),
                                     slice_lane(second, i, 1), at->instruction->is_unsigned));
        total = i ? lift_sum(at->lifter, total, product, false) : product;
    }
    return total;
}

/* A step of Newton's method is 2 - ab for a reciprocal, and (3 - ab) / 2 for a reciprocal root. */
static Slice compute_newton_step(const Lifting *at, Slice first, Slice second)
{
    const bool is_for_root = strcmp(at->instruction->name, "rsqrts") == 0;
    const Slice constant = float_number(at, is_for_root ? 3 : 2, at->instruction->to.type);
    return lift_float_multiply_add(at->lifter, (MultiplyAdd){.negates_product = true}, first,
                                   second, constant);
}

static Slice compute_extreme(const Lifting *at, Slice first, Slice second)
{
    return lift_extreme(at->lifter, at->rule->variant, at->instruction->first.type, first, second,
                        at->instruction->is_unsigned);
}

static Slice compute_comparison(const Lifting *at, Slice first, Slice second)
{
    const bool is_unsigned = at->instruction->is_unsigned;
    return lift_value(
        at->lifter, first.size,
        (MicroOperation){.variant = at->is_float || is_unsigned ? VARIANT_OTHER : at->rule->variant,
                         .operation = OPERATION_COMPARE,
                         .type = at->instruction->first.type,
                         .is_unsigned = is_unsigned,
                         .from = {first, second}});
}

static Slice compute_magnitude_comparison(const Lifting *at, Slice first, Slice second)
{
    first = typed(at, OPERATION_ABS, first, NO_SLICE);
    return compute_comparison(at, first, typed(at, OPERATION_ABS, second, NO_SLICE));
}

static Slice compute_test(const Lifting *at, Slice first, Slice second)
{
    return lift_zero_test(at->lifter, lift_logic(at->lifter, VARIANT_AND, first, second));
}

static Slice shifted_right(const Lifting *at, Slice value, uint32_t bits, bool is_signed)
{
    if (has(at, ROUNDS) && bits == 8U * value.size) /* A signed lane rounds to zero. */
        return is_signed ? lift_number(at->lifter, 0, value.size)
                         : lift_shift_by(at->lifter, VARIANT_RIGHT, value, bits - 1);
    if (has(at, ROUNDS))
        value = lift_sum(at->lifter, value,
                         lift_number(at->lifter, UINT64_C(1) << (bits - 1), value.size), false);
    return lift_shift_by(at->lifter, is_signed ? VARIANT_RIGHT_SIGNED : VARIANT_RIGHT, value, bits);
}

static Slice compute_right_shift(const Lifting *at, Slice first, Slice second)
{
    return shifted_right(at, first, (uint32_t)at->instruction->constant,
                         !at->instruction->is_unsigned);
}

/* A negative amount in a register shifts to the right. */
static Slice compute_left_shift(const Lifting *at, Slice first, Slice second)
{
    if (at->instruction->has_constant && !has(at, SATURATES))
        return lift_shift_by(at->lifter, VARIANT_LEFT, widened(at, first),
                             (uint32_t)at->instruction->constant);
    return lift_shift(at->lifter, VARIANT_OTHER, first, second);
}

static Slice compute_insertion(const Lifting *at, Slice first, Slice second)
{
    const uint32_t bits = (uint32_t)at->instruction->constant, width = 8U * first.size - bits;
    const uint64_t kept = at->rule->variant == VARIANT_LEFT ? bits_low(bits) : ~bits_low(width);
    const Slice shifted = lift_shift_by(at->lifter, at->rule->variant, first, bits);
    return lift_logic(at->lifter, VARIANT_OR, shifted, lift_masked(at->lifter, at->addend, kept));
}

/* A constant is the number of fraction bits in the integer. */
static Slice compute_conversion(const Lifting *at, Slice first, Slice second)
{
    const NeonInstruction *instruction = at->instruction;
    const OperandType type = instruction->to.type;
    const int bits = (int)instruction->constant;
    if (has(at, ROUNDS))
        first = typed(at, OPERATION_ROUND, first, NO_SLICE);
    if (bits && at->is_float)
        first = typed(at, OPERATION_MUL, first,
                      float_number(at, ldexp(1, bits), instruction->first.type));
    const Slice result = lift_typed(at->lifter, OPERATION_CONVERT, type, first, NO_SLICE);
    if (!bits || at->is_float)
        return result;
    return lift_typed(at->lifter, OPERATION_MUL, type, result,
                      float_number(at, ldexp(1, -bits), type));
}

static Slice compute_logic(const Lifting *at, Slice first, Slice second)
{
    if (first.start == second.start && at->rule->variant == VARIANT_OR)
        return first;
    return lift_logic(at->lifter, at->rule->variant, first, second);
}

static Slice compute_or_not(const Lifting *at, Slice first, Slice second)
{
    return lift_logic(at->lifter, VARIANT_OR, first,
                      lift_logic(at->lifter, VARIANT_NOT, second, NO_SLICE));
}

static Slice compute_bsl(const Lifting *at, Slice first, Slice second)
{
    return lift_blend(at->lifter, first, second, at->addend);
}

static Slice compute_bit(const Lifting *at, Slice first, Slice second)
{
    return lift_blend(at->lifter, first, at->addend, second);
}

static Slice compute_bif(const Lifting *at, Slice first, Slice second)
{
    return lift_blend(at->lifter, at->addend, first, second);
}

static Slice compute_eor3(const Lifting *at, Slice first, Slice second)
{
    return lift_logic(at->lifter, VARIANT_XOR, lift_logic(at->lifter, VARIANT_XOR, first, second),
                      at->addend);
}

static Slice compute_bcax(const Lifting *at, Slice first, Slice second)
{
    return lift_logic(at->lifter, VARIANT_XOR, first,
                      lift_logic(at->lifter, VARIANT_AND_NOT, second, at->addend));
}

static const Rule rules[] = {
    {"add addl addw", compute_add},
    {"qadd", compute_add, SATURATES},
    {"padd addp paddl addlp", compute_add, PAIRWISE},
    {"padal adalp", compute_add, PAIRWISE | ACCUMULATES},
    {"addv addlv", compute_add, ACROSS},
    {"hadd", compute_add, HALVES},
    {"rhadd", compute_add, HALVES | ROUNDS},
    {"addhn", compute_add, KEEPS_HIGH},
    {"raddhn", compute_add, KEEPS_HIGH | ROUNDS},
    {"sub subl", compute_sub, SELF_GIVES_ZEROS},
    {"subw", compute_sub},
    {"qsub", compute_sub, SATURATES | SELF_GIVES_ZEROS},
    {"hsub", compute_sub, HALVES},
    {"subhn", compute_sub, KEEPS_HIGH},
    {"rsubhn", compute_sub, KEEPS_HIGH | ROUNDS},
    {"neg", compute_negation},
    {"qneg", compute_negation, SATURATES},
    {"abs qabs", compute_plain, .kind = OPERATION_ABS},
    {"abd abdl", compute_distance},
    {"aba abal", compute_distance, ACCUMULATES},

    {"mul mulx mull", compute_product},
    {"nmul", compute_product, NEGATES},
    {"mla mlal", compute_product, ACCUMULATES},
    {"mls mlsl", compute_product, ACCUMULATES | NEGATES},
    {"nmla", compute_product, ACCUMULATES | NEGATES | NEGATES_ADDEND},
    {"nmls", compute_product, ACCUMULATES | NEGATES_ADDEND},
    {"fma fmla fmadd", compute_product, FUSED | ACCUMULATES},
    {"fms fmls fmsub", compute_product, FUSED | ACCUMULATES | NEGATES},
    {"fnma fnmadd", compute_product, FUSED | ACCUMULATES | NEGATES | NEGATES_ADDEND},
    {"fnms fnmsub", compute_product, FUSED | ACCUMULATES | NEGATES_ADDEND},
    {"qdmulh", compute_product, IS_FRACTION},
    {"qrdmulh", compute_product, IS_FRACTION | ROUNDS},
    {"qrdmlah", compute_product, IS_FRACTION | ROUNDS | ACCUMULATES | SATURATES},
    {"qrdmlsh", compute_product, IS_FRACTION | ROUNDS | ACCUMULATES | SATURATES | NEGATES},
    {"qdmull", compute_product, 0, VARIANT_SATURATING},
    {"qdmlal", compute_product, ACCUMULATES | SATURATES, VARIANT_SATURATING},
    {"qdmlsl", compute_product, ACCUMULATES | SATURATES | NEGATES, VARIANT_SATURATING},
    {"sdot udot", compute_dot, ACCUMULATES},
    {"div", compute_plain, .kind = OPERATION_DIV},
    {"sqrt", compute_plain, .kind = OPERATION_SQRT},
    {"recpe recpx rsqrte", compute_plain, .kind = OPERATION_ESTIMATE},
    {"recps rsqrts", compute_newton_step},

    {"max maxnm", compute_extreme, 0, VARIANT_MAX},
    {"min minnm", compute_extreme, 0, VARIANT_MIN},
    {"pmax maxp maxnmp", compute_extreme, PAIRWISE, VARIANT_MAX},
    {"pmin minp minnmp", compute_extreme, PAIRWISE, VARIANT_MIN},
    {"maxv maxnmv", compute_extreme, ACROSS, VARIANT_MAX},
    {"minv minnmv", compute_extreme, ACROSS, VARIANT_MIN},
    {"ceq cge cle cmeq cmge cmhs cmle", compute_comparison, SELF_GIVES_ONES},
    {"clt cmlt", compute_comparison, 0, VARIANT_LESS},
    {"cgt cmgt cmhi", compute_comparison, SWAPS | SELF_GIVES_ZEROS, VARIANT_LESS},
    {"acge acgt", compute_magnitude_comparison},
    {"tst cmtst", compute_test},

    {"shl shll", compute_left_shift},
    {"rshl qshl qshlu qrshl", compute_left_shift, SATURATES},
    {"shr shrn", compute_right_shift},
    {"rshr rshrn", compute_right_shift, ROUNDS},
    {"qshrn", compute_right_shift, CLAMPS},
    {"qrshrn", compute_right_shift, ROUNDS | CLAMPS},
    {"qshrun", compute_right_shift, CLAMPS_UNSIGNED},
    {"qrshrun", compute_right_shift, ROUNDS | CLAMPS_UNSIGNED},
    {"sra", compute_right_shift, ACCUMULATES},
    {"rsra", compute_right_shift, ROUNDS | ACCUMULATES},
    {"sli", compute_insertion, 0, VARIANT_LEFT},
    {"sri", compute_insertion, 0, VARIANT_RIGHT},
    {"cnt clz cls", compute_plain, .kind = OPERATION_BITCOUNT},

    {"movl movn xtl xtn", compute_copy},
    {"qmovn qxtn", compute_copy, CLAMPS},
    {"qmovun qxtun", compute_copy, CLAMPS_UNSIGNED},
    {"cvt cvtr cvtb cvtt cvtf cvtl cvtn cvtxn cvtzs cvtzu cvtns cvtnu", compute_conversion},
    {"cvta cvtm cvtp cvtas cvtau cvtms cvtmu cvtps cvtpu", compute_conversion, ROUNDS},
    {"rinta rinti rintm rintn rintp rintr rintx rintz rint32x rint32z rint64x rint64z",
     compute_plain, .kind = OPERATION_ROUND},

    {"and", compute_logic, BITWISE, VARIANT_AND},
    {"bic", compute_logic, BITWISE, VARIANT_AND_NOT},
    {"orr", compute_logic, BITWISE, VARIANT_OR},
    {"eor", compute_logic, BITWISE | SELF_GIVES_ZEROS, VARIANT_XOR},
    {"mvn", compute_logic, BITWISE, VARIANT_NOT},
    {"orn", compute_or_not, BITWISE},
    {"bsl", compute_bsl, BITWISE},
    {"bit", compute_bit, BITWISE},
    {"bif", compute_bif, BITWISE},
    {"eor3", compute_eor3, BITWISE},
    {"bcax", compute_bcax, BITWISE},
};

static const Rule *find_rule(const char *name)
{
    for (const Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++)
        if (mnemonic_is_among(name, rule->names))
            return rule;
    return NULL;
}

bool neon_has_rule(const char *name)
{
    return find_rule(name) != NULL;
}

static uint32_t lane_count(const NeonOperand *operand)
{
    return operand->bytes.size / operand_type_size(operand->type);
}

static Slice lane_of(const NeonOperand *operand, uint32_t lane)
{
    if (lane_count(operand) <= 1)
        return operand->bytes;
    return slice_lane(operand->bytes, lane, operand_type_size(operand->type));
}

/* The processor combines lanes as a tree. */
static Slice reduce(const Lifting *at, Slice lanes)
{
    if (lanes.size == operand_type_size(at->instruction->first.type))
        return lanes;
    const Slice low = reduce(at, slice_lane(lanes, 0, lanes.size / 2U));
    return at->rule->compute(at, low, reduce(at, slice_lane(lanes, 1, lanes.size / 2U)));
}

static Slice compute_lane(const Lifting *at, uint32_t lane)
{
    const NeonOperand *first = &at->instruction->first, *second = &at->instruction->second;
    if (has(at, ACROSS))
        return reduce(at, first->bytes);
    if (has(at, PAIRWISE)) {
        const NeonOperand *source = 2 * lane < lane_count(first) ? first : second;
        const uint32_t even = 2 * lane % lane_count(first);
        return at->rule->compute(at, lane_of(source, even), lane_of(source, even + 1));
    }
    return has(at, SWAPS) ? at->rule->compute(at, lane_of(second, lane), lane_of(first, lane))
                          : at->rule->compute(at, lane_of(first, lane), lane_of(second, lane));
}

static Slice finish_lane(const Lifting *at, Slice value)
{
    const NeonInstruction *instruction = at->instruction;
    const uint32_t size = operand_type_size(instruction->to.type);
    if (has(at, HALVES))
        value = shifted_right(at, value, 1, !instruction->is_unsigned);
    if (has(at, KEEPS_HIGH | IS_FRACTION))
        value = shifted_right(at, value, 8 * size - has(at, IS_FRACTION), true);
    if (has(at, CLAMPS | CLAMPS_UNSIGNED))
        return lift_value(
            at->lifter, size,
            (MicroOperation){.variant = VARIANT_SATURATING,
                             .operation = OPERATION_CONVERT,
                             .type = instruction->to.type,
                             .is_unsigned = instruction->is_unsigned || has(at, CLAMPS_UNSIGNED),
                             .from = {value}});
    value = slice_part(value, 0, size);
    return has(at, ACCUMULATES) && !at->is_float ? sum(at, at->addend, value, has(at, NEGATES))
                                                 : value;
}

static void lift_lanes(Lifting *at)
{
    const NeonOperand *to = &at->instruction->to;
    const uint32_t size = operand_type_size(to->type), lanes = lane_count(to);
    const Slice result = lanes > 1 ? lift_temporary(at->lifter, to->bytes.size) : to->bytes;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        at->addend = slice_lane(at->instruction->addend, lane, size);
        lift_assign(at->lifter, slice_lane(result, lane, size),
                    finish_lane(at, compute_lane(at, lane)), false);
    }
    lift_copy(at->lifter, to->bytes, result);
}

void neon_lift(Lifter *lifter, const NeonInstruction *given)
{
    NeonInstruction instruction = *given;
    const Slice to = instruction.to.bytes;
    NeonOperand *first = &instruction.first, *second = &instruction.second;
    Lifting at = {lifter,
                  &instruction,
                  find_rule(instruction.name),
                  first->type >= TYPE_BF16,
                  MAX(operand_type_size(instruction.to.type), operand_type_size(first->type)),
                  instruction.addend};
    if (has(&at, SELF_GIVES_ZEROS | SELF_GIVES_ONES) && !at.is_float &&
        first->bytes.start == second->bytes.start) {
        lift_constant(lifter, to, has(&at, SELF_GIVES_ONES) ? UINT64_MAX : 0);
        return;
    }
    if (has(&at, HALVES))
        at.size *= 2;
    if (at.rule->compute == compute_dot)
        first->type = second->type = instruction.to.type = TYPE_I32;
    lifter->has_lanes = has(&at, BITWISE) || lane_count(first) > 1;
    if (instruction.has_constant) {
        const uint32_t size = operand_type_size(first->type);
        *second = (NeonOperand){lift_number(lifter, neon_repeated(instruction.constant, size),
                                            has(&at, BITWISE) ? to.size : size),
                                first->type};
    }
    if (has(&at, BITWISE))
        lift_assign(lifter, to, at.rule->compute(&at, first->bytes, second->bytes), false);
    else
        lift_lanes(&at);
}

uint64_t neon_float_bits(double value, OperandType type)
{
    const union {
        double value;
        uint64_t bits;
    } wide = {value};
    const union {
        float value;
        uint32_t bits;
    } single = {(float)value};
    if (type != TYPE_F16)
        return type == TYPE_F64 ? wide.bits : single.bits;
    /* Half precision has the sign, the top and the low four bits of the exponent, and ten more. */
    return (single.bits >> 16 & 0xc000) | (single.bits >> 13 & 0x3fff);
}

uint64_t neon_repeated(uint64_t element, uint32_t size)
{
    return (element & bits_low(8 * size)) * (UINT64_MAX / bits_low(8 * size));
}
