/* Tells what an instruction means for the status flags that it starts with. */
#pragma once

#include "driver/decode/convention.h"

typedef enum {
    FLAGS_LIVE,      /* The instruction may read them, or lead to code other than the next. */
    FLAGS_DEAD,      /* It overwrites them all, and reads none. */
    FLAGS_UNDECIDED, /* The instructions after it decide. */
} FlagLiveness;

static inline FlagLiveness flag_liveness(const Instruction *instruction,
                                         const Convention *convention)
{
    const RegisterSet flags = REGISTER_BIT(convention->status);
    if (instruction->reads & flags || instruction->flow != FLOW_NEXT ||
        instruction->class == CLASS_SYSTEM)
        return FLAGS_LIVE;
    return instruction->overwrites & flags ? FLAGS_DEAD : FLAGS_UNDECIDED;
}
