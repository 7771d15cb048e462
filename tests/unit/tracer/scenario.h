/* Assembles a small program, traces it in the fake process with the step engine, and writes the
 * events down as text. */
#pragma once

#include "tests/unit/tracer/fake_process.h"

#define FUNCTION(name, body)                                                                       \
    ".type " #name ", @function\n" #name ": " body "\n.size " #name ", . - " #name "\n"
#define EXIT "mov $60, %eax; mov $7, %edi; syscall"
#define START(body) ".globl _start\n" FUNCTION(_start, body "; " EXIT)

typedef struct {
    const char *program; /* The function `kernel` in this assembly text is chosen. */
    bool whole_program;  /* No function is chosen. */
    bool heap, addresses, kill_at_limit;
    uint32_t run_limit; /* The sink wants no more after this many runs, unless it is 0. */
    Incident incident;
} Scenario;

typedef struct {
    /* The log has a word for each event. "kernel:3" is a run of 3 instructions, which is followed
     * by "+" if it took its branch, and by its values if there are addresses. "[2]" says that the
     * next events are those of thread 2. */
    char log[1024];
    char incomplete[256], error[256];
    int exit_status;
    ProcessFacts process;
} Outcome;

Outcome trace_scenario(Scenario scenario);
