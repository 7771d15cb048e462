/* The inlined copies that are counted, and the marks that delimit their calls. */
#pragma once

#include "driver/symbols/inlined/inlined_copy.h"

typedef struct Module Module;

/* An inlined copy of a function that is chosen or skipped. */
typedef struct MarkedCopy {
    uint32_t id; /* from 0, without gaps */
    uint32_t roles;
    uint32_t depth;                 /* how many it lies in */
    const struct MarkedCopy *outer; /* the innermost of those */
    const InlinedCopy *inlined;
    const Module *module;
    /* Span, in the file: the instructions after which the same call may run more of the copy. */
    GArray *unfinished;
} MarkedCopy;

/* A copy has no call and no return, so marks on its host's code say where its calls begin and end.
 * Several at one address apply in this order. */
typedef enum {
    MARK_ENDS,    /* the call that is under way, if any, is over */
    MARK_ENTERS,  /* a call begins, or has begun at a MARK_BELONGS and had no such mark yet */
    MARK_JOINS,   /* a call that another copy of the function has begun goes on in this one */
    MARK_BELONGS, /* a call begins unless one is under way */
    MARK_SPLITS,  /* it only starts a block, so that a loop with a mark is not one block */
    MARK_DOUBTS,  /* the instruction is not counted as the copy's, but may be */
    MARK_INFERS,  /* the calls there are inferred from vector code, and may be more or fewer */
} MarkKind;

#define MARK_FROM_ANYWHERE UINT64_MAX

typedef struct {
    uint64_t address; /* in the file */
    /* It applies only when this branch or jump leads there, or with 0 when none does. */
    uint64_t from;
    MarkKind kind;
    const MarkedCopy *copy;
} CallMark;

/* Whether `copy` is `outer` or lies in it. NULL stands for the host, in which all copies lie. */
static inline bool copy_is_within(const MarkedCopy *copy, const MarkedCopy *outer)
{
    while (copy && copy != outer)
        copy = copy->outer;
    return copy == outer;
}
