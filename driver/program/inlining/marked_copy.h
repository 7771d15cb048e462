/* The inlined copies that are counted, and the marks that delimit their calls. */
#pragma once

#include "driver/symbols/inlined/inlined_copy.h"

typedef struct Module Module;

/* An inlined copy of a function that is chosen or skipped. */
typedef struct MarkedCopy {
    uint32_t id; /* Ids count from 0, without gaps. */
    uint32_t roles;
    uint32_t depth;                 /* The copy lies in this many other marked copies. */
    const struct MarkedCopy *outer; /* This is the innermost of those, or NULL. */
    const InlinedCopy *inlined;
    const Module *module;
    /* After the instructions in these Spans, the same call may run more of the copy. The addresses
     * are the file's own. */
    GArray *unfinished;
} MarkedCopy;

/* A copy has no call and no return, so marks on its host's code say where its calls begin and end.
 * Several at one address apply in this order. */
typedef enum {
    MARK_ENDS, /* The call that is under way, if any, is over. */
    /* A call begins. If a MARK_BELONGS has just begun one, this mark only confirms that call. */
    MARK_ENTERS,
    MARK_JOINS,   /* A call that another copy of the function has begun goes on in this copy. */
    MARK_BELONGS, /* A call begins unless one is under way. */
    /* The mark only starts a basic block, so that a loop with a mark is not one block. */
    MARK_SPLITS,
    MARK_DOUBTS, /* The instruction is not counted as the copy's, but may belong to it. */
    MARK_INFERS, /* The calls here are inferred, and may be more or fewer. */
} MarkKind;

#define MARK_FROM_ANYWHERE UINT64_MAX

typedef struct {
    uint64_t address; /* The address is the file's own. */
    /* The mark applies only when the branch or jump at `from` leads to it. With 0 it applies only
     * when none does, and with MARK_FROM_ANYWHERE always. */
    uint64_t from;
    MarkKind kind;
    const MarkedCopy *copy;
} CallMark;

/* Tells whether `copy` is `outer` or lies in it. NULL stands for the host, in which all copies
 * lie. */
static inline bool copy_is_within(const MarkedCopy *copy, const MarkedCopy *outer)
{
    while (copy && copy != outer)
        copy = copy->outer;
    return copy == outer;
}
