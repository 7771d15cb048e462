#include "driver/record/calls/frames.h"

void frames_grow(CallStack *stack)
{
    stack->capacity = 2 * stack->capacity + 16;
    stack->frames = g_renew(Frame, stack->frames, stack->capacity);
    for (uint32_t i = stack->depth; i < stack->capacity; i++)
        stack->frames[i].copy_calls = NULL;
}
