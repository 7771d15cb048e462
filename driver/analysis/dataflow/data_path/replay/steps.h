/* Replays the micro-operations of one instruction. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

/* The instruction is Machine.site. */
void steps_replay(Machine *machine);
