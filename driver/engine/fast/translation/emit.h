/* Writes x86-64 instructions. None of them changes the flags, except emit_increment(). */
#pragma once

#include "driver/decode/x86/x86.h"

typedef struct Emitter {
    uint64_t address; /* of the next instruction, in the program */
    uint8_t *bytes;
    uint64_t watched;                     /* an address, or 0 */
    void (*reach)(struct Emitter *which); /* called before the instruction there is written */
} Emitter;

typedef struct {
    uint8_t base, index, scale; /* with REGISTER_PC, the displacement is the whole address */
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

/* Loads are zero-extended. `size` is 1, 4 or 8. */
void emit_load(Emitter *out, uint8_t to, MemoryRef from, uint32_t size);
void emit_store(Emitter *out, MemoryRef to, uint8_t from, uint32_t size);
void emit_exchange(Emitter *out, MemoryRef with, uint8_t which);
void emit_store_constant(Emitter *out, MemoryRef to, uint32_t value);
void emit_address(Emitter *out, uint8_t to, MemoryRef of, uint32_t size);
void emit_constant(Emitter *out, uint8_t to, uint64_t value);
void emit_move(Emitter *out, uint8_t to, uint8_t from);
void emit_move_low_word(Emitter *out, uint8_t to, uint8_t from);
void emit_invert(Emitter *out, uint8_t which);
void emit_top_byte(Emitter *out, uint8_t which); /* shifts it down; `which` is rax to rbx */
void emit_increment(Emitter *out, MemoryRef which);
void emit_prefetch_to_write(Emitter *out, MemoryRef which);
void emit_set_gs(Emitter *out, uint8_t from); /* its base */
void emit_trap(Emitter *out);
void emit_nop(Emitter *out);
void emit_copy(Emitter *out, const uint8_t *bytes, size_t size);
void emit_wide_store(Emitter *out, const WideRegister *wide, uint8_t base, int32_t displacement);
void emit_jump_through(Emitter *out, MemoryRef where);
void emit_call_through(Emitter *out, MemoryRef where);

/* The distance in a jump that has been written. */
typedef struct {
    uint64_t next; /* the address that it counts from */
    uint8_t *bytes;
    uint32_t size;
} Jump;

enum { JUMP_SIZE = 5 };

Jump emit_jump(Emitter *out, uint64_t to);
/* `opcode` is as from x86_branch_opcode(); only X86_JCC ones reach further than 127 bytes. */
Jump emit_branch(Emitter *out, uint8_t opcode, uint64_t to);
/* Loads an address near the instruction's own, which is given with jump_aim(). */
Jump emit_own_address(Emitter *out, uint8_t to);
/* A copy of a branch with a one-byte distance, prefixes included. */
Jump emit_short_copy(Emitter *out, const Instruction *instruction);
/* One store, so that other threads may be running the jump if it is within a cache line. */
void jump_aim(Jump jump, uint64_t to);

/* A copy of an instruction whose operand is relative to the program counter, with `base` in place
 * of that and its displacement. `base` is rax to rdi, and not rsp. */
void emit_rebased(Emitter *out, const Instruction *instruction, uint8_t base);
/* The same operand from the copy's own place. False if that is too far. */
bool emit_relocated(Emitter *out, const Instruction *instruction, uint64_t address);

/* What the bytes of the program's own instructions say. */
uint64_t relative_operand(const Instruction *instruction, uint64_t address);
uint8_t indirect_register(const Instruction *instruction);
uint32_t return_pops(const Instruction *instruction); /* bytes, its address included */
