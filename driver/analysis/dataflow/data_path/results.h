/* Writes the data path into the profile: the graph, each instruction's operations, and each
 * memory's traffic. Those of an instruction that was replayed only for a part of its executions are
 * scaled to them all. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/replay.h"

typedef struct Results Results;

Results *results_new(Profile *profile, Memories *memories);
/* Names the memories, and frees the Results. */
void results_finish(Results *results);

/* Both take pruned nodes. The first changes their kinds to those of the profile, and the second
 * leaves out the instructions that have their counts already. */
void results_add_graph(Results *results, Nodes *nodes, const Coverage *coverage);
void results_add_counts(Results *results, const LiftedCode *code, const Nodes *nodes);

bool results_lack_instructions(const Results *results);
/* Gives the instructions that were never replayed their own operations and accesses, by role. */
void results_assume_the_rest(Results *results, const LiftedCode *code);
