/* Sums up the heap blocks that have ended. All of them go into exact totals by site, origin and
 * size, but only the most accessed keep a row of their own. */
#pragma once

#include "driver/record/memory/allocation_origins.h"
#include "driver/record/options.h"

typedef struct HeapStatistics HeapStatistics;

HeapStatistics *heap_statistics_new(const RecorderOptions *options, ProfileBuilder *builder,
                                    Origins *origins);
void heap_statistics_free(HeapStatistics *statistics);

/* These two are called whenever any heap block becomes live, or stops being live. */
void heap_statistics_enter(HeapStatistics *statistics, Origin *origin, uint64_t size);
void heap_statistics_leave(HeapStatistics *statistics, Origin *origin, uint64_t size);
/* Notes that the heap is now at least as large as it has ever been. */
void heap_statistics_mark_peak(HeapStatistics *statistics, uint64_t clock);

/* Adds a heap block that has ended, and fills in the row's site. */
void heap_statistics_add(HeapStatistics *statistics, ProfileAllocation *row, Origin *origin);
void heap_statistics_write(HeapStatistics *statistics);
