/* Reads and writes the operands of an Arm instruction that is being lifted. */
#pragma once

#include "driver/decode/arm/decoded.h"
#include "driver/decode/lifter.h"

enum { ARM_WORD = 4, ARM_ALL_FLAGS = FLAGS_CARRY | FLAGS_OTHER };

typedef struct {
    Lifter *lifter;
    const ArmDecoded *decoded;
    const Instruction *instruction;
    const ArmSyntax *syntax;
    const char *name;
} ArmLifting;

/* Returns a vector register, or the one lane of it that the operand names. */
Slice arm_vector_bytes(const ArmOperand *operand, uint32_t lane_size);
/* Returns a whole register, or a constant as a word. The pc is a value from outside. */
Slice arm_source(const ArmLifting *at, uint32_t index);
/* Returns the last operand, after its shift. */
Slice arm_shifted_source(const ArmLifting *at);
/* Cuts or extends the value as lift_assign() does. A write of the pc is a branch. */
void arm_write(const ArmLifting *at, uint32_t index, Slice value, bool is_signed);

/* Returns the groups of flags that the instruction's condition reads. */
uint8_t arm_condition_flags(const ArmDecoded *decoded);
/* As lift_set_flags(). If the instruction has a condition, the flags depend on that too. */
void arm_set_flags(const ArmLifting *at, uint8_t flags, OperandType type, Slice first,
                   Slice second);
