/* An instruction as Zydis sees it, and the steps that turn it into an Instruction. Each step is a
 * file, and they run in the order of their declarations. */
#pragma once

#include <Zydis/Zydis.h>

#include "driver/decode/dependences.h"
#include "driver/decode/x86/rules.h"
#include "driver/decode/x86/x86.h"

#define X86_BIT(number) ((RegisterSet)1 << (number))
#define X86_ALL_REGISTERS (X86_BIT(X86_REGISTER_COUNT) - 1)

typedef struct {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* The visible operands come first. */
    const X86Rule *rule;
} X86Decoded;

/* Sets `class` and `operations`. */
void x86_describe_operations(const X86Decoded *decoded, Instruction *instruction);

/* Sets the shape, the masks, the memory operands and `needs`. An instruction whose accesses cannot
 * be described is left with none, and becomes unclassified. */
void x86_describe_memory(const X86Decoded *decoded, Instruction *instruction);

/* Sets `flow` and `target`. */
void x86_describe_flow(const X86Decoded *decoded, Instruction *instruction);

/* Sets `reads`, `writes` and `overwrites`. */
void x86_describe_registers(const X86Decoded *decoded, Instruction *instruction);

/* Sets `moves` and `taken`. */
void x86_describe_moves(const X86Decoded *decoded, Instruction *instruction);

/* Dependences are found apart from the other steps, since few callers need them. */
void x86_describe_dependences(const X86Decoded *decoded, const Instruction *instruction,
                              Dependences *dependences);

/* Tells whether the mnemonic, without a leading v, is one of `names`. Each of those has a space on
 * both sides, and a final * stands for any ending. */
bool x86_is_among(const X86Decoded *decoded, const char *names);

uint32_t x86_lane_count(const X86Decoded *decoded);

/* Tells whether the result is the same whatever the sources hold, as in `xor eax, eax`. */
bool x86_is_constant(const X86Decoded *decoded);

/* Returns the X86Register that a general register is part of, or REGISTER_NONE for any other. */
uint8_t x86_general_register(ZydisRegister name);

/* Returns the X86Register that holds a segment's base, or REGISTER_NONE if the base is always 0. */
uint8_t x86_segment_base(ZydisRegister name);

static inline bool x86_has_trait(const X86Decoded *decoded, uint32_t trait)
{
    return (decoded->rule->traits & trait) != 0;
}

/* The instruction must have visible operands. */
static inline const ZydisDecodedOperand *x86_last_operand(const X86Decoded *decoded)
{
    return &decoded->operands[decoded->info.operand_count_visible - 1];
}
