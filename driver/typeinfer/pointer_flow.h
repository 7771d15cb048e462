/* Follows pointers through a function's registers, from its variables to its memory operands. */
#pragma once

#include "driver/typeinfer/function_facts.h"

/* Gives the notes of a reading that has all else. The frame must have been traced. */
GArray *pointer_flow_analyse(FunctionFacts *facts, GArray *instructions, uint64_t entry,
                             const FrameLayout *layout);
