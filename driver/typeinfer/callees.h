/* What is known of the function at the target of a call. */
#pragma once

#include "driver/typeinfer/module_context.h"

/* Returns where a call of `address` leads. A PLT stub is followed if the module itself has the
 * function. */
uint64_t callee_entry(ModuleContext *context, uint64_t address);
/* Recognises the functions of the C library that return their first argument. */
bool callee_returns_argument(ModuleContext *context, uint64_t address);
/* The code after a call of a function that never returns is unrelated to the call. */
bool callee_never_returns(ModuleContext *context, uint64_t address);
