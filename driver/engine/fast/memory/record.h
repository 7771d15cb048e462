/* The records of instructions whose values take more than an address calculation. They hold
 * registers, from which instruction_capture() works the values out:
 *
 *   the general registers that it needs, its mask, its gather indices, and for a repeated
 *   instruction the same general registers afterwards
 *
 * The record of a system call is its number. */
#pragma once

#include "driver/program/code.h"

typedef struct {
    uint16_t registers;
    uint32_t mask, gather_index, after, end; /* offsets in words, the header included */
} RawLayout;

bool record_is_raw(const Instruction *instruction, bool addresses);
RawLayout record_raw_layout(const Instruction *instruction);
uint32_t record_tag(const BasicBlock *block, bool addresses, bool taken);

/* The values that an instruction set out with, and those that it ended with. */
void record_capture(const Site *site, const uint64_t *record, const Registers *now,
                    uint64_t values[INSTRUCTION_MAX_VALUES]);
void record_values(const Site *site, const uint64_t *record, uint64_t fs_base,
                   uint64_t values[INSTRUCTION_MAX_VALUES]);
/* Writes the part that follows a repeated instruction. */
void record_finish(const Site *site, uint64_t *record, const Registers *after);
