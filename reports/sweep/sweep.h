/* One program's counts at several values of a parameter, and the laws that they follow. */
#pragma once

#include "reports/models/model.h"
#include "reports/profile/profile.h"
#include "reports/sweep/law.h"

typedef struct {
    char *value;   /* This is the text that the program was given. */
    uint64_t n;    /* This is the value as a number, if the sweep is numeric. */
    char *failure; /* This says why the point has no counts, or is NULL. */
} SweepPoint;

typedef enum { GROUP_TOTALS, GROUP_OPERATIONS, GROUP_SIMULATED, GROUP_ESTIMATE } MeasureGroup;

typedef struct {
    char *key, *title; /* Examples are "mul_f64" and "mul f64". */
    MeasureGroup group;
    uint32_t scale;   /* This many counts make one unit. It is a power of ten. */
    uint64_t *counts; /* There is a count for each point. */
    /* The measure jumps when a cache or predictor is outgrown, so no prediction of it is exact. */
    bool is_discontinuous;
    Law law;
} Measure;

typedef struct {
    char *parameter;
    char *subject;       /* This says what ran, as in "matmul in ./app {n}". It may be NULL. */
    bool numeric;        /* Every value is a whole number, and the points are in ascending order. */
    GArray *points;      /* SweepPoint */
    GPtrArray *measures; /* Measure */
    GArray *targets;     /* Predictions are made for these values (uint64_t). */
    GPtrArray *notes;    /* These sentences (char *) qualify the counts. */
    const Model *model;  /* This model prices each point. It may be NULL. */
} Sweep;

typedef struct {
    LawKind kind; /* The kind is also LAW_NONE if the law gives a negative or infinite count. */
    Int128 count; /* An exact prediction is this count, on the measure's scale. */
    double value; /* This is the prediction in the measure's units. */
} Prediction;

Sweep *sweep_new(const char *parameter, char *const *values);
void sweep_free(Sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweep, sweep_free)

static inline SweepPoint *sweep_point(const Sweep *sweep, uint32_t index)
{
    return &g_array_index(sweep->points, SweepPoint, index);
}

/* Give each point either its profile or its failure, in any order, and then call sweep_fit(). */
void sweep_take(Sweep *sweep, uint32_t point, const Profile *profile);
void sweep_fail(Sweep *sweep, uint32_t point, const char *reason);
/* Adds a note, unless it is there already. */
void sweep_note(Sweep *sweep, const char *note);
void sweep_fit(Sweep *sweep);

uint32_t sweep_failures(const Sweep *sweep);
Prediction sweep_predict(const Measure *measure, uint64_t n);
/* Formats an exact prediction's count in the measure's units, with every digit. The caller frees
 * the text. */
char *sweep_digits(const Measure *measure, Int128 count, bool grouped);
/* Tells whether the measure's law is approximate, and misses the largest point by too much to be
 * relied on. */
bool sweep_is_poor(const Measure *measure);
/* Returns sentences (char *) with the reasons to doubt the predictions. The caller frees the
 * array. */
GPtrArray *sweep_caveats(const Sweep *sweep);

static inline double measure_real(const Measure *measure, uint32_t point)
{
    return (double)measure->counts[point] / measure->scale;
}
