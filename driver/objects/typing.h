/* Decides what type a data object has, from the hints that the run has gathered. */
#pragma once

#include "driver/objects/pointer_observations.h"

typedef struct {
    enum { HINT_GIVEN, HINT_DECLARED, HINT_RECEIVED, HINT_USED } source;
    TypedPointer pointer; /* only `target` for the first two */
} TypeHint;

/* Of the blocks of an object. A variable is one block. */
typedef struct {
    uint64_t blocks, bytes, smallest, largest;
    uint64_t divisor; /* the greatest that they have in common */
    uint64_t stride;  /* likewise, of their differences */
} Sizes;

void sizes_add(Sizes *sizes, uint64_t size);

typedef struct {
    const Type *element; /* never an array; NULL if there is no telling */
    bool repeats;        /* the object is an array of them */
    uint64_t start;      /* of the first, if the block begins with something else */
    const Type *header;  /* that, if it is a known struct */
    bool is_tentative;   /* a number read from its start may well be a struct's first field */
    char *name;          /* of the whole; NULL without an element */
    char *reason;        /* NULL without a hint */
} InferredType;

/* `hints` come by their source, the most trusted first; NULL if there are none. */
InferredType typing_decide(const GArray *hints, const GPtrArray *observations, const Sizes *sizes);
void inferred_type_clear(InferredType *inferred);

/* Whether a struct's last member takes up the rest of a larger block: it is flexible, or an array
 * of one, as was the custom before there were flexible ones. */
bool typing_is_open_ended(const Type *type);
