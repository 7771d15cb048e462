/* The options that ask for further analyses. */
#pragma once

#include "driver/cli/cli.h"
#include "driver/record/recorder.h"

typedef struct {
    gboolean fields, cache, branch, dataflow, all;
    GStrv types;
    char *i1, *d1, *ll, *trace_path;
} Analyses;

void analyses_add_options(Analyses *analyses, bool for_sweep, GOptionContext *context);
/* Checks them, and fills in their part of `options`, which then borrows from them. */
bool analyses_prepare(const Analyses *analyses, bool has_addresses, RecorderOptions *options,
                      GError **error);
void analyses_clear(Analyses *analyses);
