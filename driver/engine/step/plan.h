/* Decides how many instructions of a block can be stepped with one command.
 *
 * A command costs as much as two steps, and so does reading registers. But an instruction's
 * addresses can be worked out from registers read earlier or later, if nothing in between changes
 * them. */
#pragma once

#include "driver/program/code.h"

typedef struct {
    uint32_t end;       /* step up to this instruction */
    uint64_t late;      /* bit n: instruction n takes its addresses from the registers after */
    RegisterSet before; /* what to read before stepping */
    RegisterSet after;
} StepPlan;

/* `restores`: a return may be that of an interrupt's handler, which changes any register. */
StepPlan plan_steps(const BasicBlock *block, uint32_t first, bool addresses, bool restores);
