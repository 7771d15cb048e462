/* Lifts an AArch64 instruction into micro-operations. */
#pragma once

#include "driver/decode/aarch64/decoded.h"
#include "driver/decode/lifter.h"

void a64_lift(const A64Decoded *decoded, const Instruction *instruction, Lifter *lifter);
