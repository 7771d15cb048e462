/* Writes a pruned graph into the profile, with each instruction's operations on the data path and
 * each memory's traffic. Where the graph has only a part of the run, those are scaled to all. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/replay.h"

/* This changes the nodes' kinds to those of the profile. */
void results_write(LiftedCode *code, Nodes *nodes, const Coverage *coverage);
