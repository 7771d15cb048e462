/* Decides whether the marks of a copy can be trusted to give its true number of calls. */
#pragma once

#include "driver/program/inlining/instruction_roles.h"
#include "driver/program/inlining/loop_ownership.h"

typedef enum {
    ENTRIES_NONE,
    ENTRIES_RECORDED,
    ENTRIES_FROM_DUPLICATES, /* Each instance of one operation is taken for a call. */
    ENTRIES_FROM_LANES,      /* Each lane of one operation is taken for a call. */
} EntrySource;

typedef struct {
    const CopyLoops *loops;
    const InlinedHost *host;
    const NodeMarks *nodes;
    EntrySource source;
    bool lacks_entries; /* Some call may begin without passing an entry that GCC has recorded. */
} CallEvidence;

/* The vector blocks of vector_loops.h are not judged here, since they are never certain. */
bool calls_are_certain(const CallEvidence *evidence);
