/* The options that say what a run records, which `sweep` shares. */
#pragma once

#include "driver/cli/run/analyses.h"
#include "driver/cli/run/record.h"
#include "driver/symbols/binary.h"

/* Text is taken as file names are, which is to say as bytes, whatever the locale. */
typedef struct {
    GStrv functions, skip, pool_alloc, pool_free, remote_commands;
    char *output, *engine, *gdb, *calls, *seed, *max_instructions, *allocation_rows,
        *allocations_csv;
    char *remote, *sysroot, *complete;
    gboolean list, self, no_heap, counts_only, kill, aslr, lazy_binding, verify, version;
    gboolean follow_children;
    AnalysisArguments analyses;
} Arguments;

/* The help for a sweep leaves out what only a single run can do, and its -o is a folder. */
void arguments_add_options(Arguments *into, bool for_sweep, GOptionContext *context);
/* Checks them, and fills in `options`, which then borrows from them. */
bool arguments_prepare(const Arguments *arguments, RecordOptions *options, GError **error);
/* Then, fits `options` to the processor that the program is for, and to where it runs. */
bool arguments_fit_program(const Arguments *arguments, Binary *program, RecordOptions *options,
                           GError **error);
void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)
