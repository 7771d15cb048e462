/* A row of the trace that --trace writes. Such rows are handed on while the program runs, and a
 * profile never holds them. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t thread;
    uint64_t instruction; /* its address in the running program */
    const char *kind;     /* "load", "store", "taken", "not_taken", "jump", "call", "return" */
    uint64_t address;     /* of the data, or where a branch leads if it is taken; 0 if unknown */
    uint64_t size;        /* 0 for a branch */
    const char *object;   /* NULL for a branch; it lives as long as the recording */
} TraceRow;
