/* What lies outside the heap: stacks, the variables of modules, and everything else. */
#pragma once

#include "driver/program/event.h"
#include "driver/record/memory/heap_map.h"
#include "driver/record/profile_builder.h"
#include "driver/symbols/elf/data_symbols.h"

typedef struct Places Places;

typedef struct {
    Extent *extent; /* to be charged; its own bounds say whether it may be remembered */
    Area area;
    uint64_t end;  /* of the addresses that go there, heap blocks aside */
    bool is_arena; /* other blocks lie within those bounds, so it may not */
} Place;

Places *places_new(void);
void places_free(Places *places);

/* Follows modules and threads. */
void places_event(Places *places, const Event *event);
/* A heap block now covers this range, which no remembered extent may. */
void places_give_way(Places *places, uint64_t start, uint64_t size);

/* `address` is in none of the blocks in `heap`. */
Place places_find(Places *places, const HeapMaps *heap, uint64_t address);
/* A module without a binary if there is none. */
const Module *places_module(const Places *places, uint64_t address);

/* The variable that an extent of AREA_GLOBALS is, or NULL for a gap. */
const Variable *places_variable(const Extent *extent, const Module **module);

/* Writes the globals, and adds all that was charged to its area. */
void places_write(Places *places, ProfileBuilder *builder, ProfileArea areas[AREA_COUNT]);
