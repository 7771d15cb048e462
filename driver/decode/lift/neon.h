/* The arithmetic of NEON and of scalar floating point, which AArch64 and 32-bit Arm share. A scalar
 * is a vector of one lane. */
#pragma once

#include "driver/decode/lifter.h"

typedef struct {
    Slice bytes; /* If these hold only one element, every lane has that. */
    OperandType type;
} NeonOperand;

typedef struct {
    /* This is the mnemonic of either instruction set, without the letters and suffixes that only
     * give types, such as "qadd" for vqadd.s16 and for sqadd. */
    const char *name;
    bool is_unsigned;
    NeonOperand to, first, second;
    Slice addend;      /* What is accumulated has the type of `to`. */
    bool has_constant; /* The constant stands in for `second`. */
    uint64_t constant;
} NeonInstruction;

bool neon_has_rule(const char *name);
/* The name must have a rule. */
void neon_lift(Lifter *lifter, const NeonInstruction *given);

/* Returns the bits of a number that `type` holds exactly. */
uint64_t neon_float_bits(double value, OperandType type);
/* Repeats the low `size` bytes of `element` to fill 64 bits. */
uint64_t neon_repeated(uint64_t element, uint32_t size);
