/* Parses the options that ask for further analyses. The analyses themselves declare all of them but
 * --all-analyses and --trace. */
#pragma once

#include "driver/cli/cli.h"
#include "driver/record/options.h"

typedef struct {
    GPtrArray *declared; /* What the user gave for each AnalysisOption in the registry. */
    OptionValues *values;
    gboolean all;
    char *trace_path;
} AnalysisArguments;

void analyses_add_options(AnalysisArguments *arguments, bool for_sweep, GOptionContext *context);
/* Checks the options, and fills in their part of `options`, which then borrows from them. The
 * default parts must be in `options` already. */
bool analyses_prepare(const AnalysisArguments *arguments, RecorderOptions *options, GError **error);
void analyses_clear(AnalysisArguments *arguments);
