/* What is to be traced, and how it is started or reached. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { TARGET_PATCH_MAX = 8 };

/* Bytes of the program's code that stepcount has replaced. */
typedef struct {
    uint64_t address;
    uint8_t size;
    uint8_t original[TARGET_PATCH_MAX], bytes[TARGET_PATCH_MAX];
} Patch;

/* A process that a traced one has just made. */
typedef struct {
    GPid pid;
    bool shares_memory;   /* It shares its parent's memory until it executes a program. */
    uint64_t system_call; /* The address of a system call instruction in the child. */
    /* The Patches that it inherited, or NULL. Whoever follows the child frees them. */
    GArray *patches;
} Child;

typedef struct {
    Child child; /* If this has a pid, it is traced instead of a new process. */
    GPid pid;    /* If this is set, that running process is traced, and is left running. */
    const char *path;
    char *const *argv;
    char *const *environment; /* NULL stands for stepcount's own. */
    bool randomise;           /* Address randomisation stays on. */
    bool has_seed;            /* The kernel's random bytes are to be replaced by seeded ones. */
    uint64_t seed;
    /* The number of this process among those that are followed. It varies the seed. */
    uint32_t ordinal;
    /* stepcount was started with these signals ignored, so the program has to be too. */
    sigset_t ignored;
    /* The target is remote if `endpoint` or `emulator` is set. */
    const char *endpoint; /* The address of a GDB server that has the program already. */
    const char *emulator;
    const char *board;     /* If this is set, the program is firmware for this machine of QEMU's. */
    bool has_no_input;     /* The standard input of the process is /dev/null. */
    const char *sysroot;   /* The folder that has copies of the target's libraries. */
    char *const *commands; /* GDB runs these once it has connected. This may be NULL. */
} Launch;
