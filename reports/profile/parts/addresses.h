/* The part of a profile that says where accesses went: to which area of memory, and to which global
 * variable. */
#pragma once

#include "reports/profile/parts/cache.h"
#include "reports/profile/parts/common.h"

/* Each access counts in one area, which is the heap if it touches a heap block. Its bytes count in
 * the areas where they lie. */
typedef struct {
    const char *name; /* The name is "stack", "heap", "allocator", "globals" or "other". */
    Traffic traffic;
    DataMisses misses;
} ProfileArea;

typedef struct {
    /* The row "(unnamed)" sums the rest of a module, such as constants and the GOT. */
    const char *name;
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
