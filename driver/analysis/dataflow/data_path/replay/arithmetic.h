/* Replays the operations on one lane. It undoes the ways in which compilers put an operation
 * together from several instructions, and drops those that only work on padding. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

void arithmetic_replay(Machine *machine, const MicroOperation *step);
