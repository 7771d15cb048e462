/* The intermediate representation on which the passes work: of each instruction, only its control
 * flow and how it moves pointers. */
#pragma once

#include "driver/typeinfer/abstract_value.h"
#include "driver/typeinfer/module_context.h"

enum { IR_MAX_MOVES = 16 }; /* a list of all registers, and its base */

/* What the walks need of an instruction. */
typedef struct {
    uint64_t address, next;
    uint64_t target; /* of a direct branch, jump or call, else 0 */
    DecodeMode next_mode;
    Flow flow;
    RegisterSet reads, writes; /* a call writes all that is not preserved */
    uint8_t move_count, operand_count;
    Move moves[IR_MAX_MOVES];
    uint8_t distances[IR_MAX_MOVES]; /* into the memory operand, for those that load or store */
    MemoryOperand operands[INSTRUCTION_MAX_OPERANDS];
    bool goes_on; /* the next instruction may follow it */
    bool is_nop, is_predicated;
    bool has_many_addresses; /* a gather, or repeated */
    uint8_t taken_when, tested;

    bool is_target;       /* of a branch or jump in its function */
    AbstractValue sp, fp; /* before it, once the frame has been traced */
} IrInstruction;

/* `mode` is the `next_mode` of the step that falls into it, or else 0. */
void ir_decode(ModuleContext *context, uint64_t address, DecodeMode mode,
               IrInstruction *instruction);
/* All those of some spans, in order, without the data that lies among them. */
GArray *ir_decode_all(ModuleContext *context, const GArray *spans);
/* The one that starts at `address`, or NULL. */
IrInstruction *ir_find(GArray *instructions, uint64_t address);
/* The one that control falls into, or NULL. */
IrInstruction *ir_next(GArray *instructions, IrInstruction *instruction);
/* The one that it branches or jumps to, or NULL. */
IrInstruction *ir_target(GArray *instructions, const IrInstruction *instruction);

static inline bool register_in(RegisterSet set, uint8_t number)
{
    return number < REGISTER_COUNT && (set >> number & 1);
}

static inline RegisterSet register_bit(uint8_t number)
{
    return (RegisterSet)1 << number;
}
