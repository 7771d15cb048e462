/* Lifts the AArch64 instructions that work on general registers and on the flags. */
#pragma once

#include "driver/decode/aarch64/lift/operands.h"

/* Returns false, and adds nothing, if there is no exact rule for the instruction. */
bool a64_lift_general(const A64Decoded *decoded, Lifter *lifter);
