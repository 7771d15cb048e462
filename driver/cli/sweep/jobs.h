/* Runs a sweep's points, each in a stepcount process of its own, so that none can harm another. */
#pragma once

#include "driver/cli/cli.h"
#include "reports/sweep/sweep.h"

typedef struct {
    GStrv options, command; /* for a run, with {NAME} still in them */
    const char *directory;  /* where the profiles are kept, or NULL */
    uint32_t jobs;
    bool kills; /* --kill is among the options */
} SweepPlan;

/* Where the point's profile is kept in `directory`. The caller frees it. */
char *sweep_jobs_path(const Sweep *sweep, uint32_t point, const char *directory);

/* Gives each point its counts or its failure. Returns the signal that interrupted the sweep, 0, or
 * -1 if it could not start. If only a profile could not be kept, it sets `error` and goes on. */
int sweep_jobs_run(Sweep *sweep, const SweepPlan *plan, GError **error);
