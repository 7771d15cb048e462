/* Parses the options that say what a run records. A single run and `sweep` share them. */
#pragma once

#include "driver/cli/run/analysis_arguments.h"
#include "driver/cli/run/record_run.h"
#include "driver/symbols/binary.h"

/* The options as given. GLib parses their text as file names, so it stays bytes in any locale. */
typedef struct {
    GStrv functions, skip, pool_alloc, pool_free, remote_commands;
    char *output, *engine, *gdb, *calls, *skip_calls, *seed, *max_instructions, *allocation_rows,
        *allocations_csv;
    char *machine, *remote, *sysroot, *complete, *pid, *from, *to;
    gboolean list, self, no_heap, counts_only, kill, aslr, lazy_binding, verify, version;
    gboolean follow_children;
    AnalysisArguments analyses;
} Arguments;

/* The help for a sweep leaves out what only a single run can do, and its -o is a folder. */
void arguments_add_options(Arguments *into, bool for_sweep, GOptionContext *context);
/* Checks the arguments and fills in `options`, which then borrows from them. */
bool arguments_prepare(const Arguments *arguments, RecordOptions *options, GError **error);
/* After arguments_prepare(), adapts `options` to the program's processor, and to whether it runs
 * natively, emulated or remotely. */
bool arguments_fit_program(const Arguments *arguments, Binary *program, RecordOptions *options,
                           GError **error);
void arguments_clear(Arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)
