/* The groups of NEON instructions whose opcodes mean the same on AArch64 and on 32-bit Arm. The
 * opcodes are numbered as on AArch64, and `u` is the bit that mostly selects unsigned lanes. These
 * return false for an opcode that they do not know, or that lacks the operands' size. */
#pragma once

#include "driver/cpu/builder/vectors.h"

bool neon_same_length(Translator *t, uint32_t opcode, bool u, const Vectors *v);
void neon_logic(Translator *t, uint32_t opcode, const Vectors *v);
bool neon_different_lengths(Translator *t, uint32_t opcode, bool u, const Vectors *v);
/* This takes the integer instructions that multiply by one lane. */
bool neon_by_element(Translator *t, uint32_t opcode, bool u, const Vectors *v);
void neon_rounding_doubling(Translator *t, bool subtracts, const Vectors *v);
void neon_dot_product(Translator *t, bool u, const Vectors *v);
/* `encoded` is the field that has both the size and the amount. */
bool neon_shift(Translator *t, uint32_t opcode, bool u, uint32_t encoded, const Vectors *v);
bool neon_immediate(Translator *t, uint32_t cmode, bool op, uint32_t bits, const Vectors *v);
/* This takes the integer instructions with one source. */
bool neon_unary(Translator *t, uint32_t opcode, bool u, const Vectors *v);
/* The opcodes 0 to 4 compare with zero: greater, not less, equal, not greater, and less. */
void neon_compare_with_zero(Translator *t, uint32_t opcode, bool is_float, const Vectors *v);

typedef enum { PERMUTE_UNZIP = 1, PERMUTE_TRANSPOSE, PERMUTE_ZIP } Permutation;
/* Puts one of the permutation's two results at `d`, from the operands of append_joined(). */
void neon_permute(Translator *t, Permutation kind, uint32_t part, uint32_t d, const Vectors *v);

/* A load or store of up to four registers, whose `v` describes one of them. */
typedef struct {
    bool loads;
    Address address;
    uint32_t registers[4];
    uint32_t register_count;
    uint32_t members; /* The registers take turns in memory in groups of so many. */
    Vectors v;
} Structures;

/* These return the number of bytes that are accessed. */
uint32_t neon_whole_structures(Translator *t, const Structures *s);
uint32_t neon_one_structure(Translator *t, const Structures *s, uint32_t lane);
uint32_t neon_repeated_structure(Translator *t, const Structures *s);
