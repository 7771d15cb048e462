/* Keeps the deepest use of the stack in any region, with the frames that reached it. */
#pragma once

#include "driver/record/calls/frames.h"

typedef struct StackPeak StackPeak;

StackPeak *stack_peak_new(void);
void stack_peak_free(StackPeak *peak);

/* Sets the stack's `floor`. This is due when its first frame is pushed or has moved. */
void stack_peak_set_floor(const StackPeak *peak, CallStack *stack);
/* Notes that the stack is in use down to `address`, which is below its floor. */
void stack_peak_reach(StackPeak *peak, CallStack *stack, uint64_t address);
void stack_peak_write(const StackPeak *peak, ProfileBuilder *builder);
