/* Runs a sweep's points, each in a stepcount process of its own, so that none can harm another. */
#pragma once

#include "driver/cli/cli.h"
#include "reports/sweep/sweep.h"

typedef struct {
    GStrv options, command; /* The options and the command of a run, with {NAME} still in them. */
    const char *directory;  /* The folder in which the profiles are kept, or NULL. */
    uint32_t jobs;
    bool kills; /* --kill is among the options. */
} SweepPlan;

/* Returns the path of the point's profile in `directory`. The caller frees it. */
char *sweep_jobs_path(const Sweep *sweep, uint32_t point, const char *directory);

/* Gives each point its counts or its failure. Returns the signal that interrupted the sweep, 0 if
 * none did, or -1 if the sweep could not start. If a profile cannot be kept, it sets `error` but
 * goes on. */
int sweep_jobs_run(Sweep *sweep, const SweepPlan *plan, GError **error);
