/* Finds the libraries that a program would start with, by reading files and executing none.
 *
 * The search is that of ld.so(8): DT_RPATH, LD_LIBRARY_PATH, DT_RUNPATH, /etc/ld.so.cache, and then
 * the system's folders. It leaves out the builds for particular processors in glibc-hwcaps folders,
 * and of the variables in a path it expands only $ORIGIN. */
#pragma once

#include "driver/symbols/binary.h"

typedef struct {
    char *name; /* The name by which the library was asked for. */
    char *path; /* Its file on this machine, or NULL if there is none. */
    bool is_system;
} Library;

/* Returns Library pointers in the order of loading, with those of LD_PRELOAD first. An absolute
 * path is looked for under `sysroot`, and then as it stands. The caller frees the array. */
GPtrArray *libraries_find(const Binary *program, const char *sysroot);
