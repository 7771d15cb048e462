/* Writes x86-64 instructions for llvm-mca. */
#pragma once

#include "reports/cpu/mca_source.h"

void mca_x86_append(McaSource *source, const ProfileInstruction *row);
