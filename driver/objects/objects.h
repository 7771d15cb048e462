/* Data objects: what accesses are summed by. Each is made when it is first accessed. */
#pragma once

#include "driver/objects/usage.h"
#include "driver/record/analysis.h"
#include "driver/record/memory/address_map.h"

typedef struct Objects Objects;

typedef struct Object {
    uint32_t id;       /* its row in the profile */
    const char *label; /* "nodes (list.c:12)" */
    Traffic traffic;
    DataMisses misses;
    bool has_offsets; /* it is not just the rest of an area */
    uint64_t bias;    /* where in its variable a piece of a split global begins */
    ObjectUsage usage;
} Object;

/* Some bytes that belong to one object. */
typedef struct {
    Object *object;
    Extent *extent; /* that takes their misses */
    uint64_t base;  /* the address of the object's offset 0 */
    uint64_t end;
    bool is_heap;
    bool is_all; /* all of the extent is that object's, as long as the extent names it */
} ObjectSpan;

Objects *objects_new(AnalysisSetup *setup);
void objects_free(Objects *objects);

void objects_event(Objects *objects, const Event *event);

/* What holds the bytes from `address` on, up to `end` at most, when `site` accesses them. `hint` is
 * an extent that may hold them. */
ObjectSpan objects_find(Objects *objects, const EventContext *context, const Site *site,
                        Extent *hint, uint64_t address, uint64_t end);

/* Starts to watch the typed pointer behind an operand. NULL if there is none, or nothing to learn.
 */
PointerObservation *objects_observe(Objects *objects, Object *object, const Site *site,
                                    uint32_t operand);
/* Takes an access through that pointer as a hint, if the pointer was to the object's start. */
bool object_learn(Object *object, const PointerUse *use, uint64_t offset);

void objects_count(Objects *objects, Object *object, const ByteRange *accessed, const Heat *heat);

void objects_write(Objects *objects);
