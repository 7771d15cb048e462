/* The intermediate representation on which the passes work: of each instruction, only its control
 * flow and how it moves pointers. */
#pragma once

#include "driver/typeinfer/abstract_value.h"
#include "driver/typeinfer/module_context.h"

enum { IR_MAX_MOVES = 16 }; /* There is room for a list of all registers, and its base. */

typedef struct {
    uint64_t address, next;
    uint64_t target; /* This is 0 except for a direct branch, jump or call. */
    DecodeMode next_mode;
    Flow flow;
    RegisterSet reads, writes; /* A call writes every register that is not preserved. */
    uint8_t move_count, operand_count;
    Move moves[IR_MAX_MOVES];
    /* A move that loads or stores does so this many bytes into the memory operand. */
    uint8_t distances[IR_MAX_MOVES];
    MemoryOperand operands[INSTRUCTION_MAX_OPERANDS];
    bool goes_on; /* Control may fall through to the next instruction. */
    bool is_nop, is_predicated;
    bool has_many_addresses; /* The instruction is a gather, or is repeated. */
    uint8_t taken_when, tested;

    bool is_target;       /* A branch or jump in the function leads here. */
    AbstractValue sp, fp; /* frame_layout_find() sets these to the values before the instruction. */
} IrInstruction;

/* `mode` is the `next_mode` of the instruction that falls into this one, or else 0. */
void ir_decode(ModuleContext *context, uint64_t address, DecodeMode mode,
               IrInstruction *instruction);
/* Decodes all the instructions in `spans`, and skips the data among them. The caller frees the
 * array. */
GArray *ir_decode_all(ModuleContext *context, const GArray *spans);
/* Returns the instruction that starts at `address`, or NULL. */
IrInstruction *ir_find(GArray *instructions, uint64_t address);
/* Returns the instruction into which control falls, or NULL. */
IrInstruction *ir_next(GArray *instructions, IrInstruction *instruction);
/* Returns the target of a branch or jump within the function, or NULL. */
IrInstruction *ir_target(GArray *instructions, const IrInstruction *instruction);

static inline bool register_in(RegisterSet set, uint8_t number)
{
    return number < REGISTER_COUNT && (set >> number & 1);
}

static inline RegisterSet register_bit(uint8_t number)
{
    return (RegisterSet)1 << number;
}
