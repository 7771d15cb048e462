/* Writes A32 and Thumb instructions for llvm-mca. */
#pragma once

#include "reports/cpu/mca_source.h"

void mca_arm_append(McaSource *source, const ProfileInstruction *row);
