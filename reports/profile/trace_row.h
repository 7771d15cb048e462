/* A row of the trace that --trace writes. Such rows are handed on while the program runs, and a
 * profile never holds them. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t thread;
    uint64_t instruction; /* This is the instruction's address in the running program. */
    /* The kind is "load", "store", "taken", "not_taken", "jump", "call" or "return". */
    const char *kind;
    /* This is the data's address, or a branch's target when taken. It is 0 if unknown. */
    uint64_t address;
    uint64_t size;      /* The size is 0 for a branch. */
    const char *object; /* The name is NULL for a branch. It lives as long as the recording. */
} TraceRow;
