/* The processors that can be traced, and the tools that it takes to run their programs here. */
#pragma once

#include "driver/gdb/launch.h"
#include "driver/symbols/binary.h"

typedef struct {
    const char *arch;     /* The name that profiles use. */
    const char *gdb_name; /* The name that GDB's `set architecture` takes. */
    const char *emulator;
    const char *board_package; /* Debian's package of the emulator of whole boards. */
    const char *emulated_cpu;  /* NULL leaves the choice to the emulator. */
    const char *libc_package;  /* Debian's package of the C library, or NULL. */
    const char *sysroots[3];
    uint16_t ending_calls[4]; /* The numbers of exit, exit_group, execve and execveat. */
    /* The offset of the program counter in a ucontext_t, if a context that swapcontext saves
     * resumes inside that function. Otherwise 0. */
    uint32_t context_pc;
} Machine;

const Machine *machine_named(const char *arch); /* Returns NULL for an unknown processor. */
char *machine_list_names(void);
bool machine_call_ends_thread(const Machine *machine, uint64_t system_call);

/* Fills in the emulator and the sysroot of a launch, where it needs them and has none. */
bool machine_find_tools(Binary *program, Launch *launch, GError **error);
/* Returns the folder that has a binary's libraries when no sysroot is given. */
const char *machine_default_sysroot(const Binary *program);
/* Returns the path of this machine's copy of a target's file. The caller frees it. */
char *machine_local_path(const Launch *launch, const char *path);
