#include "driver/decode/arm/lift/vectors.h"

#include "driver/decode/lift/arithmetic.h"
#include "driver/decode/lift/neon.h"
#include "driver/decode/lift/neon_moves.h"

enum { MAX_TABLE = 4 };

static OperandType type_of(ArmType type)
{
    return type.letter == 'f' ? float_type_of_size(type.bytes) : integer_type_of_size(type.bytes);
}

/* An operand keeps only 32 bits of a constant, and nothing of a fraction. */
static uint64_t immediate_element(const ArmLifting *at)
{
    const char *text = strchr(at->decoded->words.operands, '#') + 1;
    const ArmType type = at->syntax->types[0];
    return type.letter == 'f' ? neon_float_bits(g_ascii_strtod(text, NULL), type_of(type))
                              : g_ascii_strtoull(text, NULL, 0);
}

static void lift_immediate(const ArmLifting *at, bool inverts)
{
    const uint64_t element = inverts ? ~immediate_element(at) : immediate_element(at);
    lift_constant(at->lifter, arm_source(at, 0),
                  neon_repeated(element, at->syntax->types[0].bytes));
}

/* One side may be two registers, which together are as wide as the other. */
static void lift_move(const ArmLifting *at)
{
    const uint32_t results = at->decoded->results, count = at->syntax->count;
    Slice value = arm_source(at, results);
    if (count - results == 2)
        value = lift_joined(at->lifter, value, arm_source(at, results + 1));
    for (uint32_t i = 0; i < results; i++)
        arm_write(at, i, slice_lane(value, i, value.size / results),
                  at->syntax->types[0].letter == 's');
}

static void lift_duplication(const ArmLifting *at)
{
    neon_duplicate(at->lifter, arm_source(at, 0),
                   slice_part(arm_source(at, 1), 0, at->syntax->types[0].bytes));
}

static void lift_exchange(const ArmLifting *at)
{
    const Slice first = arm_source(at, 0), second = arm_source(at, 1);
    Slice halves[2];
    for (uint32_t i = 0; i < 2; i++)
        halves[i] = arm_is_among(at->decoded, " vswp ")
                        ? lift_saved(at->lifter, i ? first : second)
                        : neon_permuted(at->lifter, at->name + 1, i, first, second,
                                        at->syntax->types[0].bytes);
    lift_copy(at->lifter, first, halves[0]);
    lift_copy(at->lifter, second, halves[1]);
}

static void lift_extraction(const ArmLifting *at)
{
    const Slice first = arm_source(at, 1), both = lift_joined(at->lifter, first, arm_source(at, 2));
    const uint32_t offset = at->syntax->operands[3].value * at->syntax->types[0].bytes;
    arm_write(at, 0, slice_part(both, offset % first.size, first.size), false);
}

static void lift_reversal(const ArmLifting *at)
{
    const uint32_t group = (uint32_t)g_ascii_strtoull(at->name + strlen("vrev"), NULL, 10) / 8;
    arm_write(at, 0,
              lift_reversed(at->lifter, arm_source(at, 1), at->syntax->types[0].bytes, group),
              false);
}

static void lift_look_up(const ArmLifting *at)
{
    const uint32_t count = at->syntax->count - 2U;
    Slice table[MAX_TABLE];
    for (uint32_t i = 0; i < count; i++)
        table[i] = arm_source(at, 1 + i);
    neon_look_up(at->lifter, arm_source(at, 0), table, count, arm_source(at, 1 + count),
                 at->name[3] == 'x');
}

static void lift_comparison(const ArmLifting *at)
{
    const uint32_t size = at->syntax->types[0].bytes;
    const Slice second = arm_is_vector(&at->syntax->operands[1]) ? arm_source(at, 1)
                                                                 : lift_number(at->lifter, 0, size);
    arm_set_flags(at, FLAGS_FLOAT, float_type_of_size(size), slice_part(arm_source(at, 0), 0, size),
                  slice_part(second, 0, size));
}

/* Compilers put instructions that set and read the ordinary flags between a vcmp and its vmrs. */
static void lift_flags_move(const ArmLifting *at)
{
    arm_set_flags(at, ARM_ALL_FLAGS, TYPE_I8, lift_condition(at->lifter, FLAGS_FLOAT), NO_SLICE);
}

static void lift_selection(const ArmLifting *at)
{
    lift_select(at->lifter, arm_source(at, 0), arm_source(at, 1), arm_source(at, 2),
                lift_condition(at->lifter, FLAGS_OTHER));
}

/* A scalar of half precision has half of its register: the top one for vcvtt. */
static NeonOperand neon_operand(const ArmLifting *at, uint32_t index, ArmType type)
{
    const ArmOperand *operand = &at->syntax->operands[index];
    if (index >= at->syntax->count || !arm_is_vector(operand))
        return (NeonOperand){0};
    const uint32_t lane_size = arm_is_among(at->decoded, " vsdot vudot ") ? ARM_WORD : type.bytes;
    const Slice bytes = arm_vector_bytes(operand, lane_size);
    if (operand->kind == ARM_SINGLE && type.bytes == 2)
        return (NeonOperand){slice_lane(bytes, arm_is_among(at->decoded, " vcvtt "), 2),
                             type_of(type)};
    return (NeonOperand){bytes, type_of(type)};
}

static ArmType result_type(const ArmLifting *at)
{
    ArmType type = at->syntax->types[0];
    if (arm_has(at->decoded, ARM_WIDENS) || arm_is_among(at->decoded, " vmovl "))
        type.bytes *= 2;
    else if (arm_has(at->decoded, ARM_NARROWS) || arm_is_among(at->decoded, " vmovn "))
        type.bytes /= 2;
    else if (arm_is_among(at->decoded, " vsdot vudot "))
        type.bytes = ARM_WORD;
    return type;
}

/* In a conversion of one register to or from fixed point, the integer may be the narrower. */
static bool is_resizing_in_place(const ArmSyntax *syntax)
{
    return syntax->types[1].bytes && syntax->operands[2].kind == ARM_CONSTANT &&
           syntax->types[0].bytes != syntax->types[1].bytes;
}

static bool lift_arithmetic(const ArmLifting *at)
{
    const ArmSyntax *syntax = at->syntax;
    const ArmType type = syntax->types[syntax->types[1].bytes != 0];
    if (!neon_has_rule(at->name + 1) || type.letter == 'p' || is_resizing_in_place(syntax))
        return false;
    const bool has_constant = syntax->operands[syntax->count - 1].kind == ARM_CONSTANT;
    const NeonOperand to = neon_operand(at, 0, result_type(at));
    const NeonInstruction neon = {
        at->name + 1,
        type.letter == 'u',
        to,
        neon_operand(at, 1, arm_is_among(at->decoded, " vaddw vsubw ") ? result_type(at) : type),
        neon_operand(at, 2, type),
        to.bytes,
        has_constant,
        syntax->operands[syntax->count - 1].value,
    };
    neon_lift(at->lifter, &neon);
    if (to.bytes.size < ARM_WORD && !arm_is_among(at->decoded, " vcvtb vcvtt "))
        lift_constant(at->lifter, slice_lane(to.bytes, 1, to.bytes.size), 0);
    return true;
}

static const struct {
    const char *names;
    void (*lift)(const ArmLifting *at);
} rules[] = {
    {"vmov", lift_move},
    {"vdup", lift_duplication},
    {"vswp vtrn vzip vuzp", lift_exchange},
    {"vext", lift_extraction},
    {"vrev16 vrev32 vrev64", lift_reversal},
    {"vtbl vtbx", lift_look_up},
    {"vcmp vcmpe", lift_comparison},
    {"vseleq vselge vselgt vselvs", lift_selection},
};

bool arm_lift_vectors(const ArmLifting *at)
{
    const ArmOperand *operands = at->syntax->operands;
    if (arm_is_among(at->decoded, " vmov vmvn ") && operands[1].kind == ARM_CONSTANT) {
        lift_immediate(at, at->name[2] == 'v');
        return true;
    }
    if (arm_is_among(at->decoded, " vmrs ") && operands[0].is_flags) {
        lift_flags_move(at);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (arm_is_among(at->decoded, rules[i].names)) {
            rules[i].lift(at);
            return true;
        }
    }
    return at->name[0] == 'v' && lift_arithmetic(at);
}
