/* Lifts an A32 or Thumb instruction into micro-operations. */
#pragma once

#include "driver/decode/arm/decoded.h"
#include "driver/decode/lifter.h"

/* `instruction` says what the instruction does if its condition holds, even if it `is_skipped`. */
void arm_lift(const ArmDecoded *decoded, const Instruction *instruction, Lifter *lifter);
