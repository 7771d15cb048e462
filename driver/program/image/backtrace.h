/* Walks a thread's stack by the unwinding tables, so that frame pointers are not needed. */
#pragma once

#include "driver/program/event.h"
#include "driver/program/image/image.h"
#include "driver/symbols/dwarf/unwind_rule.h"

/* Returns the rule for unwinding from the call that returns to `address`. */
UnwindRule image_unwind_rule(Image *image, uint64_t address);

/* Returns the callers of a thread that has just entered a function. `registers` must hold those of
 * image_backtrace_needs(). */
Callers image_backtrace(Image *image, const Registers *registers, uint64_t return_address);
RegisterSet image_backtrace_needs(const Image *image);
