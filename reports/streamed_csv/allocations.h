/* Writes heap blocks as CSV for --allocations-csv, a row at a time, while their profile is still
 * being recorded. */
#pragma once

#include "reports/profile/profile.h"

typedef struct AllocationCsv AllocationCsv;

/* Appends the header to `out`, and keeps `out` for the rows. The caller may empty it at any
 * time. */
AllocationCsv *allocation_csv_new(GString *out, bool with_misses);
void allocation_csv_free(AllocationCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AllocationCsv, allocation_csv_free)

/* Appends a row. The block must have a site in `profile`, which must be the same in every call. The
 * name of its allocator must outlive `csv`. */
void allocation_csv_add(AllocationCsv *csv, const Profile *profile, const ProfileAllocation *block);
