/* Recognises the steps that are no operation of the source's: those that only move bytes, work on
 * padding or build a constant, and the last steps of operations that a compiler has pieced
 * together. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

/* One execution of a MICRO_OPERATION. */
typedef struct {
    Machine *machine;
    const MicroOperation *step;
    const Tag *from[2];
    uint32_t size; /* This is the size of the first input. */
    Tag unselected[MAX_SCALAR_BYTES];
    Tag result[MEMORY_MAX_BYTES];
} Lane;

static inline bool is_integer(const MicroOperation *step)
{
    return step->type < TYPE_BF16;
}

static inline bool is_zero(const Lane *lane, uint32_t input)
{
    return lane->step->from[input].size &&
           tags_are_zero(lane->from[input], lane->step->from[input].size);
}

/* Returns whether the step is such, and then fills in the result. */
bool idioms_replace(Lane *lane);
