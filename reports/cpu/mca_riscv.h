/* Writes RISC-V instructions for llvm-mca. */
#pragma once

#include "reports/cpu/mca_source.h"

void mca_riscv_append(McaSource *source, const ProfileInstruction *row);
