/* An AArch64 instruction as it is parsed, and the steps that turn it into an Instruction.
 *
 * A64's assembly language spells out every register, element size and addressing mode, while
 * Capstone's operand details are often wrong and change between versions. So an instruction is
 * first disassembled, its text is parsed, and a rule for the mnemonic says what it does with each
 * operand. Each step below needs those before it. */
#pragma once

#include <capstone.h>
#include <glib.h>

#include "driver/decode/aarch64/rules.h"
#include "driver/decode/dependences.h"

/* x0 to x30 carry their own numbers. */
enum { A64_FP = 29, A64_LINK, A64_SP, A64_FLAGS, A64_REGISTER_COUNT };
enum { A64_LENGTH = 4, A64_MAX_OPERANDS = 5, A64_VECTORS = 32 };

#define A64_ALL_REGISTERS ((UINT64_C(1) << A64_REGISTER_COUNT) - 1)

static inline RegisterSet a64_bit(uint8_t number)
{
    return number < A64_REGISTER_COUNT ? UINT64_C(1) << number : 0;
}

typedef struct {
    /* An A64_WORD is a keyword, such as "eq" or "ish". */
    enum { A64_WORD, A64_GENERAL, A64_VECTOR, A64_IMMEDIATE } kind;
    uint8_t number; /* This is a list's first register. The zero register is REGISTER_NONE. */
    uint8_t count;  /* This is the length of a list, or else 1. */
    uint8_t size;   /* A scalar, or one element, takes this many bytes. */
    uint8_t lanes;  /* A scalar has one lane. */
    bool is_packed; /* The operand is written with an arrangement, and no index. */
    bool has_index;
    uint8_t index;
    uint8_t shift; /* This shifts a register. An immediate's shift is already in its value. */
    ShiftKind shift_kind;
    enum { A64_WHOLE, A64_UNSIGNED, A64_SIGNED } extension;
    uint8_t extended_size; /* An extension takes this many of the register's bytes. */
    bool is_read, is_written;
    int64_t value;
} A64Operand;

typedef struct {
    bool is_present;
    uint8_t base;
    A64Operand offset; /* The offset is an immediate or a register. */
    enum { A64_OFFSET, A64_PRE_INDEX, A64_POST_INDEX } mode;
} A64Address;

typedef struct {
    uint32_t word;
    uint64_t address;
    char name[32], operand_text[80];
    uint32_t count;
    A64Operand operands[A64_MAX_OPERANDS]; /* These are the operands before any address. */
    A64Address memory;
    A64Rule rule;
} A64Decoded;

/* Fills in `name` and `operand_text` from `word` and `address`, or returns false. */
bool a64_disassemble(csh capstone, A64Decoded *decoded);
/* Does the same for the extensions that Capstone 4 does not know. */
bool a64_disassemble_extension(A64Decoded *decoded);

void a64_parse_operands(A64Decoded *decoded);

/* Sets `rule`, and the directions of the operands. */
void a64_apply_rule(A64Rules *rules, A64Decoded *decoded);

void a64_describe_operations(const A64Decoded *decoded, Instruction *instruction);
void a64_describe_memory(const A64Decoded *decoded, Instruction *instruction);
void a64_describe_flow(const A64Decoded *decoded, Instruction *instruction);
void a64_describe_registers(const A64Decoded *decoded, Instruction *instruction);
void a64_describe_moves(const A64Decoded *decoded, Instruction *instruction);
void a64_describe_dependences(const A64Decoded *decoded, const Instruction *instruction,
                              Dependences *dependences);

bool a64_condition_holds(const Instruction *instruction, const Registers *registers);

static inline uint32_t a64_word(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline bool a64_has_trait(const A64Decoded *decoded, uint32_t trait)
{
    return decoded->rule.traits & trait;
}

/* Each of `names` has a space on both sides. */
bool a64_is_among(const A64Decoded *decoded, const char *names);
