/* Runs micro-operations on real values. What they leave open, such as the result of MICRO_DERIVE or
 * the direction of a comparison, is unknown, and so is all that depends on it. */
#pragma once

#include <glib.h>

#include "driver/decode/micro_operation.h"

typedef struct {
    uint8_t bytes[FILE_SIZE];
    bool is_unknown[FILE_SIZE];
    bool condition; /* This tells whether the instruction's condition holds. */
} RegisterFile;

/* A store goes to memory operand 1, so that the bytes of operand 0 can still be read. */
void evaluate_micro_operation(RegisterFile *file, const MicroOperation *step);
