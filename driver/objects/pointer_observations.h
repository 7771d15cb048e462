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
    uint64_t stride; /* the greatest that divides the distances between them */
} PointerObservation;

uint64_t common_divisor(uint64_t a, uint64_t b);

void observation_add(PointerObservation *observation, uint64_t offset);

/* Whether an access at `offset` shows that the pointer was to the start of the block. */
bool use_is_at_start(const PointerUse *use, uint64_t offset);

/* These take an array of PointerObservation pointers, and ask about an array of a struct from
 * `start` on. */

/* The end of the last element that was used as one. The first is taken for granted. */
uint64_t observations_reach(const GPtrArray *observations, const Type *type, uint64_t start);
/* A use, past the first element, that such an array does not explain; or NULL. */
const PointerObservation *observations_find_rival(const GPtrArray *observations, const Type *type,
                                                  uint64_t start);

/* Whether the struct was seen anywhere past the first element. */
bool observations_recur(const GPtrArray *observations, const Type *type, uint64_t start);

/* Whether any struct was seen at `end` or beyond. */
bool observations_go_past(const GPtrArray *observations, uint64_t end);
/* The outermost struct at the lowest place from `from` on, or NULL. */
const PointerObservation *observations_find_first(const GPtrArray *observations, uint64_t from);

static inline const Type *observation_type(const PointerObservation *observation)
{
    return type_innermost(observation->use->pointer.target);
}
