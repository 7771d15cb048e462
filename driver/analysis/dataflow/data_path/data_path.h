/* Finds the data path by lane. While the program runs, this only logs runs, and counts the accesses
 * to each data object. At the end it replays the first calls of one thread into a graph, prunes
 * that, and writes PART_DATA_PATH and PART_GRAPH. For code that the graph does not reach, it has
 * logged a sample from the first time that the code ran. */
#pragma once

#include "driver/record/analysis.h"
#include "reports/profile/loops/loop_nest.h"

typedef struct DataPath DataPath;

DataPath *data_path_new(AnalysisSetup *setup);
void data_path_free(DataPath *path);

void data_path_prepare(DataPath *path, const BasicBlock *block);
void data_path_begin_call(DataPath *path, uint32_t thread, uint64_t sp, uint64_t return_address,
                          const Site *first);
void data_path_take_runs(DataPath *path, const EventContext *context, uint64_t call_sp,
                         const Run *runs, size_t count);
void data_path_event(DataPath *path, const Event *event);

/* `roles` has the SourceRole of each site, by its id. */
void data_path_write(DataPath *path, Decoder *decoder, const LoopNest *nest, const GArray *roles);
