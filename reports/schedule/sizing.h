/* A sizing is the least hardware that keeps up with a rate of calls at a given clock. It borrows
 * from the estimate. */
#pragma once

#include "reports/schedule/accelerator.h"

/* Functional units of one kind, or the ports of a memory level. */
typedef struct {
    const char *op, *type; /* For ports, these are the memory level and "byte". */
    bool is_port;
    const ModelEntry *entry;
    double per_call; /* A call needs this many operations or bytes. */
    double interval; /* Each operation or byte keeps a unit busy for this many cycles. */
    double load;     /* This many units are busy on average. */
    /* This is the count in the sizing's design. Without one, it is the load rounded up. It is 0 if
     * the model lacks the cycles. */
    double needed;
} SizedUnit;

typedef struct {
    const Estimate *estimate;
    double clock_hz, rate;
    double calls; /* This is the profile's number of calls, and at least 1. */
    /* These are the instructions of a call. The worst is 0 if it is not known. */
    double mean_instructions, worst_instructions;
    double budget; /* There are this many cycles from the start of one call to the next. */

    /* This is the smallest design whose schedule is within the budget. It is NULL if there is none,
     * or no graph; the units are then a lower bound. */
    const Design *design;
    GArray *units; /* Each is a SizedUnit. A CPU has none. */
    /* The kinds from FIGURE_AREA on sum the units, the storage and the design's ports. */
    EstimateSum resources[FIGURE_KINDS];
    double bytes_per_second, power_mw;

    /* An average call takes the cycles of its critical path or, on a CPU, all its cycles. They are
     * unknown without a graph, and where that is not to be trusted. */
    bool has_call_cycles;
    double call_cycles;
    Verdict verdict;
    char *finding;       /* This gives the verdict in words, or says how to get one. */
    GPtrArray *warnings; /* These sentences (char *) say what the sizing leaves out. */
} Sizing;

/* Sizes the estimate of `hardware`'s model with this index. The options must have a rate. */
Sizing *sizing_new(const Estimate *estimate, const HardwareOptions *hardware, uint32_t model);
void sizing_free(Sizing *sizing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sizing, sizing_free)
