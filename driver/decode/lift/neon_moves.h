/* The NEON instructions that only move elements, which AArch64 and 32-bit Arm share. */
#pragma once

#include "driver/decode/lifter.h"

/* Fills `to` with copies of `element`. */
void neon_duplicate(Lifter *lifter, Slice to, Slice element);

/* Returns half 0 or half 1 of the result of the permutation that `name` begins with: zip, uzp or
 * trn. An element has `size` bytes. */
Slice neon_permuted(Lifter *lifter, const char *name, uint32_t half, Slice first, Slice second,
                    uint32_t size);

/* An index outside the table gives 0 or, if `keeps`, leaves its byte of `to` as it is. */
void neon_look_up(Lifter *lifter, Slice to, const Slice *table, uint32_t count, Slice indexes,
                  bool keeps);

/* Structures in memory, each of whose members goes to a register of its own. */
typedef struct {
    /* These are whole registers or single lanes. If there are more than the members, the registers
     * of one member are side by side. */
    const Slice *registers;
    uint32_t count, members, member_size;
    bool replicates; /* One structure is loaded into all lanes. */
} NeonStructures;

void neon_transfer(Lifter *lifter, const NeonStructures *structures, bool stores);
