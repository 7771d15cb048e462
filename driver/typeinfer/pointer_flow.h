/* Follows pointers through a function's registers, from its variables to its memory operands. */
#pragma once

#include "driver/typeinfer/function_facts.h"

/* Returns the Facts of a function whose other fields are set. frame_layout_find() must have run on
 * the instructions. The caller frees the array. */
GArray *pointer_flow_analyse(FunctionFacts *facts, GArray *instructions, uint64_t entry,
                             const FrameLayout *layout);
