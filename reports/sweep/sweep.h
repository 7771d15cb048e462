/* One program's counts at several values of a parameter, and the laws that they follow. */
#pragma once

#include "reports/models/model.h"
#include "reports/profile/profile.h"
#include "reports/sweep/law.h"

typedef struct {
    char *value;   /* as the program got it */
    uint64_t n;    /* in a numeric sweep */
    char *failure; /* why it has no counts, or NULL */
} SweepPoint;

typedef enum { GROUP_TOTALS, GROUP_OPERATIONS, GROUP_SIMULATED, GROUP_ESTIMATE } MeasureGroup;

typedef struct {
    char *key, *title; /* "mul_f64", "mul f64" */
    MeasureGroup group;
    uint32_t parts;   /* how many of its counts make one unit: a power of ten */
    uint64_t *counts; /* for each point */
    bool jumps;       /* when a cache or predictor is outgrown, so no prediction is exact */
    Law law;
} Measure;

typedef struct {
    char *parameter;
    char *subject;       /* "matmul in ./app {n}", or NULL */
    bool numeric;        /* every value is a whole number, and the points ascend */
    GArray *points;      /* SweepPoint */
    GPtrArray *measures; /* Measure */
    GArray *targets;     /* uint64_t: the values to predict for */
    GPtrArray *notes;    /* char *: what the reader of the counts should know */
    const Model *model;  /* that prices each point, or NULL */
} Sweep;

typedef struct {
    LawKind kind; /* none too if the law gives no possible count */
    Wide count;   /* if exact, in the measure's parts */
    double value; /* in its units */
} Prediction;

Sweep *sweep_new(const char *parameter, char *const *values);
void sweep_free(Sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweep, sweep_free)

static inline SweepPoint *sweep_point(const Sweep *sweep, uint32_t index)
{
    return &g_array_index(sweep->points, SweepPoint, index);
}

/* Each point gets its profile or its failure, in any order. Then comes sweep_fit(). */
void sweep_take(Sweep *sweep, uint32_t point, const Profile *profile);
void sweep_fail(Sweep *sweep, uint32_t point, const char *reason);
/* Adds a note, unless it is there already. */
void sweep_note(Sweep *sweep, const char *note);
void sweep_fit(Sweep *sweep);

uint32_t sweep_failures(const Sweep *sweep);
Prediction sweep_predict(const Measure *measure, uint64_t n);
/* Every digit of such a count, in units. The caller frees it. */
char *sweep_digits(const Measure *measure, Wide count, bool grouped);
/* Whether its law is approximate, and missed its check by too much to rely on. */
bool sweep_is_poor(const Measure *measure);
/* Reasons (char *) to doubt the predictions. */
GPtrArray *sweep_caveats(const Sweep *sweep);

static inline double measure_real(const Measure *measure, uint32_t point)
{
    return (double)measure->counts[point] / measure->parts;
}
