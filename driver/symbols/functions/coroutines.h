/* A compiler splits a coroutine into a function that only sets up its state, which keeps the name,
 * and a body that runs at each resumption. The symbols of C++ bodies name their owner. Those of
 * Rust's async functions and blocks look like any closure's, and those of a coroutine with C
 * linkage, such as f.resume, look like Go's. These two kinds get NAME_COROUTINE_MARK. */
#pragma once

#include "driver/symbols/functions/function_table.h"

/* Adds the mark to such functions and their symbols. Opens DWARF only if there are Rust
 * closures. */
void coroutines_mark(Binary *binary, FunctionTable *table);
