/* The addresses that x86-64 code calls, jumps to or loads, recognised by their bytes. Nothing is
 * decoded, so a result means something only if it is an address that the caller is looking for. */
#pragma once

#include <stdint.h>

enum { REFERENCE_LEAD = 3 };

/* What the four bytes at `operand`, whose address is given, stand for; or 0. It goes by the
 * REFERENCE_LEAD bytes before them. For a call or jump through memory, it is the slot's address. */
uint64_t reference_target(const uint8_t *operand, uint64_t address);
