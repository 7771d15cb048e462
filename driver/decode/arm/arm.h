/* The registers of 32-bit Arm. Each has the number that encodes it. */
#pragma once

#include "driver/decode/instruction.h"

typedef enum {
    ARM_R0,
    ARM_R7 = 7,
    ARM_R11 = 11,
    ARM_SP = 13,
    ARM_LR,
    ARM_PC, /* The pc is in no RegisterSet; an Instruction uses REGISTER_PC. */
    /* These are N, Z, C, V, Q and GE. The mode and the IT state change without a write. */
    ARM_FLAGS,
} ArmRegister;

#define ARM_BIT(number) ((RegisterSet)1 << (number))
#define ARM_ALL_REGISTERS ((ARM_BIT(ARM_PC) - 1) | ARM_BIT(ARM_FLAGS))
