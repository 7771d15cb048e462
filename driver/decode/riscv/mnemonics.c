/* The first row that matches holds, so a pseudo-instruction comes before the instruction that it
 * stands for. The names are the opcodes in saved profiles and cost models, and must not change. */
#include "driver/decode/riscv/mnemonics.h"

#include <glib.h>
#include <string.h>

#include "driver/decode/riscv/encoding.h"
#include "driver/decode/riscv/fields.h"

#define RV64 true

/* Each of these is a mask and a match. `fixed` has the further bits that must be as in `value`. */
#define EXACTLY(word) ~0U, (word)
#define WITH(major, funct3, fixed, value)                                                          \
    MAJOR | FUNCT3 | (fixed), RISCV_##major | (funct3) << 12 | (value)
#define BY_7(major, funct3, funct7) BY_7_ZEROED(major, funct3, funct7, 0)
#define BY_7_ZEROED(major, funct3, funct7, zeros)                                                  \
    WITH(major, funct3, FUNCT7 | (zeros), (uint32_t)(funct7) << 25)
#define BY_12(major, funct3, constant, zeros)                                                      \
    WITH(major, funct3, CONSTANT | (zeros), (uint32_t)(constant) << 20)
/* The lowest bit of funct7 belongs to the amount. */
#define SHIFT(funct3, funct7) WITH(OPIMM, funct3, 63U << 26, (funct7) << 25)
/* A conversion's rs2 names the type of its integer, or of the number that it converts. */
#define CONVERSION(funct7, rs2)                                                                    \
    MAJOR | CONSTANT, RISCV_OP_FP | (uint32_t)(funct7) << 25 | (rs2) << 20
/* A conversion that never rounds has 0 for a rounding mode. */
#define WIDENING(funct7, rs2) BY_12(OP_FP, 0, (funct7) << 5 | (rs2), 0)

/* Each of these is two rows: for words and doublewords, or for single and double precision. */
// clang-format off
#define ATOMIC(funct5, zeros, name, operands)                                                      \
    {WITH(AMO, 2, FUNCT5 | (zeros), (uint32_t)(funct5) << 27), name ".w", operands},               \
    {WITH(AMO, 3, FUNCT5 | (zeros), (uint32_t)(funct5) << 27), name ".d", operands, RV64}
#define FORMATS(mask, match, name, operands)                                                       \
    {(mask) | 3U << 25, (match), name ".s", operands},                                             \
    {(mask) | 3U << 25, (match) | 1U << 25, name ".d", operands}
// clang-format on
#define FUSED(index, name) FORMATS(MAJOR, RISCV_MADD | (index) << 2, name, "DSTUr")
#define FLOAT(funct5, fixed, value, name, operands)                                                \
    FORMATS(MAJOR | FUNCT5 | (fixed), RISCV_OP_FP | (uint32_t)(funct5) << 27 | (value), name,      \
            operands)
#define FLOAT_BY_3(funct5, funct3, name, operands)                                                 \
    FLOAT(funct5, FUNCT3, (funct3) << 12, name, operands)

static const RiscvMnemonic mnemonics[] = {
    {BY_3(LOAD, 0), "lb", "dm"},
    {BY_3(LOAD, 1), "lh", "dm"},
    {BY_3(LOAD, 2), "lw", "dm"},
    {BY_3(LOAD, 3), "ld", "dm", RV64},
    {BY_3(LOAD, 4), "lbu", "dm"},
    {BY_3(LOAD, 5), "lhu", "dm"},
    {BY_3(LOAD, 6), "lwu", "dm", RV64},
    {BY_3(STORE, 0), "sb", "tm"},
    {BY_3(STORE, 1), "sh", "tm"},
    {BY_3(STORE, 2), "sw", "tm"},
    {BY_3(STORE, 3), "sd", "tm", RV64},
    {BY_3(LOAD_FP, 2), "flw", "Dm"},
    {BY_3(LOAD_FP, 3), "fld", "Dm"},
    {BY_3(STORE_FP, 2), "fsw", "Tm"},
    {BY_3(STORE_FP, 3), "fsd", "Tm"},

    {ANY(LUI), "lui", "du"},
    {ANY(AUIPC), "auipc", "du"},
    {EXACTLY(RISCV_OPIMM), "nop", ""},
    {ZEROED(OPIMM, 0, RD | RS1), "addi", "dsi"}, /* A hint loads nothing, so it is not li. */
    {ZEROED(OPIMM, 0, RS1), "li", "dn"},
    {ZEROED(OPIMM, 0, CONSTANT), "mv", "ds"},
    {BY_3(OPIMM, 0), "addi", "dsi"},
    {BY_3(OPIMM, 2), "slti", "dsi"},
    {BY_12(OPIMM, 3, 1, 0), "seqz", "ds"},
    {BY_3(OPIMM, 3), "sltiu", "dsi"},
    {BY_12(OPIMM, 4, 0xfff, 0), "not", "ds"},
    {BY_3(OPIMM, 4), "xori", "dsi"},
    {BY_3(OPIMM, 6), "ori", "dsi"},
    {BY_3(OPIMM, 7), "andi", "dsi"},
    {SHIFT(1, 0x00), "slli", "dsh"},
    {SHIFT(5, 0x00), "srli", "dsh"},
    {SHIFT(5, 0x20), "srai", "dsh"},
    {ZEROED(OPIMM_32, 0, CONSTANT), "sext.w", "ds", RV64},
    {BY_3(OPIMM_32, 0), "addiw", "dsi", RV64},
    {BY_7(OPIMM_32, 1, 0x00), "slliw", "dsh", RV64},
    {BY_7(OPIMM_32, 5, 0x00), "srliw", "dsh", RV64},
    {BY_7(OPIMM_32, 5, 0x20), "sraiw", "dsh", RV64},

    {EXACTLY(RISCV_JALR | RISCV_RA << 15), "ret", ""},
    {ZEROED(JALR, 0, CONSTANT | RD), "jr", "s"},
    {WITH(JALR, 0, CONSTANT | RD, RISCV_RA << 7), "jalr", "s"},
    {BY_3(JALR, 0), "jalr", "dsi"},
    {MAJOR | RD, RISCV_JAL, "j", "j"},
    {MAJOR | RD, RISCV_JAL | RISCV_RA << 7, "jal", "j"},
    {ANY(JAL), "jal", "dj"},
    {ZEROED(BRANCH, 0, RS2), "beqz", "sj"},
    {BY_3(BRANCH, 0), "beq", "stj"},
    {ZEROED(BRANCH, 1, RS2), "bnez", "sj"},
    {BY_3(BRANCH, 1), "bne", "stj"},
    {ZEROED(BRANCH, 4, RS2), "bltz", "sj"},
    {ZEROED(BRANCH, 4, RS1), "bgtz", "tj"},
    {BY_3(BRANCH, 4), "blt", "stj"},
    {ZEROED(BRANCH, 5, RS1), "blez", "tj"},
    {ZEROED(BRANCH, 5, RS2), "bgez", "sj"},
    {BY_3(BRANCH, 5), "bge", "stj"},
    {BY_3(BRANCH, 6), "bltu", "stj"},
    {BY_3(BRANCH, 7), "bgeu", "stj"},

    {BY_7(OP, 0, 0x00), "add", "dst"},
    {BY_7_ZEROED(OP, 0, 0x20, RS1), "neg", "dt"},
    {BY_7(OP, 0, 0x20), "sub", "dst"},
    {BY_7(OP, 1, 0x00), "sll", "dst"},
    {BY_7_ZEROED(OP, 2, 0x00, RS2), "sltz", "ds"},
    {BY_7_ZEROED(OP, 2, 0x00, RS1), "sgtz", "dt"},
    {BY_7(OP, 2, 0x00), "slt", "dst"},
    {BY_7_ZEROED(OP, 3, 0x00, RS1), "snez", "dt"},
    {BY_7(OP, 3, 0x00), "sltu", "dst"},
    {BY_7(OP, 4, 0x00), "xor", "dst"},
    {BY_7(OP, 5, 0x00), "srl", "dst"},
    {BY_7(OP, 5, 0x20), "sra", "dst"},
    {BY_7(OP, 6, 0x00), "or", "dst"},
    {BY_7(OP, 7, 0x00), "and", "dst"},
    {BY_7(OP_32, 0, 0x00), "addw", "dst", RV64},
    {BY_7_ZEROED(OP_32, 0, 0x20, RS1), "negw", "dt", RV64},
    {BY_7(OP_32, 0, 0x20), "subw", "dst", RV64},
    {BY_7(OP_32, 1, 0x00), "sllw", "dst", RV64},
    {BY_7(OP_32, 5, 0x00), "srlw", "dst", RV64},
    {BY_7(OP_32, 5, 0x20), "sraw", "dst", RV64},

    {BY_7(OP, 0, 0x01), "mul", "dst"},
    {BY_7(OP, 1, 0x01), "mulh", "dst"},
    {BY_7(OP, 2, 0x01), "mulhsu", "dst"},
    {BY_7(OP, 3, 0x01), "mulhu", "dst"},
    {BY_7(OP, 4, 0x01), "div", "dst"},
    {BY_7(OP, 5, 0x01), "divu", "dst"},
    {BY_7(OP, 6, 0x01), "rem", "dst"},
    {BY_7(OP, 7, 0x01), "remu", "dst"},
    {BY_7(OP_32, 0, 0x01), "mulw", "dst", RV64},
    {BY_7(OP_32, 4, 0x01), "divw", "dst", RV64},
    {BY_7(OP_32, 5, 0x01), "divuw", "dst", RV64},
    {BY_7(OP_32, 6, 0x01), "remw", "dst", RV64},
    {BY_7(OP_32, 7, 0x01), "remuw", "dst", RV64},

    FUSED(0, "fmadd"),
    FUSED(1, "fmsub"),
    FUSED(2, "fnmsub"),
    FUSED(3, "fnmadd"),
    FLOAT(0x00, 0, 0, "fadd", "DSTr"),
    FLOAT(0x01, 0, 0, "fsub", "DSTr"),
    FLOAT(0x02, 0, 0, "fmul", "DSTr"),
    FLOAT(0x03, 0, 0, "fdiv", "DSTr"),
    FLOAT(0x0b, RS2, 0, "fsqrt", "DSr"),
    FLOAT_BY_3(0x04, 0, "fsgnj", "DST"),
    FLOAT_BY_3(0x04, 1, "fsgnjn", "DST"),
    FLOAT_BY_3(0x04, 2, "fsgnjx", "DST"),
    FLOAT_BY_3(0x05, 0, "fmin", "DST"),
    FLOAT_BY_3(0x05, 1, "fmax", "DST"),
    FLOAT_BY_3(0x14, 0, "fle", "dST"),
    FLOAT_BY_3(0x14, 1, "flt", "dST"),
    FLOAT_BY_3(0x14, 2, "feq", "dST"),
    FLOAT(0x1c, FUNCT3 | RS2, 1U << 12, "fclass", "dS"),
    {CONVERSION(0x20, 1), "fcvt.s.d", "DSr"},
    {WIDENING(0x21, 0), "fcvt.d.s", "DS"},
    FLOAT(0x18, RS2, 0U << 20, "fcvt.w", "dSr"),
    FLOAT(0x18, RS2, 1U << 20, "fcvt.wu", "dSr"),
    {CONVERSION(0x60, 2), "fcvt.l.s", "dSr", RV64},
    {CONVERSION(0x60, 3), "fcvt.lu.s", "dSr", RV64},
    {CONVERSION(0x61, 2), "fcvt.l.d", "dSr", RV64},
    {CONVERSION(0x61, 3), "fcvt.lu.d", "dSr", RV64},
    {CONVERSION(0x68, 0), "fcvt.s.w", "Dsr"},
    {CONVERSION(0x68, 1), "fcvt.s.wu", "Dsr"},
    {CONVERSION(0x68, 2), "fcvt.s.l", "Dsr", RV64},
    {CONVERSION(0x68, 3), "fcvt.s.lu", "Dsr", RV64},
    {WIDENING(0x69, 0), "fcvt.d.w", "Ds"},
    {WIDENING(0x69, 1), "fcvt.d.wu", "Ds"},
    {CONVERSION(0x69, 2), "fcvt.d.l", "Dsr", RV64},
    {CONVERSION(0x69, 3), "fcvt.d.lu", "Dsr", RV64},
    {BY_7_ZEROED(OP_FP, 0, 0x70, RS2), "fmv.x.w", "dS"},
    {BY_7_ZEROED(OP_FP, 0, 0x71, RS2), "fmv.x.d", "dS", RV64},
    {BY_7_ZEROED(OP_FP, 0, 0x78, RS2), "fmv.w.x", "Ds"},
    {BY_7_ZEROED(OP_FP, 0, 0x79, RS2), "fmv.d.x", "Ds", RV64},

    ATOMIC(0x00, 0, "amoadd", "dta"),
    ATOMIC(0x01, 0, "amoswap", "dta"),
    ATOMIC(0x02, RS2, "lr", "da"),
    ATOMIC(0x03, 0, "sc", "dta"),
    ATOMIC(0x04, 0, "amoxor", "dta"),
    ATOMIC(0x08, 0, "amoor", "dta"),
    ATOMIC(0x0c, 0, "amoand", "dta"),
    ATOMIC(0x10, 0, "amomin", "dta"),
    ATOMIC(0x14, 0, "amomax", "dta"),
    ATOMIC(0x18, 0, "amominu", "dta"),
    ATOMIC(0x1c, 0, "amomaxu", "dta"),
    {BY_12(MISC_MEM, 0, 0x010, RD | RS1), "pause", ""},
    {BY_12(MISC_MEM, 0, 0x833, RD | RS1), "fence.tso", ""},
    {BY_12(MISC_MEM, 0, 0x0ff, RD | RS1), "fence", ""},
    {ZEROED(MISC_MEM, 0, 15U << 28 | RD | RS1), "fence", "pq"},
    {BY_12(MISC_MEM, 1, 0x000, RD | RS1), "fence.i", ""},

    {BY_12(SYSTEM, 0, 0x000, RD | RS1), "ecall", ""},
    {BY_12(SYSTEM, 0, 0x001, RD | RS1), "ebreak", ""},
    {BY_12(SYSTEM, 0, 0x002, RD | RS1), "uret", ""},
    {BY_12(SYSTEM, 0, 0x102, RD | RS1), "sret", ""},
    {BY_12(SYSTEM, 0, 0x302, RD | RS1), "mret", ""},
    {BY_12(SYSTEM, 0, 0x105, RD | RS1), "wfi", ""},
    {BY_7_ZEROED(SYSTEM, 0, 0x09, RD | RS1 | RS2), "sfence.vma", ""},
    {BY_7_ZEROED(SYSTEM, 0, 0x09, RD | RS2), "sfence.vma", "s"},
    {BY_7_ZEROED(SYSTEM, 0, 0x09, RD), "sfence.vma", "st"},

    {EXACTLY(RISCV_UNIMP), "unimp", ""},
    {BY_12(SYSTEM, 1, 0x001, RD), "fsflags", "s"},
    {BY_12(SYSTEM, 1, 0x001, 0), "fsflags", "ds"},
    {BY_12(SYSTEM, 1, 0x002, RD), "fsrm", "s"},
    {BY_12(SYSTEM, 1, 0x002, 0), "fsrm", "ds"},
    {BY_12(SYSTEM, 1, 0x003, RD), "fscsr", "s"},
    {BY_12(SYSTEM, 1, 0x003, 0), "fscsr", "ds"},
    {ZEROED(SYSTEM, 1, RD), "csrw", "cs"},
    {BY_3(SYSTEM, 1), "csrrw", "dcs"},
    {BY_12(SYSTEM, 2, 0x001, RS1), "frflags", "d"},
    {BY_12(SYSTEM, 2, 0x002, RS1), "frrm", "d"},
    {BY_12(SYSTEM, 2, 0x003, RS1), "frcsr", "d"},
    {BY_12(SYSTEM, 2, 0xc00, RS1), "rdcycle", "d"},
    {BY_12(SYSTEM, 2, 0xc01, RS1), "rdtime", "d"},
    {BY_12(SYSTEM, 2, 0xc02, RS1), "rdinstret", "d"},
    {BY_12(SYSTEM, 2, 0xc80, RS1), "rdcycleh", "d"},
    {BY_12(SYSTEM, 2, 0xc81, RS1), "rdtimeh", "d"},
    {BY_12(SYSTEM, 2, 0xc82, RS1), "rdinstreth", "d"},
    {ZEROED(SYSTEM, 2, RS1), "csrr", "dc"},
    {ZEROED(SYSTEM, 2, RD), "csrs", "cs"},
    {BY_3(SYSTEM, 2), "csrrs", "dcs"},
    {ZEROED(SYSTEM, 3, RD), "csrc", "cs"},
    {BY_3(SYSTEM, 3), "csrrc", "dcs"},
    {BY_12(SYSTEM, 5, 0x001, RD), "fsflagsi", "k"},
    {BY_12(SYSTEM, 5, 0x001, 0), "fsflagsi", "dk"},
    {BY_12(SYSTEM, 5, 0x002, RD), "fsrmi", "k"},
    {BY_12(SYSTEM, 5, 0x002, 0), "fsrmi", "dk"},
    {ZEROED(SYSTEM, 5, RD), "csrwi", "ck"},
    {BY_3(SYSTEM, 5), "csrrwi", "dck"},
    {ZEROED(SYSTEM, 6, RD), "csrsi", "ck"},
    {BY_3(SYSTEM, 6), "csrrsi", "dck"},
    {ZEROED(SYSTEM, 7, RD), "csrci", "ck"},
    {BY_3(SYSTEM, 7), "csrrci", "dck"},
};

/* These rows hold only if rs1 and rs2 are the same, which a mask cannot say. */
static const RiscvMnemonic own_sign[] = {
    FLOAT_BY_3(0x04, 0, "fmv", "DS"),
    FLOAT_BY_3(0x04, 1, "fneg", "DS"),
    FLOAT_BY_3(0x04, 2, "fabs", "DS"),
};

static const RiscvMnemonic *find(const RiscvMnemonic *rows, size_t count, uint32_t word)
{
    for (const RiscvMnemonic *row = rows; row < rows + count; row++)
        if ((word & row->mask) == row->match)
            return row;
    return NULL;
}

const RiscvMnemonic *riscv_mnemonic(uint32_t word, bool is_32_bit)
{
    const RiscvMnemonic *row = NULL;
    if (riscv_source(word, 0) == riscv_source(word, 1))
        row = find(own_sign, G_N_ELEMENTS(own_sign), word);
    if (!row)
        row = find(mnemonics, G_N_ELEMENTS(mnemonics), word);
    if (!row || (row->needs_64_bits && is_32_bit))
        return NULL;
    const bool has_reserved_rounding =
        strchr(row->operands, 'r') && (riscv_funct3(word) == 5 || riscv_funct3(word) == 6);
    return has_reserved_rounding ? NULL : row;
}
