/* Lifts Arm's multiplications, and its instructions on the bytes and halves of a core register. */
#pragma once

#include "driver/decode/arm/lift/operands.h"

/* Returns false, and adds nothing, if there is no exact rule for the instruction. */
bool arm_lift_dsp(const ArmLifting *at);
