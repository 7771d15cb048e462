/* Says what each RISC-V instruction of the I, M, A, F, D, Zicsr and privileged sets does. */
#pragma once

#include "driver/decode/instruction.h"

enum {
    RISCV_NO_OPERATION = OPERATION_COUNT,
    RISCV_TYPE_XLEN = TYPE_COUNT, /* This is an integer as wide as a register. */
    RISCV_TYPE_FORMAT,            /* This is the floating-point type in bits 26 and 25. */
    RISCV_TYPE_ACCESS,            /* This is an integer as wide as the memory access. */
};

typedef struct {
    uint32_t mask, match;
    /* There is a letter for each of rd, rs1, rs2 and rs3: x for a general register, f for a
     * floating-point one, and a dot or nothing if the field names neither. */
    char registers[5];
    uint8_t class; /* InstructionClass */
    uint8_t kind;  /* OperationKind, or RISCV_NO_OPERATION */
    uint8_t type;  /* OperandType, or a RISCV_TYPE */
} RiscvRule;

/* For an invalid 32-bit instruction, the result may be NULL or any rule. */
const RiscvRule *riscv_rule(uint32_t word);
