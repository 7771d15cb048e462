/* Reads and writes the operands of an AArch64 instruction that is being lifted. */
#pragma once

#include "driver/decode/aarch64/decoded.h"
#include "driver/decode/lifter.h"

/* AArch64 always sets all its flags together. */
enum { A64_ALL_FLAGS = FLAGS_CARRY | FLAGS_OTHER };

/* Returns the bytes that an operand names in register `index` of its list. */
Slice a64_vector_bytes(const A64Operand *operand, uint32_t index);
/* Returns the bytes that a register operand names. */
Slice a64_source(Lifter *lifter, const A64Operand *operand);
/* Returns a register or an immediate as `size` bytes, after its extension and its shift. */
Slice a64_term(Lifter *lifter, const A64Operand *operand, uint32_t size);

/* Clears what is above the bytes that the operand names, unless those are one element. */
void a64_clear_above(Lifter *lifter, const A64Operand *operand);
/* Cuts or extends the value to the operand's size, as lift_assign() does, and clears the rest. */
void a64_write(Lifter *lifter, const A64Operand *operand, Slice value, bool is_signed);
