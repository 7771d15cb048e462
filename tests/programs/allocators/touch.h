/* A block's size tells it from the others, and every access is volatile. */
#pragma once

#include <stdint.h>

#define FUNCTION __attribute__((noinline))

static inline void touch(void *block, int stores, int loads)
{
    volatile uint64_t *word = (volatile uint64_t *)block;
    for (int i = 0; i < stores; i++)
        *word = 1;
    for (int i = 0; i < loads; i++)
        (void)*word;
}
