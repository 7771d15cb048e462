/* Recognises the addresses that x86-64 code calls, jumps to or loads, by the bytes alone. Nothing
 * is decoded, so a result means something only if it is an address that the caller is looking
 * for. */
#pragma once

#include <stdint.h>

enum { REFERENCE_LEAD = 3 };

/* Returns the address to which the four bytes at `operand` refer, or 0. `address` is their own
 * address, and the REFERENCE_LEAD bytes before them must be readable. For a call or jump through
 * memory, the result is the address of the slot. */
uint64_t reference_target(const uint8_t *operand, uint64_t address);
