/* A parsed instruction, and the steps that turn it into an Instruction, in their order. */
#pragma once

#include <string.h>

#include "driver/decode/arm/rules.h"
#include "driver/decode/arm/syntax.h"
#include "driver/decode/arm/text.h"
#include "driver/decode/dependences.h"
#include "driver/decode/instruction_text.h"

typedef struct {
    ArmEncoding encoding;
    uint32_t address;
    ArmWords words; /* This text has no condition. */
    /* The syntax is normalised. The base of a list has moved to `address`, an operand that is both
     * result and source appears twice, and the name has lost the s that sets the flags. */
    ArmSyntax syntax;
    /* This is NULL for an unclassified instruction, to which no step applies. */
    const ArmRule *rule;
    uint8_t results; /* This many operands, from the first on, are results. */
    bool sets_flags;
    bool is_constant; /* The result is the same whatever the sources hold. */
} ArmDecoded;

void arm_describe_operations(const ArmDecoded *decoded, Instruction *instruction);
void arm_describe_memory(const ArmDecoded *decoded, Instruction *instruction);
void arm_describe_flow(const ArmDecoded *decoded, Instruction *instruction);
void arm_describe_registers(const ArmDecoded *decoded, Instruction *instruction);
void arm_describe_moves(const ArmDecoded *decoded, Instruction *instruction);
void arm_describe_dependences(const ArmDecoded *decoded, const Instruction *instruction,
                              Dependences *dependences);

static inline bool arm_has(const ArmDecoded *decoded, uint32_t traits)
{
    return decoded->rule->traits & traits;
}

/* Each of `names` has a space on both sides. */
static inline bool arm_is_among(const ArmDecoded *decoded, const char *names)
{
    return mnemonic_is_among(decoded->syntax.name, names);
}

bool arm_writes_register(const ArmDecoded *decoded, uint8_t number);
/* Returns the value that reading the pc gives, relative to the next instruction. In Thumb, the pc
 * is rounded down to a word before a constant is added. */
int32_t arm_pc_distance(const ArmDecoded *decoded, bool with_constant);
/* Returns what write-back adds to the base, provided that it is a constant. */
int32_t arm_base_step(const ArmDecoded *decoded);
bool arm_reads_flags(const ArmDecoded *decoded);
