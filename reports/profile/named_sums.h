/* Adds up counts by `op` and `type`. For opcodes and classes, `type` is NULL. */
#pragma once

#include "reports/profile/parts/common.h"

typedef struct NamedSums NamedSums;

NamedSums *named_sums_new(void);
void named_sums_free(NamedSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NamedSums, named_sums_free)

/* The names must stay as they are for as long as the sums are used. */
void named_sums_add(NamedSums *sums, const ProfileOperation *part);

/* These replace the contents of an array of ProfileOperation or of ProfileCount, with the largest
 * count first. */
void named_sums_to_operations(const NamedSums *sums, GArray *operations);
void named_sums_to_counts(const NamedSums *sums, GArray *counts);
