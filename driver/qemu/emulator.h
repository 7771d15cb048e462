/* A program in a QEMU that stepcount controls by itself, without GDB. The interpreter has its
 * threads' registers and executes its instructions. QEMU does the rest: it loads the program, has
 * its memory, makes its system calls or emulates its devices, and executes what the interpreter
 * declines.
 *
 * This is what a Linux program (user/) and firmware (board/) have in common. Each of their states
 * begins with an Emulator. */
#pragma once

#include "driver/cpu/cpu.h"
#include "driver/gdb/target.h"
#include "driver/qemu/gdb_server.h"

typedef struct Emulator {
    Target *target;
    const Convention *convention;
    CpuModel model;
    GuestMemory *memory;
    GHashTable *cpus; /* thread's id → Cpu */
    void (*free)(struct Emulator *emulator);

    /* The engine sets these. */
    void *engine;
    void (*note_breakpoint)(void *engine, uint64_t address);
    bool (*step)(void *engine, uint32_t thread);
} Emulator;

Emulator *emulator_of(const Target *target);
void emulator_init(Emulator *emulator, Target *target, const MemorySource *source);
void emulator_clear(Emulator *emulator);
/* Starts QEMU, which waits before the program's first instruction. Returns NULL on failure. */
GdbServer *emulator_start(Emulator *emulator);
/* Fails the target with TARGET_ERROR_NEEDS_STEPPING, and returns false. */
bool emulator_refuse(Emulator *emulator, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* These queue the Target's stops. The first returns the thread's id. */
uint32_t emulator_add_thread(Emulator *emulator, Cpu *cpu);
void emulator_remove_thread(Emulator *emulator, uint32_t id);
void emulator_note_end(Emulator *emulator);

Cpu *emulator_cpu(const Emulator *emulator, uint32_t id);
/* Call this before the tracer looks at a thread that has moved. */
void emulator_show_thread(Emulator *emulator, uint32_t id, const Cpu *cpu);
/* Returns whether the program may be run: it is alive, and the tracer has seen all its stops. */
bool emulator_may_run(const Emulator *emulator);
