/* Simulates a data TLB for each thread. It has one level, which stands for a processor's last, so
 * that each miss is a page walk. All pages have one size, and replacement is true LRU. An access
 * that spans two pages touches both, but is at most one miss. */
#pragma once

#include "driver/analysis/access_models/model_access.h"

typedef struct Tlbs Tlbs;

/* These two return what is wrong with a setting, or NULL. The caller frees it. */
char *tlb_geometry_fault(uint64_t entries, uint64_t ways);
char *tlb_page_size_fault(uint64_t bytes);

Tlbs *tlbs_new(const ProfileTlb *geometry);
void tlbs_free(Tlbs *tlbs);

void tlbs_event(Tlbs *tlbs, const Event *event);
void tlbs_take(Tlbs *tlbs, uint32_t thread, ModelAccess *accesses, size_t count);
