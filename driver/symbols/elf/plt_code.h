/* Reads the instructions of PLT entries on AArch64, Arm and RISC-V, as GNU ld and lld write
 * them. */
#pragma once

#include "driver/symbols/files/cursor.h"

/* Each function reads the start of a PLT entry at `address`. It returns the address of the GOT slot
 * through which the entry jumps, or 0 if no entry starts there. */
uint64_t plt_code_aarch64(ByteCursor *code, uint64_t address);
uint64_t plt_code_arm(ByteCursor *code, uint64_t address);
uint64_t plt_code_riscv(ByteCursor *code, uint64_t address);
