/* What the engines need to know of x86-64 beyond an Instruction. */
#pragma once

#include "driver/decode/instruction.h"

/* General registers carry the number that encodes them. */
typedef enum {
    X86_RAX,
    X86_RCX,
    X86_RDX,
    X86_RBX,
    X86_RSP,
    X86_RBP,
    X86_RSI,
    X86_RDI,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
    X86_R12,
    X86_R13,
    X86_R14,
    X86_R15,
    X86_FLAGS,
    X86_FS_BASE,
    X86_GS_BASE,
    X86_REGISTER_COUNT,
} X86Register;

enum { X86_TRAP_FLAG = 1 << 8 };
enum { X86_ADDRESS_SIZE = 0x67, X86_JCC = 0x70, X86_LOOPNE = 0xe0, X86_JRCXZ = 0xe3 };

/* Returns the opcode of a conditional branch's short form: X86_JCC plus a condition, or one from
 * X86_LOOPNE to X86_JRCXZ. */
uint8_t x86_branch_opcode(const Instruction *instruction);
/* Returns the condition of a cmov or fcmov, in the four bits that jcc and setcc use for it. */
uint8_t x86_move_condition(const Instruction *instruction);
/* Decides by the flags and rcx, so it works even if the branch's target is the next instruction. It
 * takes a conditional move too. */
bool x86_branch_was_taken(const Instruction *instruction, const Registers *registers);

/* Encodes one instruction that stores the first `wide->bytes` of a register at base + displacement
 * and changes nothing else, and returns its length. It needs no processor feature beyond those of
 * the instruction that named the register. `wide` is one that an Instruction holds; any other size
 * is rounded up to that of a store. */
uint32_t x86_encode_wide_store(const WideRegister *wide, X86Register base, int32_t displacement,
                               uint8_t code[INSTRUCTION_MAX_BYTES]);
