/* What is known of the function at the target of a call. */
#pragma once

#include "driver/typeinfer/module_context.h"

/* Where a call of `address` leads: past the stub, if the module has the function itself. */
uint64_t callee_entry(ModuleContext *context, uint64_t address);
/* Whether it is a function of the C library that returns its first argument. */
bool callee_returns_argument(ModuleContext *context, uint64_t address);
/* The code after a call of a function that never returns is unrelated to the call. */
bool callee_never_returns(ModuleContext *context, uint64_t address);
