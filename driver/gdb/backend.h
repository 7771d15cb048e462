/* The two ways in which GDB can reach a program: as a process on this machine (local/), or
 * through a GDB server (remote/). The rest of this folder is the same for both, and for the backend
 * of driver/qemu/, which needs no GDB. */
#pragma once

#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "mi/session.h"

typedef struct Backend {
    /* Starts or reaches the program, and queues its first stops. A failure is left in the target.
     */
    void (*connect)(Target *target, const char *gdb);
    /* Lets go of the program, or kills it, while GDB still runs. */
    void (*disconnect)(Target *target, bool kill);
    /* This is called once GDB has ended. The result is that of target_finish(). */
    int (*finish)(Target *target, bool kill, int *signal_number);
    void (*free)(Target *target);

    /* Sees each of GDB's records first. Returns true if the record needs no more attention. */
    bool (*note_record)(Target *target, const MiRecord *record);
    /* Sees each stop of a thread, and may change it. Returns true if it is to be reported. */
    bool (*note_stop)(Target *target, Stop *stop);
    /* This is called after each wait, to notice an end or a failure that GDB does not report. */
    void (*check)(Target *target);
    /* This is called as target_wait() hands out a stop. */
    void (*report_stop)(Target *target, const Stop *stop);
    /* This is called before a thread is resumed for `steps`, which is 0 if it is to run freely. If
     * `addresses` is not NULL, only those `count` breakpoints matter. Returns how many steps to
     * make. */
    uint32_t (*prepare_resume)(Target *target, uint32_t thread, uint32_t steps,
                               const uint64_t *addresses, size_t count);
    /* Sees a signal that interrupts target_step_now(). Returns true to retry the step. */
    bool (*pass_over_signal)(Target *target, const Stop *stop);

    size_t (*read)(Target *target, uint64_t address, void *buffer, size_t size);
    bool (*write)(Target *target, uint64_t address, const void *buffer, size_t size);
    /* Returns false if there is no memory at that address. */
    bool (*insert_breakpoint)(Target *target, uint64_t address, Breakpoint *breakpoint);
    void (*delete_breakpoint)(Target *target, uint64_t address, Breakpoint *breakpoint);
    uint64_t (*auxv)(Target *target, uint32_t thread, uint64_t type);

    /* A backend that has these starts no GDB, and gets no call that is about GDB's records. */
    void (*read_registers)(Target *target, uint32_t thread, Registers *registers);
    void (*write_registers)(Target *target, uint32_t thread, const Registers *registers);
    /* This may run the rest of a basic block. */
    bool (*step_now)(Target *target, uint32_t thread);
} Backend;
