/* Counts reuse distances, in each thread apart. An access that spans several lines has the longest
 * of their distances, since it misses in a cache if any of them does. */
#pragma once

#include "driver/analysis/access_models/model_access.h"
#include "driver/record/analysis.h"

typedef struct Reuse Reuse;

/* Returns what is wrong with a line size, or NULL. The caller frees it. */
char *reuse_line_size_fault(uint64_t bytes);

Reuse *reuse_new(uint64_t line_size);
void reuse_free(Reuse *reuse);

void reuse_event(Reuse *reuse, const Event *event);
void reuse_take(Reuse *reuse, const EventContext *context, ModelAccess *accesses, size_t count);
void reuse_write(const Reuse *reuse, ProfileReuse *part);
