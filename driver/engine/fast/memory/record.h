/* The format of raw records. An ordinary record holds the addresses that a basic block accessed.
 * Where those take more than an address calculation, the instruction gets a raw record, of the
 * registers from which instruction_capture() works its values out.
 *
 * After the header come the general registers that the instruction needs, its mask, its gather
 * indices, and for a repeated instruction the same general registers as they were afterwards. In
 * both kinds of record, any captured operands come last. The record of a system call holds only the
 * call's number. */
#pragma once

#include "driver/program/code.h"

typedef struct {
    uint16_t registers;
    uint32_t mask, gather_index, after, end; /* These offsets count words from the header. */
} RawLayout;

bool record_is_raw(const Instruction *instruction, bool addresses);
RawLayout record_raw_layout(const Instruction *instruction);
/* Returns the offset of the captured operands, in words from the header. */
uint32_t record_first_captured(const BasicBlock *block, bool addresses);
uint32_t record_tag(const BasicBlock *block, bool addresses, bool taken);

/* Works out the values that an instruction began with, from a record that is not finished. */
void record_capture(const Site *site, const uint64_t *record, const Registers *now,
                    uint64_t values[INSTRUCTION_MAX_VALUES]);
/* Works out an instruction's values from its finished record. */
void record_values(const Site *site, const uint64_t *record, uint64_t fs_base,
                   uint64_t values[INSTRUCTION_MAX_VALUES]);
/* Completes the record of a repeated instruction with the registers as they were after it. */
void record_finish(const Site *site, uint64_t *record, const Registers *after);
