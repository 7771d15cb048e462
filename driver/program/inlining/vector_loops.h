/* Counts the calls of a copy in a host loop that was vectorised. The debug information describes
 * one call there, however many lanes the instructions have. */
#pragma once

#include "driver/program/inlining/loop_ownership.h"

/* A basic block of a vectorised loop, or of its vector epilogue. */
typedef struct {
    uint32_t first, last; /* These are indices of nodes. */
    uint32_t entry;       /* This is the copy's first node in the block. */
    /* This many calls begin each time that the block runs. It is 0 if the loop has no other form to
     * compare with, since the lanes may then just as well be those of one call. */
    uint32_t calls;
} VectorBlock;

/* Returns the VectorBlocks that hold work of the copy. `recorded` has the InlinedEntries of the
 * host's copies. The caller frees the array. */
GArray *vector_loops_find_blocks(const CopyLoops *loops, const GArray *recorded);

/* Tells whether the node lies in one of the blocks whose number of calls is known. */
bool vector_blocks_cover(const GArray *blocks, uint32_t node);
