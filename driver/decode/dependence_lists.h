/* Adds cells to the lists of a Dependences, so that no cell appears twice in a list. */
#pragma once

#include <string.h>

#include "driver/decode/dependences.h"

typedef struct {
    uint32_t first, count;
} Cells;

static inline void add_cells(uint8_t *list, uint8_t *count, Cells cells)
{
    for (uint32_t cell = cells.first; cell < cells.first + cells.count; cell++)
        if (!memchr(list, (int)cell, *count) && *count < MAX_DEPENDENCES)
            list[(*count)++] = (uint8_t)cell;
}

static inline void add_input(Dependences *dependences, Cells cells, uint32_t operand)
{
    const uint32_t before = dependences->input_count;
    add_cells(dependences->inputs, &dependences->input_count, cells);
    memset(dependences->operands + before, (int)operand, dependences->input_count - before);
}
