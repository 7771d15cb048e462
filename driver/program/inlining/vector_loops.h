/* Counts the calls of a copy in a host loop that was vectorised. The debug information describes
 * one call there, however many lanes the instructions have. */
#pragma once

#include "driver/program/inlining/copy_loops.h"

/* A basic block of such a loop, or of its vector epilogue. */
typedef struct {
    uint32_t first, last; /* nodes */
    uint32_t entry;       /* the copy's first */
    /* How many begin each time that it runs. 0 if the loop has no other form to compare with: the
     * lanes may then just as well be those of one call. */
    uint32_t calls;
} VectorBlock;

/* The blocks (VectorBlock) that hold work of the copy. `recorded` has the InlinedEntry of the
 * host's copies. The caller frees the array. */
GArray *vector_loops_find_blocks(const CopyLoops *loops, const GArray *recorded);

/* Whether the node lies in one of the blocks whose calls are known. */
bool vector_blocks_cover(const GArray *blocks, uint32_t node);
