/* All that is needed to schedule one profile's data path in one model, and how far the results can
 * be trusted. It borrows from the profile and the model. */
#pragma once

#include "reports/schedule/carried_state.h"
#include "reports/schedule/list_scheduler.h"

/* A verdict says whether each call ends before the next begins. */
typedef enum { VERDICT_UNKNOWN, VERDICT_FITS, VERDICT_TOO_SLOW } Verdict;

typedef struct {
    Estimate *estimate;
    GArray *resources; /* Resource */
    TaskGraph *graph;
    ListScheduler *scheduler;
    uint32_t *unlimited;     /* This has UNLIMITED for each resource. */
    const Schedule *fastest; /* With those limits, each call takes its critical path. */
    CarriedState state;
    bool has_figure[FIGURE_KINDS]; /* Some entry of the model has this figure. */

    uint32_t calls; /* The graph has this many calls. */
    /* The graph has all of the run's calls, or calls with as much work as the run's have. */
    bool is_typical;
    /* If it is not, cycles are multiplied by this: the work of the run's mean call over that of the
     * graph's. Otherwise this is 1. */
    double scale;
    /* If the graph is only a part of the run, this clause says which. Otherwise it is NULL. Even
     * with the same work, the other calls may have longer paths, so no design is proved to fit. */
    char *part;
    /* If no schedule can prove that even the graph's calls end in time, this clause says why.
     * Otherwise it is NULL. */
    char *doubt;
    GPtrArray *warnings, *assumptions; /* These are sentences (char *). */
} DesignSpace;

/* The model must be of an accelerator, and the profile must have PART_GRAPH. This fails if the
 * graph is damaged. */
DesignSpace *design_space_new(const Profile *profile, const Model *model, GError **error);
void design_space_free(DesignSpace *space);

/* Returns the cycles of a mean call, and of the slowest. */
double design_space_mean(const DesignSpace *space, const Schedule *schedule);
double design_space_worst(const DesignSpace *space, const Schedule *schedule);

/* Judges a schedule against a budget of cycles for each call. If the verdict is unknown and
 * `reason` is not NULL, that is set to a clause that says why, which advice may follow. The caller
 * frees it. */
Verdict design_space_judge(const DesignSpace *space, const Schedule *schedule, double budget,
                           char **reason);

/* A need of exactly 2 is within a budget of 2, even if rounding has made it a little more. */
#define ROUNDING_SLACK (1 - 1e-12)

static inline bool is_over_budget(double cycles, double budget)
{
    return cycles * ROUNDING_SLACK > budget;
}
