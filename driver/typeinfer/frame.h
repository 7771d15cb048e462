/* The shape of a function's frame, from following its stack and frame pointers. */
#pragma once

#include "driver/typeinfer/steps.h"

typedef struct {
    /* What DWARF means by these registers, wherever in the function; nothing if that is in doubt.
     */
    Value sp, fp;
    uint8_t fp_number; /* Thumb code has a frame pointer of its own */
    GArray *saves; /* Value: the words that hold the return address and the caller's registers */
} FrameShape;

/* Also sets `sp` and `fp` in each step. The caller frees `saves`. */
FrameShape frame_trace(Ground *ground, GArray *steps, uint64_t entry);
