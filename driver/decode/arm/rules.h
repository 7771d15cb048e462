/* Says what each mnemonic does. A rule serves a family of mnemonics. */
#pragma once

#include "driver/decode/instruction.h"

typedef enum {
    /* These describe the operands. The first is the only result, unless one of the next three says
     * otherwise. */
    ARM_NO_RESULT = 1 << 0,
    ARM_TWO_RESULTS = 1 << 1,
    ARM_TWO_IF_PAIR = 1 << 2,  /* An example is vmov r0, r1, d0. */
    ARM_ACCUMULATES = 1 << 3,  /* The results are read too. */
    ARM_BINARY = 1 << 4,       /* With only two operands, the first is a source too. */
    ARM_SELF_CANCELS = 1 << 5, /* The result is constant if both sources are one register. */
    /* These describe the flags. */
    ARM_MAY_SET = 1 << 6, /* The instruction sets the flags if an s follows its name. */
    ARM_SETS = 1 << 7,
    ARM_ARITHMETIC = 1 << 8, /* The flags that are set include C and V. */
    ARM_USES_CARRY = 1 << 9,
    ARM_SETS_Q = 1 << 10,
    ARM_SETS_GE = 1 << 11,
    ARM_USES_GE = 1 << 12,
    /* These describe memory accesses. */
    ARM_LOADS = 1 << 13,
    ARM_STORES = 1 << 14,
    ARM_EXCLUSIVE = 1 << 15,
    ARM_LIST = 1 << 16, /* The base is the first operand, or else sp with write-back. */
    ARM_DOWNWARDS = 1 << 17,
    ARM_SKIPS_FIRST = 1 << 18, /* The list lies a word higher than usual, as for ldmib and ldmda. */
    ARM_PADDED = 1 << 19,      /* Write-back passes one more word than is accessed. */
    ARM_STRUCTURES = 1 << 20,  /* This marks vld1 to vst4. */
    /* These describe the lanes, which otherwise fill the result with elements of the mnemonic's
     * type. */
    ARM_WIDENS = 1 << 21,
    ARM_NARROWS = 1 << 22,
    ARM_BITWISE = 1 << 23, /* The lanes are i64, whatever the mnemonic says. */
} ArmTrait;

/* These extend OperandType with the mnemonic's own type, and the types of twice and half its
 * size. */
enum { ARM_SAME = TYPE_COUNT, ARM_TWICE, ARM_HALF };

typedef struct {
    const char *names;      /* The names are separated by spaces. */
    InstructionClass class; /* CLASS_FLOAT stands for the vector classes too. */
    uint32_t traits;
    Operation operations[INSTRUCTION_MAX_OPERATIONS]; /* These are for one lane. */
    /* This many bytes are transferred, or with 0 the whole of each register or element. */
    uint8_t size;
} ArmRule;

/* Each table ends with a rule that has no names. */
extern const ArmRule arm_core_rules[], arm_vector_rules[];

#define ARM_OP(count, kind, type)                                                                  \
    {                                                                                              \
        OPERATION_##kind, type, count                                                              \
    }
