/* Writes AArch64 instructions for llvm-mca. */
#pragma once

#include "reports/cpu/mca_source.h"

void mca_aarch64_append(McaSource *source, const ProfileInstruction *row);
