/* The part of a profile that --stalls records: single instructions that hold a processor up. */
#pragma once

#include "reports/profile/schema/schema.h"

typedef struct {
    uint64_t
        failed_forwards; /* A load needed more than the latest store to its bytes had written. */
    uint64_t denormals;  /* A product, quotient or root had a denormal input. */
} StallCounters;

extern const ProfilePart stalls_part;
