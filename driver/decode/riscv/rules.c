/* The first rule that matches holds, so the idioms that only copy a value come before the
 * arithmetic that they are made of. mnemonics.c rejects invalid encodings, so a rule need only
 * tell the valid ones apart. */
#include "driver/decode/riscv/rules.h"

#include <glib.h>

#include "driver/decode/riscv/encoding.h"
#include "driver/decode/riscv/fields.h"

/* Each of these is a mask and a match. */
#define BY_5(major, funct5) MAJOR | FUNCT5, RISCV_##major | (uint32_t)(funct5) << 27
#define BY_5_AND(major, funct5, mask, match)                                                       \
    MAJOR | FUNCT5 | (mask), RISCV_##major | (uint32_t)(funct5) << 27 | (match)
/* Bit 3 of the major opcode, which asks for 32 bits, is left to the type. */
#define IMMEDIATE(funct3) (MAJOR & ~8U) | FUNCT3, RISCV_OPIMM | (funct3) << 12
#define REGISTER(funct7, funct3)                                                                   \
    (MAJOR & ~8U) | FUNCT3 | FUNCT7, RISCV_OP | (funct3) << 12 | (funct7) << 25
#define MULTIPLIER(divides) (MAJOR & ~8U) | 4U << 12 | FUNCT7, RISCV_OP | (divides) << 14 | 1U << 25

#define PLAIN(class) CLASS_##class, RISCV_NO_OPERATION
#define ON_INTEGERS(class, kind) CLASS_##class, OPERATION_##kind, RISCV_TYPE_XLEN
#define ON_FLOATS(class, kind) CLASS_##class, OPERATION_##kind, RISCV_TYPE_FORMAT
#define IN_MEMORY(kind) CLASS_ATOMIC, OPERATION_##kind, RISCV_TYPE_ACCESS

static const RiscvRule rules[] = {
    /* Arithmetic whose result is thrown away is a hint: nop, a prefetch, a landing pad. */
    {0x53 | RD, RISCV_OPIMM, "", PLAIN(NOP)},
    {~0U, 0x0100000f, "", PLAIN(NOP)}, /* pause */

    {ZEROED(OPIMM, 0, CONSTANT), "xx", PLAIN(MOVE)},    /* mv */
    {ZEROED(OPIMM_32, 0, CONSTANT), "xx", PLAIN(MOVE)}, /* sext.w */
    {ZEROED(OPIMM, 0, RS1), "x", PLAIN(MOVE)},          /* li */
    {ZEROED(OPIMM_32, 0, RS1), "x", PLAIN(MOVE)},
    {ZEROED(OP, 0, FUNCT7 | RS1), "xxx", PLAIN(MOVE)},
    {ZEROED(OP, 0, FUNCT7 | RS2), "xxx", PLAIN(MOVE)},
    {ANY(LUI), "x", PLAIN(MOVE)},
    {ANY(AUIPC), "x", PLAIN(MOVE)},
    {ANY(LOAD), "xx", PLAIN(MOVE)},
    {ANY(LOAD_FP), "fx", PLAIN(MOVE)},
    {ANY(STORE), ".xx", PLAIN(MOVE)},
    {ANY(STORE_FP), ".xf", PLAIN(MOVE)},

    {IMMEDIATE(0), "xx", ON_INTEGERS(INTEGER, ADD)},
    {IMMEDIATE(1), "xx", ON_INTEGERS(LOGIC, SHIFT)},
    {IMMEDIATE(2), "xx", ON_INTEGERS(COMPARE, COMPARE)},
    {IMMEDIATE(3), "xx", ON_INTEGERS(COMPARE, COMPARE)},
    {IMMEDIATE(4), "xx", ON_INTEGERS(LOGIC, LOGIC)},
    {IMMEDIATE(5), "xx", ON_INTEGERS(LOGIC, SHIFT)},
    {IMMEDIATE(6), "xx", ON_INTEGERS(LOGIC, LOGIC)},
    {IMMEDIATE(7), "xx", ON_INTEGERS(LOGIC, LOGIC)},
    {REGISTER(0x00, 0), "xxx", ON_INTEGERS(INTEGER, ADD)},
    {REGISTER(0x20, 0), "xxx", ON_INTEGERS(INTEGER, SUB)},
    {REGISTER(0x00, 1), "xxx", ON_INTEGERS(LOGIC, SHIFT)},
    {REGISTER(0x00, 2), "xxx", ON_INTEGERS(COMPARE, COMPARE)},
    {REGISTER(0x00, 3), "xxx", ON_INTEGERS(COMPARE, COMPARE)},
    {REGISTER(0x00, 4), "xxx", ON_INTEGERS(LOGIC, LOGIC)},
    {REGISTER(0x00, 5), "xxx", ON_INTEGERS(LOGIC, SHIFT)},
    {REGISTER(0x20, 5), "xxx", ON_INTEGERS(LOGIC, SHIFT)},
    {REGISTER(0x00, 6), "xxx", ON_INTEGERS(LOGIC, LOGIC)},
    {REGISTER(0x00, 7), "xxx", ON_INTEGERS(LOGIC, LOGIC)},
    {MULTIPLIER(0), "xxx", ON_INTEGERS(INTEGER, MUL)},
    {MULTIPLIER(1), "xxx", ON_INTEGERS(INTEGER, DIV)},

    /* Only ra links a call. A jump that links t0 enters millicode or, with t1, leaves a PLT entry;
     * one through ra with an offset is the second half of a far jump. */
    {ANY(BRANCH), ".xx", ON_INTEGERS(BRANCH, COMPARE)},
    {MAJOR | RD, RISCV_JAL | RISCV_RA << 7, "x", PLAIN(CALL)},
    {MAJOR | RD, RISCV_JALR | RISCV_RA << 7, "xx", PLAIN(CALL)},
    {~0U, RISCV_JALR | RISCV_RA << 15, "xx", PLAIN(RETURN)},
    {ANY(JAL), "x", PLAIN(JUMP)},
    {ANY(JALR), "xx", PLAIN(JUMP)},

    {ANY(MISC_MEM), "", PLAIN(ATOMIC)},
    {BY_5(AMO, 0x00), "xxx", IN_MEMORY(ADD)},
    {BY_5(AMO, 0x01), "xxx", PLAIN(ATOMIC)}, /* amoswap */
    {BY_5(AMO, 0x02), "xx", PLAIN(ATOMIC)},  /* lr */
    {BY_5(AMO, 0x03), "xxx", PLAIN(ATOMIC)}, /* sc */
    {BY_5(AMO, 0x04), "xxx", IN_MEMORY(LOGIC)},
    {BY_5(AMO, 0x08), "xxx", IN_MEMORY(LOGIC)},
    {BY_5(AMO, 0x0c), "xxx", IN_MEMORY(LOGIC)},
    {MAJOR | 0x13U << 27, RISCV_AMO | 0x10U << 27, "xxx", IN_MEMORY(MINMAX)},

    {MAJOR & ~0xcU, RISCV_MADD, "ffff", ON_FLOATS(FLOAT, FMA)},
    {BY_5(OP_FP, 0x00), "fff", ON_FLOATS(FLOAT, ADD)},
    {BY_5(OP_FP, 0x01), "fff", ON_FLOATS(FLOAT, SUB)},
    {BY_5(OP_FP, 0x02), "fff", ON_FLOATS(FLOAT, MUL)},
    {BY_5(OP_FP, 0x03), "fff", ON_FLOATS(FLOAT, DIV)},
    {BY_5(OP_FP, 0x04), "fff", ON_FLOATS(FLOAT, LOGIC)}, /* the sign of another */
    {BY_5(OP_FP, 0x05), "fff", ON_FLOATS(FLOAT, MINMAX)},
    {BY_5(OP_FP, 0x08), "ff", ON_FLOATS(CONVERT, CONVERT)},
    {BY_5(OP_FP, 0x0b), "ff", ON_FLOATS(FLOAT, SQRT)},
    {BY_5(OP_FP, 0x14), "xff", ON_FLOATS(COMPARE, COMPARE)},
    {BY_5_AND(OP_FP, 0x18, 2U << 20, 0), "xf", CLASS_CONVERT, OPERATION_CONVERT, TYPE_I32},
    {BY_5(OP_FP, 0x18), "xf", CLASS_CONVERT, OPERATION_CONVERT, TYPE_I64},
    {BY_5(OP_FP, 0x1a), "fx", ON_FLOATS(CONVERT, CONVERT)},
    {BY_5_AND(OP_FP, 0x1c, FUNCT3, 0), "xf", PLAIN(MOVE)},
    {BY_5(OP_FP, 0x1c), "xf", ON_FLOATS(COMPARE, COMPARE)}, /* fclass */
    {BY_5(OP_FP, 0x1e), "fx", PLAIN(MOVE)},

    {BY_3(SYSTEM, 0), "", PLAIN(SYSTEM)},
    {MAJOR | 4U << 12, RISCV_SYSTEM, "xx", PLAIN(SYSTEM)}, /* a CSR and a register */
    {ANY(SYSTEM), "x", PLAIN(SYSTEM)},                     /* a CSR and a constant */
};

/* A sign injection from a number to itself is fmv, fneg or fabs, by funct3. */
static const RiscvRule own_sign[] = {
    {0, 0, "ff", PLAIN(MOVE)},
    {0, 0, "ff", ON_FLOATS(FLOAT, LOGIC)},
    {0, 0, "ff", ON_FLOATS(FLOAT, ABS)},
};

const RiscvRule *riscv_rule(uint32_t word)
{
    if (riscv_major(word) == RISCV_OP_FP && word >> 27 == 0x04 &&
        riscv_source(word, 0) == riscv_source(word, 1) &&
        riscv_funct3(word) < G_N_ELEMENTS(own_sign))
        return &own_sign[riscv_funct3(word)];
    for (const RiscvRule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++)
        if ((word & rule->mask) == rule->match)
            return rule;
    return NULL;
}
