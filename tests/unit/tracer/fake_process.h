/* A simulated x86-64 process, and a GDB that controls it. This module takes the place of
 * mi/session.c at link time, so driver/gdb runs as it does in the product.
 *
 * The process runs a static ELF file. It knows nop, jrcxz, jumps, calls and returns; the 64-bit
 * forms of mov, lea, push and pop; adding a constant; and the system calls clone, exit and
 * rt_sigreturn. Its running threads take turns at one instruction each, so every run is the same.
 */
#pragma once

#include "driver/gdb/backend.h"
#include "driver/symbols/binary.h"

/* The writable memory is four areas of one size. Thread n has area n as its stack. */
enum { MEMORY_START = 0x700000, AREA_SIZE = 0x10000, AREA_COUNT = 4, MAX_THREADS = 2 };

/* What happens when a thread first comes to the program's label `incident`. */
typedef enum {
    INCIDENT_NONE,
    INCIDENT_SIGNAL, /* The thread gets SIGUSR1, for the functions `handler` and `restorer`. */
    INCIDENT_KILL,   /* The process gets SIGKILL. */
    INCIDENT_GDB_ENDS,
    INCIDENT_STRAY, /* The thread skips a byte, which no instruction explains. */
} Incident;

typedef struct {
    uint32_t instructions; /* The threads have executed this many, stepped or not. */
    uint32_t step_commands;
    uint32_t breakpoints; /* This many are in the program now. */
    bool was_killed;      /* The tracer has killed the process. */
} ProcessFacts;

extern const Backend fake_backend;

/* Sets up the process that the next target will have. The facts are valid until the next call. */
const ProcessFacts *fake_process_prepare(Binary *program, Incident incident, uint64_t address);
