/* The options that ask for estimates: --model, --clock, --rate, --units, --ports, --explore and
 * --cpu. */
#pragma once

#include "reports/cpu/llvm_mca.h"

typedef struct {
    /* Each Model is here in the order given. The array is NULL if there are none. */
    GPtrArray *models;
    double clock_hz;      /* The clock and the rate are 0 unless they are given. */
    double rate;          /* The rate is in calls per second. */
    const char *cpu_name; /* This is NULL without --cpu. */
    /* This is the estimate for the profile being shown. It is NULL until llvm-mca has run. */
    const CpuEstimate *cpu;
    GArray *limits; /* --units and --ports give these NamedLimits. It is NULL without both. */
    bool explore;
    /* Each model has an Accelerator here for the profile being shown, or NULL if it is a CPU. The
     * array is NULL until accelerators_prepare() has found a graph. */
    GPtrArray *accelerators;
} HardwareOptions;

static inline bool hardware_wants_schedule(const HardwareOptions *hardware)
{
    return hardware->limits || hardware->explore;
}
