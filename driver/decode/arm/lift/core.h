/* Lifts the Arm instructions that work on whole core registers. */
#pragma once

#include "driver/decode/arm/lift/operands.h"

/* Returns false, and adds nothing, if there is no exact rule for the instruction. */
bool arm_lift_core(const ArmLifting *at);
