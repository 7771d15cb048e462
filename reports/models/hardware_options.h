/* The options that ask for estimates: --model, --clock, --rate and --cpu. */
#pragma once

#include "reports/cpu/llvm_mca.h"

typedef struct {
    /* Each Model is here in the order given. The array is NULL if there are none. */
    GPtrArray *models;
    double clock_hz;      /* The clock and the rate are 0 unless a design is to be sized. */
    double rate;          /* The rate is in calls per second. */
    const char *cpu_name; /* This is NULL without --cpu. */
    /* This is the estimate for the profile being shown. It is NULL until llvm-mca has run. */
    const CpuEstimate *cpu;
} HardwareOptions;
