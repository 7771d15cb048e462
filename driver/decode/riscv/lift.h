/* Lifts a RISC-V instruction into micro-operations. */
#pragma once

#include "driver/decode/lifter.h"

/* `word` is the instruction's 32-bit form. */
void riscv_lift(uint32_t word, const Instruction *instruction, Lifter *lifter);
