/* Records the offsets in a data object at which typed pointers have pointed. The sizes of heap
 * blocks alone cannot tell an array from a header with a payload, or from an arena that holds
 * several types, but these offsets often can. */
#pragma once

#include "driver/symbols/types/types.h"
#include "driver/typeinfer/type_inference.h"

/* Where the pointer behind one memory operand has pointed. Each position is the offset of an
 * access, less the offset that the PointerUse adds to the pointer. */
typedef struct PointerObservation {
    const PointerUse *use;
    bool has_any;
    bool has_given_hint;
    /* `last` is the last position that changed one of the others, so a repeat changes nothing. */
    int64_t lowest, highest, last;
    uint64_t stride; /* The greatest common divisor of the distances between the positions. */
    /* These belong to block_groups.h. An operand has one observation of all blocks, which heads a
     * list with one for each group. */
    struct PointerObservation *next;
    uint32_t group;
    uint64_t settled_groups; /* A bit for each group whose blocks the operand never moves. */
} PointerObservation;

uint64_t common_divisor(uint64_t a, uint64_t b);

void observation_add(PointerObservation *observation, uint64_t offset);

/* Returns whether `inner` may lie at `offset` in `outer`. */
bool type_may_hold(const Type *outer, uint64_t offset, const Type *inner);

/* Returns whether an access at `offset` shows that the pointer was to the data object's start. */
bool use_is_at_start(const PointerUse *use, uint64_t offset);

/* The functions below take an array of PointerObservation pointers. Those with `type` and `start`
 * test the guess that an array of that struct begins at offset `start`. */

/* Returns the end of the last element that was accessed as a `type`. The first element is
 * assumed. */
uint64_t observations_reach(const GPtrArray *observations, const Type *type, uint64_t start);
/* Returns an observation past the first element that such an array does not explain, or NULL. */
const PointerObservation *observations_find_conflict(const GPtrArray *observations,
                                                     const Type *type, uint64_t start);

/* Returns whether the struct was seen anywhere past the first element. */
bool observations_recur(const GPtrArray *observations, const Type *type, uint64_t start);

/* Returns whether the blocks were walked in steps that do not suit an array of the struct. */
bool observations_misstep(const GPtrArray *observations, const Type *type);
/* Returns the lowest offset past the start at which another struct was seen that `type` has no room
 * for, or 0 if there is none. */
uint64_t observations_find_overlay(const GPtrArray *observations, const Type *type);

/* Returns whether any struct was seen at `end` or beyond. */
bool observations_go_past(const GPtrArray *observations, uint64_t end);
/* Returns the observation of a struct at the lowest position from `from` on, or NULL. Of several
 * structs there, the largest is taken. */
const PointerObservation *observations_find_first(const GPtrArray *observations, uint64_t from);

static inline const Type *observation_type(const PointerObservation *observation)
{
    return type_innermost(observation->use->pointer.target);
}
