/* Runs the passes over a function, once: ir.c decodes it, frame_layout.c finds the layout of its
 * frame, variable_index.c places its variables, and pointer_flow.c follows its pointers. */
#pragma once

#include "driver/typeinfer/function_facts.h"

/* Returns the facts of the function that holds `address`, or NULL if no known function does. They
 * belong to the context. */
FunctionFacts *function_analysis_at(ModuleContext *context, uint64_t address);
