/* Heap blocks as CSV, a row at a time, while their profile is still being recorded. */
#pragma once

#include "reports/profile/profile.h"

typedef struct BlockCsv BlockCsv;

/* Appends the header to `out`, which it borrows for the rows. The caller may empty that at will. */
BlockCsv *block_csv_new(GString *out, bool with_misses);
void block_csv_free(BlockCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockCsv, block_csv_free)

/* The block has a site in `profile`, which is the same in every call, and an allocator's name that
 * outlives `csv`. */
void block_csv_add(BlockCsv *csv, const Profile *profile, const ProfileAllocation *block);
