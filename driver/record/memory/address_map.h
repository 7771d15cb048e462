/* Tells what owns each address of the program's memory at the moment: a heap block, a stack, a
 * global variable or other memory. To "charge" an access is to add it to its owner's traffic. */
#pragma once

#include "driver/record/memory/allocation_origins.h"
#include "driver/record/memory/shadow_table.h"

/* The analysis of memory owns the map and keeps it up to date. Other analyses share it. */
typedef struct AddressMap {
    SymbolLock *lock;
    NonHeapMap *non_heap;
    HeapMaps maps;
    ShadowTable *shadow; /* It remembers the answers of those two. */
    Origins *origins;
    Extent allocators; /* This extent takes the cache misses of the allocators' own accesses. */
    Extent nowhere;    /* This extent has no size, so it holds no access. */
    /* The allocators' traffic by area. An access that several extents share is also subtracted
     * here, so that the sum over the extents counts it once. */
    ProfileArea areas[AREA_COUNT];
    /* The analysis of single accesses is running. It finds each access's owner anyway, so it
     * charges the extents too, and the analysis of memory looks nothing up. */
    bool is_charged_singly;
} AddressMap;

/* Returns the owner of `address`, and how far it goes on owning the bytes, up to `end` at most. */
AddressOwner address_map_owner(const AddressMap *address_map, uint64_t address, uint64_t end);

/* Charges every extent that the access overlaps. */
void address_map_charge(AddressMap *address_map, const Access *access);
