/* Reads the build attributes in which an Arm toolchain notes the processor that a file is for. */
#pragma once

#include "driver/symbols/binary.h"

/* The values of Tag_CPU_arch that a Cortex-M can have, from the addenda to Arm's ABI. */
typedef enum {
    CORTEX_M_NONE,
    CORTEX_M_V7 = 10,
    CORTEX_M_V6 = 11,
    CORTEX_M_V6S = 12,
    CORTEX_M_V7E = 13,
    CORTEX_M_V8_BASELINE = 16,
    CORTEX_M_V8_MAINLINE = 17,
    CORTEX_M_V8_1 = 21,
} CortexM;

/* Returns CORTEX_M_NONE unless the file says that it is for the M profile. */
CortexM binary_cortex_m(const Binary *binary);
