/* The program's memory as the analyses share it: what owns each address at the moment. */
#pragma once

#include "driver/record/memory/origins.h"

/* The analysis of memory traffic owns these, and keeps them up to date. */
typedef struct AddressMap {
    StaticAreas *static_areas;
    HeapMaps maps;
    Origins *origins;
    Extent allocators; /* takes the misses of whatever they access */
    Extent nowhere;
    /* The allocators' traffic; and, as negative counts, the accesses that several extents share. */
    ProfileArea areas[AREA_COUNT];
    /* The analysis of single accesses is running. It finds each access's owner anyway, so it
     * charges the extents too, and the analysis of memory looks nothing up. */
    bool is_charged_singly;
} AddressMap;

/* What owns the bytes from `address` on, up to `end` at most. */
AddressOwner address_map_owner(const AddressMap *address_map, uint64_t address, uint64_t end);

/* Charges every extent that the access overlaps, and returns the last, or `nowhere` if that may not
 * be remembered. */
Extent *address_map_charge(AddressMap *address_map, const Access *access);
