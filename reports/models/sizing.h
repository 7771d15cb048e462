/* A sizing is the least hardware that keeps up with a rate of calls at a given clock. It borrows
 * from the estimate. */
#pragma once

#include "reports/models/estimate.h"

/* Functional units of one kind, or the ports of a memory level. */
typedef struct {
    const char *op, *type; /* For ports, these are the memory level and "byte". */
    bool is_port;
    const ModelEntry *entry;
    double per_call; /* A call needs this many operations or bytes. */
    double interval; /* Each operation or byte keeps a unit busy for this many cycles. */
    double load;     /* This many units are busy on average. */
    double needed;   /* This is the load rounded up, or 0 if the model lacks the cycles. */
} SizedUnit;

typedef enum { VERDICT_UNKNOWN, VERDICT_FITS, VERDICT_TOO_SLOW } SizingVerdict;

typedef struct {
    const Estimate *estimate;
    double clock_hz, rate;
    double calls;  /* This is the profile's number of calls, and at least 1. */
    double budget; /* There are this many cycles from the start of one call to the next. */

    GArray *units; /* Each is a SizedUnit. A CPU has none. */
    /* The kinds from FIGURE_AREA on sum the units and the storage. */
    EstimateSum resources[FIGURE_KINDS];
    double bytes_per_second, power_mw;

    /* An average call takes the cycles of its critical path or, on a CPU, all its cycles. They are
     * unknown where the path is not to be trusted. */
    bool has_call_cycles;
    double call_cycles;
    SizingVerdict verdict; /* The verdict says whether a call ends before the next begins. */
    char *finding;         /* This gives the verdict in words, or says how to get one. */
    GPtrArray *warnings;   /* These sentences (char *) say what the sizing leaves out. */
} Sizing;

Sizing *sizing_new(const Estimate *estimate, double clock_hz, double rate);
void sizing_free(Sizing *sizing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sizing, sizing_free)
