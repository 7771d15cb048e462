/* Makes the Ops that write a run's values to Cpu.values, from index `first` on. They come before
 * the instruction's own. */
#pragma once

#include "driver/cpu/op.h"
#include "driver/program/code.h"

/* One is for the addresses, and one for the condition. */
enum { CAPTURE_MAX_OPS = CAPTURE_MAX_PARTS + 2 };

/* The instruction must have a memory operand. */
Op capture_addresses(const Site *site, uint32_t first);
/* The site must have `captures`. Returns the number of Ops. */
uint32_t capture_operands(const Code *code, Isa isa, const Site *site, uint32_t first, Op *ops);
