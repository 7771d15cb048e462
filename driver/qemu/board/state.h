/* Firmware on one of QEMU's boards. QEMU's GDB server holds the processor while the interpreter
 * runs, and takes it back for a step, or to let it run freely. */
#pragma once

#include "driver/qemu/core_registers.h"
#include "driver/qemu/emulator.h"

/* The server's floating-point registers. */
typedef struct {
    int first; /* The server's number for the first, or -1 if there are none. */
    uint32_t count, size;
    uint32_t stride; /* They are so many bytes apart in Cpu.v. */
} VectorFile;

typedef struct {
    Emulator emulator;
    GdbServer *server;
    Cpu cpu;
    /* These are the registers as QEMU has them. The floating-point ones only count while the Cpu
     * has one of FEATURES_OF_VECTOR_REGISTERS. */
    Cpu known;
    VectorFile vectors;
    GHashTable *planted; /* The addresses of QEMU's breakpoints. */
    bool is_running;

    GArray *ranges;  /* The MemoryRanges of the processor's address space. */
    int memory_file; /* QEMU's /proc/PID/mem. */
    struct {
        uint64_t page, host_address;
    } found; /* The page whose rights were last asked for, and so is about to be read. */
    uint64_t slow_reads; /* So many pages have been read through the server. */
    /* While an MPU or MMU is on, QEMU makes the first load and the first store in each granule of
     * so many bytes. This is 0 otherwise. */
    uint32_t granule;
    /* page → a bit for each 32 bytes that QEMU has let be read, and above those one for written */
    GHashTable *allowed;
    GHashTable *executable; /* The addresses of the granules from which QEMU has run code. */
    /* A page of the board's memory → the page through which it was last used. */
    GHashTable *owners;
} Board;
