/* Replays an operation on one lane, as the kind of operation that the source most likely had. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

void arithmetic_replay(Machine *machine, const MicroOperation *step);
