/* What an instruction of the host means for the calls of one copy. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool is_entry;
    bool implies_call;   /* The node is an indicator: it runs only as part of a call. */
    bool may_begin_call; /* The node is an indicator that can run with no call under way. */
    bool ends_calls;     /* The back edges of host loops that lead to the node end calls. */
    bool follows_end;    /* Some edge that leads to the node ends a call. */
    bool is_unfinished;
} NodeMarks;
