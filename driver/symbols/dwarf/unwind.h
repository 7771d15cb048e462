/* The rule for unwinding a frame at any instruction, from the call frame information. */
#pragma once

#include "driver/symbols/binary.h"
#include "driver/symbols/dwarf/unwind_rule.h"

/* Reads .eh_frame, and opens DWARF only if that has no rule for `address`. */
UnwindRule binary_unwind_rule(Binary *binary, uint64_t address);
