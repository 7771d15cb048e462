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
    DataCounters counters;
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
} ObjectSpan;

Objects *objects_new(AnalysisSetup *setup);
void objects_free(Objects *objects);

DataObject *objects_at(const Objects *objects, uint32_t id);
void objects_event(Objects *objects, const Event *event);

/* Returns the data object that holds `address` when `site` accesses it in `run`, and how far it
 * goes on, up to `end` at most. If it has all of the extent, this sets Extent.object. */
ObjectSpan objects_find(Objects *objects, const EventContext *context, const Run *run,
                        const Site *site, uint64_t address, uint64_t end);

typedef struct {
    DataObject *object;
    uint64_t base; /* The address of the data object's offset 0. */
} ObjectPlace;

/* The addresses at which an operand lies wholly in one data object. */
typedef struct {
    /* `from` and `base` count from the stack pointer at the entry of the operand's function, ANDed
     * with this: all ones for that function's own frame, and 0 for memory that does not move. */
    uint64_t sp_mask;
    uint64_t from, span, base;
    uint32_t low_mask, low_bits; /* In a realigned frame, it matters what these bits of sp are. */
    DataObject *object;
} ObjectRange;

/* This has no branch. */
static inline bool object_range_holds(const ObjectRange *range, uint64_t sp, uint64_t address)
{
    return (address - (sp & range->sp_mask) - range->from < range->span) &
           ((sp & range->low_mask) == range->low_bits);
}

/* Works like objects_find(), for an unmasked access to a stack with --fields. The result has no
 * object if the access spans several. `range` is filled in, and is empty outside the site's own
 * frame. */
ObjectPlace objects_find_local(Objects *objects, const EventContext *context, const Run *run,
                               const Site *site, Extent *stack, const Access *access,
                               ObjectRange *range);

/* Returns the typed pointer from which an operand's address comes, or NULL. */
const PointerUse *objects_pointer_use(Objects *objects, const Site *site, uint32_t operand);

/* Starts to observe the typed pointer from which an operand's address comes. Returns NULL if there
 * is none, or if nothing can be learnt about the data object's type. */
PointerObservation *objects_observe(Objects *objects, DataObject *object, const Site *site,
                                    uint32_t operand);

enum { GROUP_SHIFT = 48 };

/* Moves a heap block to another group if an access tells more about its type. */
void object_regroup(Extent *extent, PointerObservation *observation, uint64_t address);

/* Returns what to add to an access's offset for object_learn() and objects_count(), which take the
 * block's group from the offset's high bits. Whatever tells offsets apart then tells groups apart
 * too. `observation` is that of the access, or NULL. */
static inline uint64_t object_group_offset(Extent *extent, PointerObservation *observation,
                                           uint64_t address)
{
    if (extent->area == AREA_HEAP && G_UNLIKELY(groups_may_move(observation, extent->group)))
        object_regroup(extent, observation, address);
    return (uint64_t)extent->group << GROUP_SHIFT;
}

/* Returns whether the extent is one of several small heap blocks, and has no type yet. The hits of
 * an inline cache are counted out of order, so none should remember such a block. */
static inline bool object_awaits_type(const Extent *extent)
{
    enum { LARGEST = 4096 };
    return extent->area == AREA_HEAP && extent->group == 0 && extent->size <= LARGEST &&
           extent->object->usage.groups.evidence.sizes.blocks > 1 &&
           !groups_have_good_hint(&extent->object->usage.groups, 0);
}

/* Adds an access at `offset` to an observation, which may be NULL. If the pointer was to the data
 * object's start, that is also a hint to the object's type. */
void object_learn(DataObject *object, PointerObservation *observation, uint64_t offset);

/* Counts accesses by offset and by field, if the data object has offsets. */
void objects_count(Objects *objects, DataObject *object, const ByteRange *accessed,
                   const Heat *heat);
/* Says that a load, which has been counted, was from an enum at `enum_address` with this variant.
 */
void objects_assign_variant(Objects *objects, const EventContext *context, const Run *run,
                            const Site *site, const Access *load, uint64_t enum_address,
                            const Type *variant);
/* Works like usage_note(), if the data object has offsets. */
void object_note(DataObject *object, uint64_t offset, const AccessOrigin *origin);

void objects_write(Objects *objects);
