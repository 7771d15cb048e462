/* Writes the few instructions that stepcount has QEMU execute on its own behalf. On 32-bit Arm they
 * are A32, unless a function takes a mode. */
#pragma once

#include "driver/cpu/cpu.h"

typedef struct {
    Isa isa;
    uint8_t bytes[192];
    uint32_t size;
} Assembly;

void assemble_bytes(Assembly *code, const uint8_t *bytes, uint32_t size);
void assemble_constant(Assembly *code, uint32_t d, uint32_t value); /* The value is below 256. */
void assemble_sum(Assembly *code, uint32_t d, uint32_t a, uint32_t value); /* So is this one. */
/* Copies a register with its low bits cleared. */
void assemble_rounding(Assembly *code, uint32_t d, uint32_t a, uint32_t bits);
/* These move a whole register, at a small offset. */
void assemble_load(Assembly *code, uint32_t d, uint32_t base, uint32_t offset);
void assemble_store(Assembly *code, uint32_t d, uint32_t base, uint32_t offset);
void assemble_barrier(Assembly *code);
void assemble_system_call(Assembly *code);
/* `target` is an offset in the code. */
void assemble_branch_unless_zero(Assembly *code, uint32_t a, uint32_t target);
void assemble_endless_loop(Assembly *code, DecodeMode mode);
void assemble_undefined(Assembly *code, DecodeMode mode);

/* The registers of assemble_exchange(). On 32-bit Arm, a value of 8 bytes takes the next one too.
 */
enum { EXCHANGE_OLD = 4, EXCHANGE_NEW = 6, EXCHANGE_ADDRESS = 10, EXCHANGE_FAILED };
/* Compares and swaps `size` bytes, and clears EXCHANGE_FAILED if it has stored. */
void assemble_exchange(Assembly *code, uint32_t size);
