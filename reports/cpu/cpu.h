/* Cycles on a real processor: llvm-mca's figure for each hot block, times how often it ran. */
#pragma once

#include "reports/profile/profile.h"

#define CPU_ERROR (cpu_error_quark())
GQuark cpu_error_quark(void);

/* Instructions that always ran one after another. */
typedef struct {
    uint32_t first, length; /* in the profile's instructions */
    uint64_t runs;
    double cycles; /* of one run; 0 if llvm-mca could not take it */
} CpuBlock;

typedef struct {
    char *cpu;
    double cycles;
    uint64_t simulated; /* how many executed instructions those stand for */
    GArray *blocks;     /* CpuBlock: those that were tried, the most executed first */
    int32_t *latencies; /* by instruction; -1 if unknown */
} CpuEstimate;

/* Whether llvm-mca is there, and has a model of that processor. */
bool cpu_check(const char *cpu, GError **error);

CpuEstimate *cpu_estimate_new(const Profile *profile, const char *cpu, GError **error);
void cpu_estimate_free(CpuEstimate *estimate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpuEstimate, cpu_estimate_free)

static inline uint64_t cpu_whole_cycles(double cycles)
{
    return cycles < 0x1p63 ? (uint64_t)(cycles + 0.5) : INT64_MAX;
}
