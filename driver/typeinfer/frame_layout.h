/* Finds the layout of a function's frame by tracking its stack and frame pointers. */
#pragma once

#include "driver/typeinfer/ir.h"

typedef struct {
    /* These are the values that DWARF assumes for the two registers throughout the function. Each
     * is UNKNOWN_VALUE if it is in doubt. */
    AbstractValue sp, fp;
    uint8_t fp_number; /* Thumb code uses a different register as its frame pointer. */
    /* These AbstractValues are the addresses at which the return address and the caller's registers
     * are saved. */
    GArray *saves;
} FrameLayout;

/* Also sets `sp` and `fp` in each instruction. The caller frees the result's `saves`. */
FrameLayout frame_layout_find(ModuleContext *context, GArray *instructions, uint64_t entry);
