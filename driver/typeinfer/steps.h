/* A module's code as the inference walks it. Addresses here, and in the rest of this folder below
 * inference.c and receipt.c, are the file's own. */
#pragma once

#include "driver/decode/decoder.h"
#include "driver/typeinfer/value.h"

/* A module that is being surveyed. */
typedef struct {
    const Module *module;
    Binary *binary;
    bool has_dwarf; /* its debug information may be opened */
    Decoder *decoder;
    const Convention *convention;
    uint64_t global_pointer; /* 0 if there is none */
    GStringChunk *names;
    GHashTable *endings;  /* Function → whether it never returns, plus 1 */
    GHashTable *readings; /* Locals or Function → Reading */
    GHashTable *trails;   /* where one starts → Trail */
} Ground;

static inline bool ground_has_link(const Ground *ground)
{
    return ground->convention->link != REGISTER_NONE;
}

enum { STEP_MAX_MOVES = 16 }; /* a list of all registers, and its base */

/* What the walks need of an instruction. */
typedef struct {
    uint64_t address, next;
    uint64_t target; /* of a direct branch, jump or call, else 0 */
    DecodeMode next_mode;
    Flow flow;
    RegisterSet reads, writes; /* a call writes all that is not preserved */
    uint8_t move_count, operand_count;
    Move moves[STEP_MAX_MOVES];
    uint8_t distances[STEP_MAX_MOVES]; /* into the memory operand, for those that load or store */
    MemoryOperand operands[INSTRUCTION_MAX_OPERANDS];
    bool goes_on; /* the next instruction may follow it */
    bool is_nop, is_predicated;
    bool is_spread; /* a gather, or repeated */
    uint8_t taken_when, tested;

    bool is_target; /* of a branch or jump in its function */
    Value sp, fp;   /* before it, once the frame has been traced */
} Step;

/* `mode` is the `next_mode` of the step that falls into it, or else 0. */
void step_decode(Ground *ground, uint64_t address, DecodeMode mode, Step *step);
/* All those of some spans, in order, without the data that lies among them. */
GArray *steps_decode(Ground *ground, const GArray *spans);
/* The one that starts at `address`, or NULL. */
Step *steps_find(GArray *steps, uint64_t address);
/* The one that control falls into, or NULL. */
Step *steps_next(GArray *steps, Step *step);
/* The one that it branches or jumps to, or NULL. */
Step *steps_target(GArray *steps, const Step *step);

/* Where a call of `address` leads: past the stub, if the module has the function itself. */
uint64_t callee_entry(Ground *ground, uint64_t address);
/* Whether it is a function of the C library that returns its first argument. */
bool callee_returns_argument(Ground *ground, uint64_t address);

static inline bool register_in(RegisterSet set, uint8_t number)
{
    return number < REGISTER_COUNT && (set >> number & 1);
}

static inline RegisterSet register_bit(uint8_t number)
{
    return (RegisterSet)1 << number;
}

/* The address of a memory operand, given the values of the registers. */
Value step_address(const Ground *ground, const Step *step, uint32_t operand,
                   const Value *registers);
/* What one of its moves gives. `loaded` has what each of them finds in memory, or is NULL. */
Value step_result(const Ground *ground, const Step *step, uint32_t index, const Value *registers,
                  const Value *loaded);
/* Applies a step to the registers. */
void step_apply(const Ground *ground, const Step *step, Value *registers, const Value *loaded);
