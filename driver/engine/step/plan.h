/* Decides how many instructions of a basic block can be stepped with one command.
 *
 * A command costs as much as two steps, and so does reading registers. But an instruction's
 * addresses can be worked out from registers that are read earlier or later, if nothing in between
 * changes them. So can its captured operands, except for those in memory or in wide registers. */
#pragma once

#include "driver/program/code.h"

typedef struct {
    uint32_t end; /* The steps end before the instruction with this index. */
    /* Bit n says that instruction n takes its addresses from the registers in `after`. */
    uint64_t late;
    RegisterSet before; /* The registers to read before the steps. */
    RegisterSet after;
} StepPlan;

/* Plans the steps from instruction `first` on. `restores` says that a return may be that of an
 * interrupt handler, which can change any register. */
StepPlan plan_steps(const BasicBlock *block, uint32_t first, bool addresses, bool restores);
