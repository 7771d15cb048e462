#include "driver/analysis/registry.h"

#include "driver/analysis/accesses/accesses.h"
#include "driver/analysis/accesses/trace.h"
#include "driver/analysis/branch/branch.h"
#include "driver/analysis/constant_time/constant_time.h"
#include "driver/analysis/counts/counts.h"
#include "driver/analysis/dataflow/dataflow.h"
#include "driver/analysis/memory/memory.h"
#include "driver/analysis/ranges/ranges.h"
#include "driver/analysis/stalls/stalls.h"
#include "driver/analysis/system_calls/system_calls.h"

/* The analyses are called in this order, and --help lists their options in it. A new one goes last:
 * counts_analysis gives the instructions their rows, and memory_analysis makes the address map, for
 * those that follow. */
// clang-format off
const Analysis *const analysis_registry[] = {
    &counts_analysis,
    &system_calls_analysis,
    &memory_analysis,
    &accesses_analysis,
    &trace_analysis,
    &branch_analysis,
    &stalls_analysis,
    &dataflow_analysis,
    &ranges_analysis,
    &constant_time_analysis,
    NULL,
};
// clang-format on
