/* What A32's and Thumb's multiplications, and their instructions for packed data and bit fields,
 * do. The registers are none of them the pc, and `c` is X_ZERO if nothing is accumulated. */
#pragma once

#include "driver/cpu/builder/translator.h"

/* For a result of 64 bits, `d` is its high word and `c` its low one. */
typedef struct {
    uint32_t d, a, b, c;
} ArmOperands;

bool arm_multiply(Translator *t, ArmOperands r, bool subtracts, bool sets_flags);
bool arm_multiply_long(Translator *t, ArmOperands r, bool is_signed, bool accumulates);
bool arm_multiply_add_add(Translator *t, ArmOperands r);
/* The flags say which halves are taken. */
bool arm_multiply_halves(Translator *t, ArmOperands r, bool a_top, bool b_top, bool is_long);
bool arm_multiply_word_by_half(Translator *t, ArmOperands r, bool b_top);
bool arm_multiply_dual(Translator *t, ArmOperands r, bool swaps, bool subtracts, bool is_long);
bool arm_multiply_top(Translator *t, ArmOperands r, bool subtracts, bool rounds);
bool arm_divide(Translator *t, ArmOperands r, bool is_signed);
bool arm_sum_of_differences(Translator *t, ArmOperands r);

/* This adds or subtracts `a`, perhaps doubled, to or from `b`. */
bool arm_saturating_sum(Translator *t, ArmOperands r, bool subtracts, bool doubles);
/* `bits` is the field that has the width. */
bool arm_saturate(Translator *t, uint32_t d, uint32_t a, uint32_t bits, bool is_signed);
bool arm_saturate_halves(Translator *t, uint32_t d, uint32_t a, uint32_t bits, bool is_signed);
/* The form is one of A32's opcodes: add16, asx, sax, sub16, add8 and, as 7, sub8. `flags` has
 * ParallelFlags. */
bool arm_parallel(Translator *t, ArmOperands r, uint32_t form, uint32_t flags);
bool arm_select_bytes(Translator *t, ArmOperands r);
bool arm_pack(Translator *t, ArmOperands r, bool takes_top, uint32_t amount);
/* This adds `bits` bits of `b`, rotated right by whole bytes, to `a`. 0 bits stands for one byte in
 * each half. */
bool arm_extend(Translator *t, ArmOperands r, uint32_t bits, bool is_signed, uint32_t bytes);

typedef enum { REVERSE_WORD, REVERSE_HALVES, REVERSE_BITS, REVERSE_SIGNED_HALF } Reversal;
bool arm_reverse(Translator *t, Reversal reversal, uint32_t d, uint32_t a);
bool arm_insert_field(Translator *t, uint32_t d, uint32_t a, uint32_t low, uint32_t high);
bool arm_extract_field(Translator *t, uint32_t d, uint32_t a, uint32_t low, uint32_t width,
                       bool is_signed);
