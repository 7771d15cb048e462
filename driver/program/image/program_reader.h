/* How an Image gets at the program, and what its user needs of basic blocks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    void *context;
    /* Returns the number of bytes read. */
    size_t (*read)(void *context, uint64_t address, void *buffer, size_t size);
    /* If this is set, reading is slow. Code that cannot change is then taken from its file, once
     * this function has confirmed that the program has the same code at that address. */
    bool (*verify)(void *context, uint64_t address);
    bool is_firmware;
    /* A basic block ends where the stack pointer moves by an amount that is not known. */
    bool splits_at_stack_moves;
    bool finds_rseq;
} ImageSource;
