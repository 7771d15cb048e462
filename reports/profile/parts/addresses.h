/* The part of a profile that says where accesses went: to which area of memory, and to which global
 * variable. */
#pragma once

#include "reports/profile/parts/cache.h"
#include "reports/profile/parts/common.h"

/* Each access counts in one area, the heap if it touches a block; its bytes go where they lie. */
typedef struct {
    const char *name; /* "stack", "heap", "allocator", "globals" or "other" */
    Traffic traffic;
    DataMisses misses;
} ProfileArea;

typedef struct {
    const char *name; /* "(unnamed)" sums the rest of a module: constants, the GOT */
    uint32_t module;
    uint64_t size;
    Traffic traffic;
    DataMisses misses;
} ProfileGlobal;

typedef struct {
    GArray *areas;   /* ProfileArea */
    GArray *globals; /* ProfileGlobal */
} ProfileAddresses;

extern const ProfilePart addresses_part;
