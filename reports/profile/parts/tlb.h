/* The part of a profile that --tlb records: the misses in the simulated data TLB. */
#pragma once

#include "reports/profile/schema/schema.h"

typedef struct {
    uint64_t entries, ways, page_size;
} ProfileTlb;

typedef struct {
    uint64_t misses;
} TlbCounters;

extern const ProfilePart tlb_part;
