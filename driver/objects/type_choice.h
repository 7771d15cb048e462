/* Decides what type a data object has, from the hints that the run has gathered. */
#pragma once

#include "driver/objects/pointer_observations.h"

/* A reason to think that a data object has some type. The type was given with --type, or declared
 * in the debug information, or is that of a pointer which received the new heap block or through
 * which it was used. */
typedef struct {
    enum { HINT_GIVEN, HINT_DECLARED, HINT_ALLOCATED, HINT_RECEIVED, HINT_USED } source;
    /* A given or declared type sets only `target`. One that a generic container allocated also has
     * the container's `name`. */
    TypedPointer pointer;
    const GPtrArray *successors; /* This is as in RustContainerSearch. */
} TypeHint;

/* The sizes of a data object's heap blocks. A variable counts as one heap block. */
typedef struct {
    uint64_t blocks, bytes, smallest, largest;
    uint64_t divisor; /* The greatest common divisor of the sizes. */
    uint64_t stride;  /* The greatest common divisor of their differences. */
} ObjectSizes;

void sizes_add(ObjectSizes *sizes, uint64_t size);

typedef struct {
    const Type *element; /* The type, which is never an array, or NULL if it is unknown. */
    bool repeats;        /* The data object is an array of `element`. */
    uint64_t start;      /* The offset of the first element, if something else comes before it. */
    const Type *header;  /* The struct that comes before `start`, if it is known. */
    /* The type is only that of a number read at the start, which may be a struct's first field. */
    bool is_tentative;
    /* Unless this is 0, the bytes of `element` from this offset on hold something else. */
    uint64_t limit;
    bool is_guessed;     /* Only the sizes suggest that the struct repeats. */
    bool is_array_shown; /* The struct was accessed at several multiples of its size. */
    char *name;          /* The name of the whole type, or NULL if there is no `element`. */
    char *reason;        /* An explanation for the user, or NULL if there was no evidence. */
} InferredType;

/* `hints` holds TypeHints in the order of their sources, the most trusted first. It is NULL if
 * there are none. */
InferredType typing_decide(const GArray *hints, const GPtrArray *observations,
                           const ObjectSizes *sizes);
/* Returns whether the two count every access for the same field. */
bool inferred_types_agree(const InferredType *a, const InferredType *b);
/* Takes back the guess of a type that `is_guessed`, and leaves one struct at the start. */
void inferred_type_keep_first(InferredType *inferred);
void inferred_type_clear(InferredType *inferred);

/* Returns whether a struct's last member takes up the rest of a larger heap block. Such a member is
 * a flexible array, or an array of one element, as was the custom before C99. */
bool typing_is_open_ended(const Type *type);
