/* What is to be traced, and how it is started or reached. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { TARGET_PATCH_MAX = 8 };

typedef struct {
    uint64_t address;
    uint8_t size;
    uint8_t original[TARGET_PATCH_MAX], bytes[TARGET_PATCH_MAX];
} Patch;

/* A process that a traced one has just made. */
typedef struct {
    GPid pid;
    bool shares_memory;   /* with its parent, until it executes a program */
    uint64_t system_call; /* where it has an instruction that makes one */
    GArray *patches;      /* Patch: those that it inherited, or NULL. Its follower frees them. */
} Child;

typedef struct {
    Child child; /* to be traced instead of a new process, if it has a pid */
    const char *path;
    char *const *argv;
    char *const *environment; /* NULL for our own */
    bool randomise;           /* leave address randomisation on */
    bool has_seed;            /* random bytes from the kernel are to repeat */
    uint64_t seed;
    uint32_t ordinal; /* of the process among those that are followed; it varies the seed */
    sigset_t ignored; /* the signals that we were started ignoring, and now catch */
    /* With one of these two, the target is remote. */
    const char *endpoint; /* of a GDB server that has the program already */
    const char *emulator;
    const char *sysroot;   /* where the copies of its libraries are */
    char *const *commands; /* for GDB, once it has connected; may be NULL */
} Launch;
