/* The instructions of PLT entries on AArch64, Arm and RISC-V, as GNU ld and lld write them. */
#pragma once

#include "driver/symbols/cursor.h"

/* Each reads the start of an entry at `address`, and returns the address of the GOT slot that it
 * jumps through; 0 if none starts there. */
uint64_t stub_code_aarch64(Cursor *code, uint64_t address);
uint64_t stub_code_arm(Cursor *code, uint64_t address);
uint64_t stub_code_riscv(Cursor *code, uint64_t address);
