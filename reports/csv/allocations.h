/* Heap blocks as CSV, a row at a time, while their profile is still being recorded. */
#pragma once

#include "reports/profile/profile.h"

typedef struct AllocationCsv AllocationCsv;

/* Appends the header to `out`, which it borrows for the rows. The caller may empty that at will. */
AllocationCsv *allocation_csv_new(GString *out, bool with_misses);
void allocation_csv_free(AllocationCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AllocationCsv, allocation_csv_free)

/* The block has a site in `profile`, which is the same in every call, and an allocator's name that
 * outlives `csv`. */
void allocation_csv_add(AllocationCsv *csv, const Profile *profile, const ProfileAllocation *block);
