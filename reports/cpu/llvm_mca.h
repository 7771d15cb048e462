/* Estimates cycles on a real processor, for --cpu. llvm-mca gives the cycles of each hot basic
 * block, and those are multiplied by how often it ran. */
#pragma once

#include "reports/profile/profile.h"

#define CPU_ERROR (cpu_error_quark())
GQuark cpu_error_quark(void);

/* A basic block: instructions that always ran one after another. */
typedef struct {
    uint32_t first, length; /* These give a range of the profile's instructions. */
    uint64_t runs;
    double cycles; /* One run takes this long. It is 0 if llvm-mca could not simulate the block. */
} CpuBlock;

typedef struct {
    char *cpu;
    double cycles;
    uint64_t simulated; /* `cycles` covers this many executed instructions. */
    GArray *blocks;     /* Each CpuBlock that was tried is here, the most executed first. */
    /* Each of the profile's instructions has a latency, or -1 if it is unknown. */
    int32_t *latencies;
} CpuEstimate;

/* Fails unless llvm-mca is installed and has a model of the processor, for any instruction set. */
bool cpu_check(const char *cpu, GError **error);

/* Fails if the processor does not run the profile's instruction set. */
CpuEstimate *cpu_estimate_new(const Profile *profile, const char *cpu, GError **error);
void cpu_estimate_free(CpuEstimate *estimate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpuEstimate, cpu_estimate_free)

static inline uint64_t cpu_whole_cycles(double cycles)
{
    return cycles < 0x1p63 ? (uint64_t)(cycles + 0.5) : INT64_MAX;
}
