/* What lies outside the heap: stacks, the variables of modules, and everything else. */
#pragma once

#include "driver/program/event.h"
#include "driver/record/memory/heap_map.h"
#include "driver/record/profile_builder.h"
#include "driver/symbols/elf/data_symbols.h"

typedef struct StaticAreas StaticAreas;

typedef struct {
    Extent *extent; /* to be charged; its own bounds say whether it may be remembered */
    Area area;
    uint64_t end;  /* of the addresses that go there, heap blocks aside */
    bool is_arena; /* other blocks lie within those bounds, so it may not */
} AddressOwner;

StaticAreas *static_areas_new(void);
void static_areas_free(StaticAreas *static_areas);

/* Follows modules and threads. */
void static_areas_event(StaticAreas *static_areas, const Event *event);
/* A heap block now covers this range, which no remembered extent may. */
void static_areas_give_way(StaticAreas *static_areas, uint64_t start, uint64_t size);

/* `address` is in none of the blocks in `heap`. */
AddressOwner static_areas_find(StaticAreas *static_areas, const HeapMaps *heap, uint64_t address);
/* A module without a binary if there is none. */
const Module *static_areas_module(const StaticAreas *static_areas, uint64_t address);

/* The variable that an extent of AREA_GLOBALS is, or NULL for a gap. */
const Variable *static_areas_variable(const Extent *extent, const Module **module);

/* Writes the globals, and adds all that was charged to its area. */
void static_areas_write(StaticAreas *static_areas, ProfileBuilder *builder,
                        ProfileArea areas[AREA_COUNT]);
