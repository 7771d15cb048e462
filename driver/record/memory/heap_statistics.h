/* The record of heap blocks that have ended: exact totals for all, and rows for the most accessed.
 */
#pragma once

#include "driver/record/memory/origins.h"
#include "driver/record/options.h"

typedef struct HeapStatistics HeapStatistics;

HeapStatistics *heap_statistics_new(const RecorderOptions *options, ProfileBuilder *builder,
                                    Origins *origins);
void heap_statistics_free(HeapStatistics *statistics);

/* Any block has become live, or has ceased to be. */
void heap_statistics_enter(HeapStatistics *statistics, Origin *origin, uint64_t size);
void heap_statistics_leave(HeapStatistics *statistics, Origin *origin, uint64_t size);
/* The heap is as large now as it has ever been. */
void heap_statistics_mark_peak(HeapStatistics *statistics, uint64_t clock);

/* Fills in the row's site itself, and ignores a block that the region neither made nor touched. */
void heap_statistics_add(HeapStatistics *statistics, ProfileAllocation *row, Origin *origin);
void heap_statistics_write(HeapStatistics *statistics);
