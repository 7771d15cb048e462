/* Only a load may depend on an earlier call. So a value that goes from one call to the next in a
 * register, or in a variable of the caller's, is stored before the call's marker and loaded after
 * it, with no memory. Pruning drops those that no later call uses. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/caller_code.h"

/* Adds the marker of a call, and returns it. The stores belong to `last`, which ended the call
 * before, and the loads to `first`. */
uint32_t carried_values_pass(Machine *machine, CallerCode *caller, LiftedSite *last,
                             LiftedSite *first);
