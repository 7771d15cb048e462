/* Floating-point arithmetic on single and double precision, with the results and exception flags
 * that Arm and RISC-V give. The host does the rounding. */
#pragma once

#include "driver/cpu/cpu.h"

typedef enum {
    FLOAT_NONE,
    FLOAT_ADD,
    FLOAT_SUBTRACT,
    FLOAT_MULTIPLY,
    FLOAT_DIVIDE,
    FLOAT_FUSED, /* a * b + c */
    FLOAT_ROOT,
    FLOAT_RECIPROCAL_STEP, /* 2 - a * b */
    FLOAT_ROOT_STEP,       /* (3 - a * b) / 2 */
    FLOAT_RECIPROCAL_ESTIMATE,
    FLOAT_ROOT_ESTIMATE,
    FLOAT_MAXIMUM,
    FLOAT_MINIMUM,
    FLOAT_MAXIMUM_NUMBER,
    FLOAT_MINIMUM_NUMBER,
    /* These give all ones if they hold. */
    FLOAT_EQUAL,
    FLOAT_NOT_LESS,
    FLOAT_GREATER,
    /* These give N, Z, C and V. */
    FLOAT_COMPARE_QUIETLY,
    FLOAT_COMPARE,
    FLOAT_ROUND,
    FLOAT_ROUND_INEXACTLY, /* This sets FP_INEXACT if the value changes. */
    FLOAT_CONVERT,
    FLOAT_TO_SIGNED,
    FLOAT_TO_UNSIGNED,
    FLOAT_FROM_SIGNED,
    FLOAT_FROM_UNSIGNED,
    FLOAT_CLASSIFY, /* This is RISC-V's fclass. */
    FLOAT_COPY_SIGN,
    FLOAT_MULTIPLY_SIGN,
} FloatKind;

/* The first four are in the order of FP_ROUNDING. */
typedef enum {
    ROUND_NEAREST,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_TO_ZERO,
    ROUND_AWAY,
    ROUND_CURRENT,
} Rounding;

typedef struct {
    FloatKind kind;
    uint32_t size, result_size;
    uint32_t fraction_bits; /* An integer has so many bits after its point. */
    Rounding rounding;      /* This is not ROUND_CURRENT. */
    uint32_t fpscr;         /* This has the modes, and gets the exceptions. */
    bool is_riscv;
    bool is_fused; /* A step rounds only once. */
    /* This is set if the result is not to be trusted, in rare cases that are left to QEMU. */
    bool is_declined;
} FloatOperation;

/* The operands and the result are bit patterns. */
uint64_t ieee_compute(FloatOperation *operation, uint64_t a, uint64_t b, uint64_t c);
