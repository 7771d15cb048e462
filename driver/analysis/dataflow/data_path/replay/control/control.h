/* Follows control during the replay. It adds the markers of loops, and keeps the branches on data
 * whose ways have not met yet, so that what they choose waits for their tests. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

void control_init(Machine *machine);
void control_clear(Machine *machine);

/* This comes before Machine.site is replayed. */
void control_arrive(Machine *machine);
/* Replays a MICRO_BRANCH. */
void control_branch(Machine *machine, const MicroOperation *step);
/* Ends the loops and the branches of the functions that were entered below this stack pointer. */
void control_return(Machine *machine, uint64_t frame);
