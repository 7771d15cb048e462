/* The shape of a function's frame, from following its stack and frame pointers. */
#pragma once

#include "driver/typeinfer/ir.h"

typedef struct {
    /* What DWARF means by these registers, wherever in the function; nothing if that is in doubt.
     */
    AbstractValue sp, fp;
    uint8_t fp_number; /* Thumb code has a frame pointer of its own */
    GArray *saves; /* Value: the words that hold the return address and the caller's registers */
} FrameLayout;

/* Also sets `sp` and `fp` in each step. The caller frees `saves`. */
FrameLayout frame_layout_find(ModuleContext *context, GArray *instructions, uint64_t entry);
