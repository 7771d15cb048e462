/* Replays selects and lookups. They pass on the bytes that they chose in this run, which then wait
 * for whatever decided that. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

void select_replay(Machine *machine, const MicroOperation *step);
void lookup_replay(Machine *machine, const MicroOperation *step);
