/* The processors that can be traced, and the tools that it takes to run their programs here. */
#pragma once

#include "driver/gdb/launch.h"
#include "driver/symbols/binary.h"

typedef struct {
    const char *arch;     /* as in a profile */
    const char *gdb_name; /* for `set architecture` */
    const char *emulator;
    const char *emulated_cpu; /* or NULL for the emulator's own choice */
    const char *libc_package; /* Debian's, or NULL */
    const char *sysroots[3];
    uint16_t ending_calls[4]; /* Linux's exit, exit_group, execve and execveat */
    uint32_t context_pc; /* its place in a ucontext_t, if swapcontext resumes short of its caller */
} Machine;

const Machine *machine_named(const char *arch); /* NULL if there is none */
char *machine_list_names(void);
bool machine_call_ends_thread(const Machine *machine, uint64_t system_call);

/* Fills in the emulator and the sysroot of a launch, where it needs them and has none. */
bool machine_find_tools(Binary *program, Launch *launch, GError **error);
/* Where the libraries of a program, or of a library, are when no sysroot is given. */
const char *machine_default_sysroot(const Binary *program);
/* The copy of a target's file that lies here. The caller frees it. */
char *machine_local_path(const Launch *launch, const char *path);
