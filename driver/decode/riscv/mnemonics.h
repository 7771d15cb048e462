/* Lists the valid 32-bit instructions of RV32G and RV64G, and how each is written. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t mask, match;
    const char *name; /* An atomic's name lacks the suffix for its ordering, such as .aq. */
    /* There is a letter for each operand:
     *   d s t    rd, rs1 and rs2, as general registers
     *   D S T U  rd, rs1, rs2 and rs3, as floating-point registers
     *   i n      the signed immediate; n is always in decimal
     *   h u k    a shift's amount, the upper 20 bits, and a constant in place of rs1
     *   m a      an address with an offset, and one without
     *   j        the target of a jump or a branch
     *   c        a control and status register (CSR)
     *   p q      the accesses that a fence orders: those before it, and those after it
     *   r        the rounding mode */
    const char *operands;
    bool needs_64_bits;
} RiscvMnemonic;

/* Returns NULL if `word` is not an instruction. Only the decoder limits RV32's shifts to 31. */
const RiscvMnemonic *riscv_mnemonic(uint32_t word, bool is_32_bit);
