/* A data object is what accesses are summed by: a variable, the heap blocks that one call in the
 * source allocates, or the rest of an area. Each is made when it is first accessed. */
#pragma once

#include "driver/objects/object_usage.h"
#include "driver/record/analysis.h"
#include "driver/record/memory/address_map.h"

typedef struct Objects Objects;

typedef struct DataObject {
    uint32_t id;       /* The index of its row in the profile. */
    const char *label; /* Its name for the user, such as "nodes (list.c:12)". */
    Traffic traffic;
    DataMisses misses;
    bool has_offsets; /* Offsets in it have a meaning, which they do not in the rest of an area. */
    /* If the compiler split a global variable, this is the offset of this piece within it. */
    uint64_t bias;
    ObjectUsage usage;
} DataObject;

/* A range of addresses that belongs to one data object. */
typedef struct {
    DataObject *object;
    Extent *extent; /* The extent that takes the range's misses. */
    uint64_t base;  /* The address of the data object's offset 0. */
    uint64_t end;
    bool is_heap;
    /* The whole extent belongs to the data object, for as long as Extent.object points to it. */
    bool is_all;
} ObjectSpan;

Objects *objects_new(AnalysisSetup *setup);
void objects_free(Objects *objects);

void objects_event(Objects *objects, const Event *event);

/* Returns the data object that holds `address` when `site` accesses it, and how far it goes on, up
 * to `end` at most. `hint` is NULL, or a stack's extent that may hold the address. */
ObjectSpan objects_find(Objects *objects, const EventContext *context, const Site *site,
                        Extent *hint, uint64_t address, uint64_t end);

/* Starts to observe the typed pointer from which an operand's address comes. Returns NULL if there
 * is none, or if nothing can be learnt about the data object's type. */
PointerObservation *objects_observe(Objects *objects, DataObject *object, const Site *site,
                                    uint32_t operand);
/* Takes an access at `offset` through a typed pointer as a hint to the data object's type, if the
 * pointer was to the object's start. Returns whether it was. */
bool object_learn(DataObject *object, const PointerUse *use, uint64_t offset);

void objects_count(Objects *objects, DataObject *object, const ByteRange *accessed,
                   const Heat *heat);

void objects_write(Objects *objects);
