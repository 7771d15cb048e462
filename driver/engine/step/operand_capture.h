/* Captures the operands of an instruction for a thread that is being stepped. In both functions,
 * `words` are the instruction's own captured words. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Takes the general registers and the condition. `registers` has the plan's `needs`, with the
 * values that they have before the instruction. */
void operand_capture_general(const Trace *trace, const Site *site, const Registers *registers,
                             uint64_t *words);
/* Takes the wide registers and the memory, for a thread that stands at the site. `registers` has
 * the instruction's `needs`. Returns false if the thread is dying or the target has failed. */
bool operand_capture_rest(Trace *trace, const Thread *thread, const Site *site,
                          const Registers *registers, uint64_t *words);

/* Reads the first `wide->bytes` of a register, locally or through a server. */
bool operand_read_wide(Trace *trace, const Thread *thread, const WideRegister *wide,
                       uint8_t *bytes);
