/* Turns one instruction into the interpreter's Ops. */
#pragma once

#include "driver/cpu/builder/translator.h"

typedef struct {
    const uint8_t *bytes;
    uint32_t length;
    uint64_t address;
    DecodeMode mode, next_mode;
} Encoded;

/* Writes up to INSTRUCTION_MAX_OPS, and returns their number. Unless the instruction jumps, they go
 * on to the Op after them. They check the instruction's Features, unless `checked` has those, and
 * add them to it. An instruction that is not known becomes an op_decline. */
uint32_t translate_instruction(CpuModel model, const Encoded *instruction, uint32_t *checked,
                               Op *ops);
