/* Reads the fields of a 32-bit RISC-V instruction, and expands a compressed one to 32 bits. */
#pragma once

#include <stdbool.h>

#include "driver/decode/bits.h"

/* A register's number is that of its name: x0 to x31. */
enum { RISCV_ZERO, RISCV_RA, RISCV_SP, RISCV_FP = 8, RISCV_A0 = 10, RISCV_A7 = 17 };
enum { RISCV_REGISTER_COUNT = 32 };

/* The major opcodes: an instruction's low 7 bits. */
enum {
    RISCV_LOAD = 0x03,
    RISCV_LOAD_FP = 0x07,
    RISCV_MISC_MEM = 0x0f,
    RISCV_OPIMM = 0x13,
    RISCV_AUIPC = 0x17,
    RISCV_OPIMM_32 = 0x1b,
    RISCV_STORE = 0x23,
    RISCV_STORE_FP = 0x27,
    RISCV_AMO = 0x2f,
    RISCV_OP = 0x33,
    RISCV_LUI = 0x37,
    RISCV_OP_32 = 0x3b,
    RISCV_MADD = 0x43,
    RISCV_OP_FP = 0x53,
    RISCV_BRANCH = 0x63,
    RISCV_JALR = 0x67,
    RISCV_JAL = 0x6f,
    RISCV_SYSTEM = 0x73,
};

/* This instruction, a write to the cycle counter, is defined to be illegal. */
#define RISCV_UNIMP 0xc0001073U

/* Extracts bits `high` down to `low`. */
static inline uint32_t riscv_bits(uint32_t word, uint32_t high, uint32_t low)
{
    return word >> low & (uint32_t)bits_low(high - low + 1);
}

static inline uint32_t riscv_major(uint32_t word)
{
    return riscv_bits(word, 6, 0);
}

static inline uint32_t riscv_funct3(uint32_t word)
{
    return riscv_bits(word, 14, 12);
}

static inline uint8_t riscv_rd(uint32_t word)
{
    return (uint8_t)riscv_bits(word, 11, 7);
}

/* Returns rs1, rs2 or rs3 for an index of 0, 1 or 2. */
static inline uint8_t riscv_source(uint32_t word, uint32_t index)
{
    static const uint8_t lowest[] = {15, 20, 27};
    return (uint8_t)(word >> lowest[index] & 31);
}

/* Returns the signed immediate in the major opcode's format, or 0 for an atomic, which has none. */
int64_t riscv_immediate(uint32_t word);

/* Returns an instruction's length in bytes, from its first byte. */
uint32_t riscv_length(uint8_t first);

/* Returns 0, which is no instruction, if the encoding is reserved. */
uint32_t riscv_expand(uint16_t compressed, bool is_32_bit);
