/* Lifts the instructions of VFP and NEON that do not access memory. */
#pragma once

#include "driver/decode/arm/lift/operands.h"

/* Returns false, and adds nothing, if there is no exact rule for the instruction. */
bool arm_lift_vectors(const ArmLifting *at);
