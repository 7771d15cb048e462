/* An encoder for the x86-64 instructions that translations are made of. None of them changes the
 * flags, except that of emit_increment(). */
#pragma once

#include "driver/decode/x86/x86.h"

typedef struct Emitter {
    uint64_t address; /* The address of the next instruction in the program. */
    uint8_t *bytes;
    /* If this is not 0, `reach` is called just before an instruction is written at this address. */
    uint64_t watched;
    void (*reach)(struct Emitter *which);
} Emitter;

typedef struct {
    /* With a base of REGISTER_PC, the displacement is the whole address. */
    uint8_t base, index, scale;
    uint8_t segment;
    int64_t displacement;
} MemoryRef;

static inline MemoryRef memory_at(uint8_t base, int64_t displacement)
{
    return (MemoryRef){base, REGISTER_NONE, 1, REGISTER_NONE, displacement};
}

static inline MemoryRef memory_in_context(uint64_t offset)
{
    return (MemoryRef){REGISTER_NONE, REGISTER_NONE, 1, X86_GS_BASE, (int64_t)offset};
}

/* Loads are zero-extended. `size` is 1, 2, 4 or 8. */
void emit_load(Emitter *out, uint8_t to, MemoryRef from, uint32_t size);
void emit_store(Emitter *out, MemoryRef to, uint8_t from, uint32_t size);
void emit_exchange(Emitter *out, MemoryRef with, uint8_t which);
void emit_store_constant(Emitter *out, MemoryRef to, uint32_t value);
/* Stores a word that is 1 if a condition holds, as x86_move_condition() gives it, and otherwise 0.
 */
void emit_store_condition(Emitter *out, MemoryRef to, uint8_t condition);
/* Stores a word that has the MXCSR. */
void emit_store_mxcsr(Emitter *out, MemoryRef to);
void emit_push_constant(Emitter *out, int32_t value);
void emit_address(Emitter *out, uint8_t to, MemoryRef of, uint32_t size);
void emit_constant(Emitter *out, uint8_t to, uint64_t value);
void emit_move(Emitter *out, uint8_t to, uint8_t from);
void emit_move_low_word(Emitter *out, uint8_t to, uint8_t from);
void emit_invert(Emitter *out, uint8_t which);
/* Replaces a register, from rax to rbx, with its top byte. */
void emit_top_byte(Emitter *out, uint8_t which);
void emit_increment(Emitter *out, MemoryRef which);
void emit_prefetch_to_write(Emitter *out, MemoryRef which);
void emit_set_gs(Emitter *out, uint8_t from); /* Sets the base of gs. */
void emit_trap(Emitter *out);
void emit_nop(Emitter *out);
void emit_copy(Emitter *out, const uint8_t *bytes, size_t size);
void emit_wide_store(Emitter *out, const WideRegister *wide, uint8_t base, int32_t displacement);
void emit_jump_through(Emitter *out, MemoryRef where);
void emit_call_through(Emitter *out, MemoryRef where);

/* The displacement of a jump that has been written, which jump_aim() can change. */
typedef struct {
    uint64_t next; /* The displacement counts from this address. */
    uint8_t *bytes;
    uint32_t size;
} Jump;

enum { JUMP_SIZE = 5 };

Jump emit_jump(Emitter *out, uint64_t to);
/* `opcode` comes from x86_branch_opcode(). Only those of X86_JCC reach further than 127 bytes. */
Jump emit_branch(Emitter *out, uint8_t opcode, uint64_t to);
/* Loads an address relative to the program counter. The address is filled in with jump_aim(). */
Jump emit_own_address(Emitter *out, uint8_t to);
/* Copies a branch that has a one-byte displacement, with its prefixes. */
Jump emit_short_copy(Emitter *out, const Instruction *instruction);
/* Points a jump at `to`. This is a single store, so other threads may be running the jump if its
 * displacement lies within one cache line. */
void jump_aim(Jump jump, uint64_t to);

/* Copies an instruction that has an operand relative to the program counter, so that the operand's
 * address is taken from the register `base` instead. That must be rax to rdi, but not rsp. */
void emit_rebased(Emitter *out, const Instruction *instruction, uint8_t base);
/* Copies the instruction at `address`, and adjusts a relative operand so that it names the same
 * memory. Returns false if that is out of reach. */
bool emit_relocated(Emitter *out, const Instruction *instruction, uint64_t address);

/* These three read the bytes of the program's own instructions: the address of a relative operand,
 * the register that a jump or call goes through, and how far a return moves the stack pointer. */
uint64_t relative_operand(const Instruction *instruction, uint64_t address);
uint8_t indirect_register(const Instruction *instruction);
uint32_t return_pops(const Instruction *instruction);
