#include "driver/decode/aarch64/lift/vectors.h"

#include <string.h>

#include "driver/decode/bits.h"
#include "driver/decode/lift/arithmetic.h"
#include "driver/decode/lift/neon.h"
#include "driver/decode/lift/neon_moves.h"

enum { HALF_BYTES = 8, MAX_TABLE = 4 };

static uint64_t immediate_element(const A64Decoded *decoded)
{
    const uint64_t value = (uint64_t)decoded->operands[1].value;
    if (decoded->name[0] == 'f')
        return neon_float_bits(g_ascii_strtod(strchr(decoded->operand_text, '#') + 1, NULL),
                               float_type_of_size(decoded->operands[0].size));
    /* msl shifts ones in. */
    const uint64_t ones =
        strstr(decoded->operand_text, "msl") ? bits_low(8 << (decoded->word >> 12 & 1)) : 0;
    return a64_is_among(decoded, " mvni ") ? ~(value | ones) : value | ones;
}

static void lift_look_up(const A64Decoded *decoded, Lifter *lifter)
{
    const A64Operand *operands = decoded->operands;
    Slice table[MAX_TABLE];
    for (uint32_t i = 0; i < operands[1].count; i++)
        table[i] = a64_vector_bytes(&operands[1], i);
    neon_look_up(lifter, a64_vector_bytes(&operands[0], 0), table, operands[1].count,
                 a64_vector_bytes(&operands[2], 0), decoded->name[2] == 'x');
}

/* Returns the result of an instruction that moves or rearranges bytes, or else nothing. */
static Slice moved(const A64Decoded *decoded, Lifter *lifter)
{
    const A64Operand *operands = decoded->operands;
    const char *name = decoded->name;
    const uint32_t size = operands[0].size, bytes = size * operands[0].lanes;
    if (a64_is_among(decoded, " movi mvni fmov ") && operands[1].kind == A64_IMMEDIATE)
        return lift_number(lifter, neon_repeated(immediate_element(decoded), size), bytes);
    if (a64_is_among(decoded, " mov fmov umov smov "))
        return a64_source(lifter, &operands[1]);
    if (a64_is_among(decoded, " dup ")) {
        const Slice result = lift_temporary(lifter, bytes);
        neon_duplicate(lifter, result, slice_part(a64_source(lifter, &operands[1]), 0, size));
        return result;
    }
    if (a64_is_among(decoded, " tbl tbx ")) {
        lift_look_up(decoded, lifter);
        return a64_vector_bytes(&operands[0], 0);
    }
    const Slice first = a64_vector_bytes(&operands[1], 0),
                second = a64_vector_bytes(&operands[2], 0);
    if (a64_is_among(decoded, " rev16 rev32 rev64 "))
        return lift_reversed(lifter, first, size,
                             (uint32_t)g_ascii_strtoull(name + 3, NULL, 10) / 8);
    if (a64_is_among(decoded, " ext "))
        return slice_part(lift_joined(lifter, first, second), (uint32_t)operands[3].value % bytes,
                          bytes);
    if (a64_is_among(decoded, " zip1 zip2 uzp1 uzp2 trn1 trn2 "))
        return neon_permuted(lifter, name, name[3] == '2', first, second, size);
    return NO_SLICE;
}

static NeonOperand neon_operand(Lifter *lifter, const A64Operand *operand, bool is_float)
{
    if (operand->kind != A64_VECTOR && operand->kind != A64_GENERAL)
        return (NeonOperand){0};
    return (NeonOperand){a64_source(lifter, operand), is_float
                                                          ? float_type_of_size(operand->size)
                                                          : integer_type_of_size(operand->size)};
}

/* A form whose name ends in 2 has its narrower elements in the upper half of a register. */
static void take_upper_half(NeonOperand *operand, uint32_t widest)
{
    if (operand->bytes.size == 2 * HALF_BYTES && operand_type_size(operand->type) < widest)
        operand->bytes = slice_lane(operand->bytes, 1, HALF_BYTES);
}

static bool lift_arithmetic(const A64Decoded *decoded, Lifter *lifter)
{
    const A64Operand *operands = decoded->operands, *last = &operands[decoded->count - 1];
    const bool is_upper = g_str_has_suffix(decoded->name, "2");
    g_autofree char *name = g_strndup(decoded->name, strlen(decoded->name) - is_upper);
    const char *stem = !neon_has_rule(name) && strchr("fsu", name[0]) ? name + 1 : name;
    /* These share their names with instructions on integers, but have other lanes. */
    if (!neon_has_rule(stem) || a64_is_among(decoded, " fmlal fmlal2 fmlsl fmlsl2 "))
        return false;

    const bool is_float = name[0] == 'f', gives_integer = is_float && strlen(stem) == 5 &&
                                                          g_str_has_prefix(stem, "cvt") &&
                                                          strchr("su", stem[4]);
    const bool updates = decoded->count == 2 && last->kind == A64_IMMEDIATE;
    NeonInstruction neon = {
        stem,
        name[0] == 'u' || a64_is_among(decoded, " cmhi cmhs "),
        neon_operand(lifter, &operands[0], (is_float && !gives_integer) || !strcmp(stem, "cvtf")),
        neon_operand(lifter, &operands[!updates], is_float),
        neon_operand(lifter, &operands[2], is_float),
        .has_constant = last->kind == A64_IMMEDIATE,
        .constant = (uint64_t)last->value,
    };
    neon.addend = decoded->count == 4 ? a64_vector_bytes(last, 0) : neon.to.bytes;
    const uint32_t widest = MAX(operands[0].size, operands[1].size);
    if (is_upper) {
        take_upper_half(&neon.to, widest);
        take_upper_half(&neon.first, widest);
        take_upper_half(&neon.second, widest);
    }
    neon_lift(lifter, &neon);
    a64_clear_above(lifter, &operands[0]);
    return true;
}

bool a64_lift_vectors(const A64Decoded *decoded, Lifter *lifter)
{
    const A64Operand *to = &decoded->operands[0];
    if (to->kind != A64_VECTOR && decoded->operands[1].kind != A64_VECTOR)
        return false;
    if (to->number == REGISTER_NONE)
        return true;
    const Slice value = moved(decoded, lifter);
    if (value.size)
        a64_write(lifter, to, value, decoded->name[0] == 's');
    return value.size || lift_arithmetic(decoded, lifter);
}
