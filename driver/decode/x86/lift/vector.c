/* Lifts the instructions that compute on vector registers, scalar floating point included. The
 * kinds and types come from the rules by which the operations are counted. */
#include <string.h>

#include "driver/decode/x86/lift/lifting.h"

static const Operation *counted(const X86Lifting *lifting, uint32_t index)
{
    return &lifting->instruction->operations[index];
}

static uint32_t lanes_of(const X86Lifting *lifting)
{
    return x86_lane_count(lifting->decoded);
}

static uint32_t lane_size(const X86Lifting *lifting)
{
    return operand_type_size(counted(lifting, 0)->type);
}

static void operate(X86Lifting *lifting, OperationKind kind, OperandType type, Slice to,
                    Slice first, Slice second)
{
    MicroOperation *step = lift_operation(lifting->lifter, kind, type, to, first, second);
    step->variant = lifting->rule->variant;
    step->is_unsigned = lifting->rule->is_unsigned;
}

static void finish(X86Lifting *lifting, Slice result)
{
    (lifting->decoded->rule->lane_bytes || lanes_of(lifting) > 1 ? x86_write_vector
                                                                 : x86_write_low)(lifting, result);
}

/* `second` may be empty. A comparison that writes a predicate gives one byte for each lane. */
static void for_each_lane(X86Lifting *lifting, Slice first, Slice second)
{
    const uint32_t size = lane_size(lifting), to = x86_read(lifting, 0).start;
    const uint32_t result_size = to >= FILE_PREDICATES && to < FILE_MMX ? 1 : size;
    const Slice result = lift_temporary(lifting->lifter, lanes_of(lifting) * result_size);
    for (uint32_t i = 0; i < lanes_of(lifting); i++)
        operate(lifting, counted(lifting, 0)->kind, counted(lifting, 0)->type,
                slice_lane(result, i, result_size), slice_lane(first, i, size),
                slice_lane(second, i, second.size ? size : 0));
    finish(lifting, result);
}

static void lift_binary(X86Lifting *lifting)
{
    for_each_lane(lifting, x86_first(lifting), x86_last(lifting));
}

static void lift_reversed(X86Lifting *lifting)
{
    for_each_lane(lifting, x86_last(lifting), x86_first(lifting));
}

static void lift_unary(X86Lifting *lifting)
{
    for_each_lane(lifting, x86_last(lifting), NO_SLICE);
}

static void lift_bitwise(X86Lifting *lifting)
{
    const Slice first = x86_first(lifting), last = x86_last(lifting);
    const Slice result = lift_temporary(lifting->lifter, x86_width(lifting));
    const bool is_reversed = lifting->rule->variant == VARIANT_AND_NOT;
    operate(lifting, OPERATION_LOGIC, counted(lifting, 0)->type, result, is_reversed ? last : first,
            is_reversed ? first : last);
    x86_write_vector(lifting, result);
}

static void lift_ternary_logic(X86Lifting *lifting)
{
    const uint32_t size = lane_size(lifting);
    const Slice last = x86_last(lifting), result = lift_temporary(lifting->lifter, last.size);
    for (uint32_t i = 0; i < lanes_of(lifting); i++)
        lift_operation(lifting->lifter, OPERATION_LOGIC, counted(lifting, 0)->type,
                       slice_lane(result, i, size), slice_lane(x86_read(lifting, 0), i, size),
                       slice_lane(x86_read(lifting, 1), i, size))
            ->from[2] = slice_lane(last, i, size);
    x86_write_vector(lifting, result);
}

/* One count, in the low bytes of a vector or in the immediate, serves all lanes. */
static void lift_shift(X86Lifting *lifting)
{
    const uint32_t size = lane_size(lifting);
    const Slice value = lifting->has_immediate ? x86_last(lifting) : x86_first(lifting);
    const Slice count = lifting->has_immediate ? lift_number(lifting->lifter, lifting->immediate, 1)
                                               : slice_part(x86_last(lifting), 0, 4);
    const Slice result = lift_temporary(lifting->lifter, x86_width(lifting));
    for (uint32_t i = 0; i < lanes_of(lifting); i++)
        operate(lifting, OPERATION_SHIFT, counted(lifting, 0)->type, slice_lane(result, i, size),
                slice_lane(value, i, size), count);
    x86_write_vector(lifting, result);
}

/* The digits in the name say which operands are the factors and the addend. */
static void lift_fused(X86Lifting *lifting)
{
    const char *digits = strpbrk(lifting->name, "123");
    if (!digits) {
        x86_lift_by_operands(lifting);
        return;
    }
    const bool negates = lifting->name[1] == 'n', subtracts = lifting->name[2 + negates] == 's';
    const bool alternates = digits - lifting->name > 6;
    const OperandType type = counted(lifting, 0)->type;
    const uint32_t size = lane_size(lifting);
    Slice inputs[3];
    for (uint32_t k = 0; k < 3; k++)
        inputs[k] = x86_read(lifting, (uint32_t)(digits[k] - '1'));
    const Slice result = lift_temporary(lifting->lifter, lanes_of(lifting) * size);
    for (uint32_t i = 0; i < lanes_of(lifting); i++) {
        const Slice to = slice_lane(result, i, size), addend = slice_lane(inputs[2], i, size);
        const bool is_sub = negates ? !subtracts : subtracts != (alternates && i % 2 == 0);
        operate(lifting, OPERATION_MUL, type, to, slice_lane(inputs[0], i, size),
                slice_lane(inputs[1], i, size));
        operate(lifting, is_sub ? OPERATION_SUB : OPERATION_ADD, type, to, negates ? addend : to,
                negates ? to : addend);
        if (negates && subtracts)
            lift_operation(lifting->lifter, OPERATION_LOGIC, type, to, to, NO_SLICE);
    }
    /* A scalar form keeps the rest of its destination, and not that of its first source. */
    X86Lifting in_place = *lifting;
    in_place.operands[1] = in_place.operands[0];
    finish(&in_place, result);
}

static void lift_alternating(X86Lifting *lifting)
{
    const uint32_t size = lane_size(lifting);
    const Slice result = lift_temporary(lifting->lifter, x86_width(lifting));
    for (uint32_t i = 0; i < result.size / size; i++)
        operate(lifting, i % 2 ? OPERATION_ADD : OPERATION_SUB, counted(lifting, 0)->type,
                slice_lane(result, i, size), slice_lane(x86_first(lifting), i, size),
                slice_lane(x86_last(lifting), i, size));
    x86_write_vector(lifting, result);
}

/* Each block of the result comes half from the first source and half from the second, with two
 * lanes' worth of them for each of its lanes. */
static void for_each_pair(X86Lifting *lifting, bool is_one_value)
{
    const Slice sources[] = {x86_first(lifting), x86_last(lifting)};
    const Slice result = lift_temporary(lifting->lifter, x86_width(lifting));
    const uint32_t size = lane_size(lifting), block = MIN(result.size, XMM_BYTES);
    for (uint32_t at = 0; at < result.size; at += size) {
        const Slice pair = slice_part(sources[at % block >= block / 2],
                                      at / block * block + 2 * at % block, 2 * size);
        operate(lifting, counted(lifting, 0)->kind, counted(lifting, 0)->type,
                slice_part(result, at, size), is_one_value ? pair : slice_lane(pair, 0, size),
                is_one_value ? NO_SLICE : slice_lane(pair, 1, size));
    }
    x86_write_vector(lifting, result);
}

static void lift_horizontal(X86Lifting *lifting)
{
    for_each_pair(lifting, false);
}

static void lift_packing(X86Lifting *lifting)
{
    for_each_pair(lifting, true);
}

/* The name gives the type that is converted from, before its "2" or as its last letter but one. */
static uint32_t converted_size(X86Lifting *lifting)
{
    static const struct {
        const char *letters;
        uint32_t size;
    } types[] = {{"ps2", 4}, {"pd2", 8}, {"ph2", 2}, {"ss2", 4}, {"sd2", 8},
                 {"sh2", 2}, {"dq2", 4}, {"pi2", 4}, {"qq2", 8}, {"w2", 2}};
    const char *name = lifting->name;
    if (*name == 'p')
        return x86_size_of_letter(name[strlen(name) - 2]);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (strstr(name, types[i].letters))
            return types[i].size;
    return x86_last(lifting).size;
}

static void lift_conversion(X86Lifting *lifting)
{
    const Slice source = x86_last(lifting);
    const uint32_t from = converted_size(lifting), size = lane_size(lifting);
    const Slice result = lift_temporary(lifting->lifter, lanes_of(lifting) * size);
    for (uint32_t i = 0; i < lanes_of(lifting); i++)
        operate(lifting, OPERATION_CONVERT, counted(lifting, 0)->type, slice_lane(result, i, size),
                slice_lane(source, i, from), NO_SLICE);
    finish(lifting, result);
}

static void lift_compare(X86Lifting *lifting)
{
    const uint32_t size = lane_size(lifting);
    lift_set_flags(lifting->lifter, FLAGS_CARRY | FLAGS_OTHER, counted(lifting, 0)->type,
                   slice_part(x86_read(lifting, 0), 0, size),
                   slice_part(x86_last(lifting), 0, size));
}

static void lift_test(X86Lifting *lifting)
{
    const Slice all = lift_temporary(lifting->lifter, 1);
    lift_derive(lifting->lifter, all, x86_read(lifting, 0), x86_last(lifting));
    lift_set_flags(lifting->lifter, FLAGS_CARRY | FLAGS_OTHER, TYPE_I8, all, NO_SLICE);
}

static void lift_whole_products(X86Lifting *lifting)
{
    const Slice first = x86_first(lifting), last = x86_last(lifting);
    const Slice result = lift_temporary(lifting->lifter, x86_width(lifting));
    for (uint32_t i = 0; i < lanes_of(lifting); i++)
        operate(lifting, OPERATION_MUL, TYPE_I32, slice_lane(result, i, 8),
                slice_lane(first, 2 * i, 4), slice_lane(last, 2 * i, 4));
    x86_write_vector(lifting, result);
}

static void lift_rounded_products(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    const Slice half = lift_number(lifter, 1 << 14, 4), count = lift_number(lifter, 15, 1);
    const Slice product = lift_temporary(lifter, 4),
                result = lift_temporary(lifter, x86_width(lifting));
    for (uint32_t i = 0; i < lanes_of(lifting); i++) {
        lift_operation(lifter, OPERATION_MUL, TYPE_I16, product,
                       slice_lane(x86_first(lifting), i, 2), slice_lane(x86_last(lifting), i, 2));
        lift_operation(lifter, OPERATION_ADD, TYPE_I32, product, product, half);
        lift_operation(lifter, OPERATION_SHIFT, TYPE_I32, product, product, count)->variant =
            VARIANT_RIGHT_SIGNED;
        lift_copy(lifter, slice_lane(result, i, 2), product);
    }
    x86_write_vector(lifting, result);
}

/* Sums the products of adjacent elements. Of bytes, those of the first source are unsigned. */
static void lift_dot_products(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    const Slice first = x86_first(lifting), last = x86_last(lifting);
    const uint32_t size = lane_size(lifting), terms = lifting->decoded->rule->operations[0].count;
    const bool accumulates = lifting->name[1] == 'd';
    const Slice result = lift_temporary(lifter, x86_width(lifting));
    const Slice product = lift_temporary(lifter, terms * size);
    const Slice widened = lift_temporary(lifter, 4);
    for (uint32_t i = 0; i < lanes_of(lifting) * terms; i++) {
        const Slice sum = slice_lane(result, i / terms, terms * size);
        if (accumulates && i % terms == 0)
            lift_copy(lifter, sum, slice_lane(x86_read(lifting, 0), i / terms, sum.size));
        Slice factors[] = {slice_lane(first, i, size), slice_lane(last, i, size)};
        for (uint32_t k = 0; size == 1 && k < 2; k++) {
            lift_resize(lifter, slice_lane(widened, k, 2), factors[k], k == 1);
            factors[k] = slice_lane(widened, k, 2);
        }
        const bool is_first = !accumulates && i % terms == 0;
        lift_operation(lifter, OPERATION_MUL, TYPE_I16, is_first ? sum : product, factors[0],
                       factors[1]);
        if (!is_first)
            operate(lifting, OPERATION_ADD, counted(lifting, 1)->type, sum, sum, product);
    }
    x86_write_vector(lifting, result);
}

static void lift_average(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    const uint32_t size = lane_size(lifting);
    const OperandType type = integer_type_of_size(2 * size);
    const Slice one = lift_number(lifter, 1, 2 * size),
                result = lift_temporary(lifter, x86_width(lifting));
    const Slice sum = lift_temporary(lifter, 2 * size), other = lift_temporary(lifter, 2 * size);
    for (uint32_t i = 0; i < lanes_of(lifting); i++) {
        lift_resize(lifter, sum, slice_lane(x86_first(lifting), i, size), false);
        lift_resize(lifter, other, slice_lane(x86_last(lifting), i, size), false);
        lift_operation(lifter, OPERATION_ADD, type, sum, sum, other);
        lift_operation(lifter, OPERATION_ADD, type, sum, sum, one);
        operate(lifting, OPERATION_SHIFT, type, sum, sum, one);
        lift_copy(lifter, slice_lane(result, i, size), sum);
    }
    x86_write_vector(lifting, result);
}

static void lift_absolute_differences(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    const Slice result = lift_number(lifter, 0, x86_width(lifting));
    const Slice term = lift_temporary(lifter, 2), other = lift_temporary(lifter, 2);
    for (uint32_t i = 0; i < result.size; i++) {
        const Slice sum = slice_part(result, i / 8 * 8, 2);
        lift_resize(lifter, term, slice_lane(x86_first(lifting), i, 1), false);
        lift_resize(lifter, other, slice_lane(x86_last(lifting), i, 1), false);
        lift_operation(lifter, OPERATION_SUB, TYPE_I16, term, term, other);
        lift_operation(lifter, OPERATION_ABS, TYPE_I16, i % 8 ? term : sum, term, NO_SLICE);
        if (i % 8)
            lift_operation(lifter, OPERATION_ADD, TYPE_I16, sum, sum, term);
    }
    x86_write_vector(lifting, result);
}

/* The zero that a second input of 0 gives is left out. */
static void lift_sign_transfer(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    const uint32_t size = lane_size(lifting);
    const Slice zero = lift_number(lifter, 0, size),
                result = lift_temporary(lifter, x86_width(lifting));
    for (uint32_t i = 0; i < lanes_of(lifting); i++) {
        const Slice value = slice_lane(x86_first(lifting), i, size),
                    to = slice_lane(result, i, size);
        operate(lifting, OPERATION_SUB, counted(lifting, 0)->type, to, zero, value);
        lift_select(lifter, to, to, value, slice_lane(x86_last(lifting), i, size));
    }
    lifter->is_opaque = true;
    x86_write_vector(lifting, result);
}

const X86LiftRule x86_vector_lifts[] = {
    {" addsubp* ", lift_alternating},
    {" padds* psubs* ", lift_binary, VARIANT_SATURATING},
    {" paddus* psubus* ", lift_binary, VARIANT_SATURATING, true},
    {" pmulhrsw ", lift_rounded_products},
    {" pmulhw ", lift_binary, VARIANT_HIGH},
    {" pmulhuw ", lift_binary, VARIANT_HIGH, true},
    {" pmuldq ", lift_whole_products},
    {" pmuludq ", lift_whole_products, .is_unsigned = true},
    {" pmaddwd pdpbusd pdpwssd ", lift_dot_products},
    {" pmaddubsw pdpbusds pdpwssds ", lift_dot_products, VARIANT_SATURATING},
    {" min* pmins* ", lift_binary, VARIANT_MIN},
    {" max* pmaxs* ", lift_binary, VARIANT_MAX},
    {" pminu* ", lift_binary, VARIANT_MIN, true},
    {" pmaxu* ", lift_binary, VARIANT_MAX, true},
    {" pcmpgt* ", lift_reversed, VARIANT_LESS},
    {" pcmpub pcmpuw pcmpud pcmpuq ", lift_binary, .is_unsigned = true},
    {" add* sub* mul* div* cmp* padd* psub* pmull* pcmpeq* pcmpb pcmpw pcmpd pcmpq "
     "ptestm* ptestnm* gf2p8mulb ",
     lift_binary},
    {" sqrt* round* rndscale* rcp* rsqrt* getexp* getmant* fpclass* pabs* popcnt* plzcnt* ",
     lift_unary},
    {" andn* pandn* ", lift_bitwise, VARIANT_AND_NOT},
    {" and* pand* ", lift_bitwise, VARIANT_AND},
    {" or* por* ", lift_bitwise, VARIANT_OR},
    {" xor* pxor* ", lift_bitwise, VARIANT_XOR},
    {" pternlog* ", lift_ternary_logic},
    {" psllv* ", lift_binary, VARIANT_LEFT},
    {" psrlv* ", lift_binary, VARIANT_RIGHT},
    {" psrav* ", lift_binary, VARIANT_RIGHT_SIGNED},
    {" prolv* ", lift_binary, VARIANT_ROTATE_LEFT},
    {" prorv* ", lift_binary, VARIANT_ROTATE_RIGHT},
    {" psll* ", lift_shift, VARIANT_LEFT},
    {" psrl* ", lift_shift, VARIANT_RIGHT},
    {" psra* ", lift_shift, VARIANT_RIGHT_SIGNED},
    {" prol* ", lift_shift, VARIANT_ROTATE_LEFT},
    {" pror* ", lift_shift, VARIANT_ROTATE_RIGHT},
    {" fmadd1* fmadd2* fmsub1* fmsub2* fnm* fmaddsub* fmsubadd* ", lift_fused, VARIANT_FUSED},
    {" phaddsw phsubsw ", lift_horizontal, VARIANT_SATURATING},
    {" hadd* hsub* phadd* phsub* ", lift_horizontal},
    {" packss* ", lift_packing, VARIANT_SATURATING},
    {" packus* ", lift_packing, VARIANT_SATURATING, true},
    {" pmovs* ", lift_conversion, VARIANT_SATURATING},
    {" pmovus* ", lift_conversion, VARIANT_SATURATING, true},
    {" cvtne2ps2bf16 ", x86_lift_by_operands},
    {" cvt* ", lift_conversion},
    {" comi* ucomi* ", lift_compare},
    {" ptest testp* kortest* ktest* ", lift_test},
    {" pavg* ", lift_average, VARIANT_RIGHT},
    {" psadbw ", lift_absolute_differences},
    {" psign* ", lift_sign_transfer},
    {0},
};
