/* Keeps the distribution of the calls' costs, in bounded memory. */
#pragma once

#include "reports/profile/profile.h"

typedef struct PerCall PerCall;

PerCall *per_call_new(void);
void per_call_free(PerCall *per_call);

/* Adds `count` calls, numbered from `first`, that together had the cost from `before` to `now`.
 * There are several only where vector code stands for them all, and they share it evenly. */
void per_call_add(PerCall *per_call, uint64_t first, uint64_t count, const Cost *before,
                  const Cost *now);
void per_call_write(PerCall *per_call, ProfilePerCall *result);
