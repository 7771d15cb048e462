/* Wraps Capstone as a pure function from an instruction's bytes and condition to its text. */
#pragma once

#include <capstone.h>
#include <glib.h>

#include "driver/decode/arm/arm.h"

enum { ARM_ALWAYS = 14, ARM_VARIANTS = 3 };

typedef struct {
    csh handles[2][ARM_VARIANTS]; /* The handles for A32 come first, then those for Thumb. */
    cs_insn *scratch;
} ArmText;

typedef struct {
    uint32_t bits; /* The first halfword of a wide Thumb instruction is the high one. */
    uint8_t length;
    bool is_thumb, in_it_block;
    uint8_t condition;
} ArmEncoding;

typedef struct {
    char mnemonic[32]; /* The mnemonic has no .w or .n. */
    char operands[160];
} ArmWords;

bool arm_text_open(ArmText *text, GError **error);
void arm_text_close(ArmText *text);

/* The condition shows in the mnemonic, unless it is ARM_ALWAYS. */
bool arm_text_read(ArmText *text, const ArmEncoding *encoding, uint32_t address, ArmWords *words);
