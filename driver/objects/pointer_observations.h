/* Where in a data object's blocks the typed pointers have pointed. Sizes alone cannot tell an array
 * from a header with a payload, or from an arena that holds several types. This often can. */
#pragma once

#include "driver/symbols/types/types.h"
#include "driver/typeinfer/type_inference.h"

/* Of one memory operand. The places are its accesses' offsets, less the Use's. */
typedef struct {
    const PointerUse *use;
    bool has_any;
    int64_t lowest, highest, last;
    uint64_t step; /* the greatest that divides the distances between them */
} Sighting;

uint64_t common_divisor(uint64_t a, uint64_t b);

void sighting_add(Sighting *sighting, uint64_t offset);

/* Whether an access at `offset` shows that the pointer was to the start of the block. */
bool use_is_at_start(const PointerUse *use, uint64_t offset);

/* These take an array of Sighting pointers, and ask about an array of a struct from `start` on. */

/* The end of the last element that was used as one. The first is taken for granted. */
uint64_t sightings_reach(const GPtrArray *sightings, const Type *type, uint64_t start);
/* A use, past the first element, that such an array does not explain; or NULL. */
const Sighting *sightings_find_rival(const GPtrArray *sightings, const Type *type, uint64_t start);

/* Whether the struct was seen anywhere past the first element. */
bool sightings_recur(const GPtrArray *sightings, const Type *type, uint64_t start);

/* Whether any struct was seen at `end` or beyond. */
bool sightings_go_past(const GPtrArray *sightings, uint64_t end);
/* The outermost struct at the lowest place from `from` on, or NULL. */
const Sighting *sightings_find_first(const GPtrArray *sightings, uint64_t from);

static inline const Type *sighting_type(const Sighting *sighting)
{
    return type_innermost(sighting->use->pointer.target);
}
