/* Says which values an instruction's results really depend on.
 *
 * A "cell" is a register, or a part of one that an instruction can write by itself: a flag, a low
 * byte, or a scalar in a vector. So nothing depends on what a write merely leaves in place. The
 * stack pointer has no cell, since no processor waits for it. */
#pragma once

#include "driver/decode/instruction.h"

enum {
    /* A general register has two cells: its low byte at twice its number, and then the rest. */
    CELLS_PER_REGISTER = 2,
    /* This cell is the top of a stack of registers, such as the x87's. */
    CELL_STACK = CELLS_PER_REGISTER * REGISTER_COUNT,
    CELL_STACK_DEPTH = 8,
    /* Each instruction set numbers its own cells from here on. */
    CELL_OWN = CELL_STACK + CELL_STACK_DEPTH,
    CELL_COUNT = 256,
    MAX_DEPENDENCES = 36,
    MAX_CONDITIONS = 3,
};

typedef struct {
    uint8_t input_count, address_count, output_count;
    uint8_t inputs[MAX_DEPENDENCES];
    /* Inputs that are parts of one operand have equal numbers here. */
    uint8_t operands[MAX_DEPENDENCES];
    uint8_t addresses[MAX_DEPENDENCES]; /* These cells only say where the accesses go. */
    uint8_t outputs[MAX_DEPENDENCES];
    /* These are the cells of a base register that is written back. They are not among the outputs,
     * as they depend on the addresses alone. */
    uint8_t update_count, updates[CELLS_PER_REGISTER];
    /* These flags say whether a predicated instruction does anything. */
    uint8_t condition_count, conditions[MAX_CONDITIONS];
    /* A load or store of several registers moves each by itself. From the lowest address up, each
     * `part_size` bytes go with `part_cells` of a load's outputs or a store's inputs. Both are 0
     * for any other instruction. */
    uint8_t part_size, part_cells;
    bool uses_sp; /* The instruction computes the stack pointer, or computes with it. */
    /* The stack of registers grows before the outputs are written, and shrinks afterwards. */
    uint8_t pushes, pops;
    uint8_t swaps; /* The register at this depth changes places with the top, unless it is 0. */
} Dependences;
