/* The instructions of PLT entries on AArch64, Arm and RISC-V, as GNU ld and lld write them. */
#pragma once

#include "driver/symbols/files/cursor.h"

/* Each reads the start of an entry at `address`, and returns the address of the GOT slot that it
 * jumps through; 0 if none starts there. */
uint64_t plt_code_aarch64(ByteCursor *code, uint64_t address);
uint64_t plt_code_arm(ByteCursor *code, uint64_t address);
uint64_t plt_code_riscv(ByteCursor *code, uint64_t address);
