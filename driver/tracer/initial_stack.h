/* Gives a new program a stack whose address does not depend on the size of its environment.
 *
 * Linux puts the environment at the top of the stack, and everything else right below it. How
 * variables are aligned, and so which way the C library's string functions go, would otherwise
 * change with every variable that is set. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* A copy of the stack, from its pointer up to the program's path. */
typedef struct {
    uint8_t *bytes;
    uint64_t start, end;
    uint32_t word_size;
    uint64_t arguments, environment; /* The addresses of their first strings. */
    size_t auxv_index, word_count;   /* argc, argv, envp and auxv take up word_count words. */
} InitialStack;

/* Tells the kernel that the stack pointer is to be `sp`, and that the strings move by `shift`.
 * Returns false if they have to stay where they are. */
typedef bool (*StackAnnouncer)(Trace *trace, const Thread *thread, const InitialStack *stack,
                               uint64_t sp, uint64_t shift);

/* Moves the stack of a thread that stands at the program's first instruction. `announce` is NULL
 * under an emulator. Returns false if the thread is left to its next stop. */
bool initial_stack_move(Trace *trace, const Thread *thread, StackAnnouncer announce);
