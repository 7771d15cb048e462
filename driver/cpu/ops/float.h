/* Floating-point operations on scalars and vectors. */
#pragma once

#include "driver/cpu/op.h"
#include "driver/cpu/ops/ieee.h"

typedef enum {
    FLOATS_NEGATE_A = 1,
    FLOATS_NEGATE_B = 2,
    FLOATS_NEGATE_C = 4,
    FLOATS_ABSOLUTE = 8, /* The signs of a and b are dropped. */
    /* As in 32-bit NEON, the FPSCR's modes give way to flushing, default NaNs and the nearest. */
    FLOATS_STANDARD = 16,
    /* As on RISC-V, a single has ones in the 32 bits above it. */
    FLOATS_BOXED_SOURCES = 32,
    FLOATS_BOXED_RESULT = 64,
    FLOATS_SET_FLAGS = 128, /* The result of a comparison goes to N, Z, C and V, */
    FLOATS_SET_FPSCR = 256, /* or to those of the FPSCR. */
} FloatFlag;

/* This computes `count` lanes as the FloatKind in `kind` says, with the FloatFlags in `flags`. The
 * lanes of c lie side by side. `shift` is the number of an integer's fraction bits. */
OpFunction op_floats;
/* Returns a faster operation that does the same as an op_floats, or else op_floats itself. */
OpFunction *floats_specialise(const Op *op);
