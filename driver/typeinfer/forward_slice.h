/* Where a new block's address goes in one frame: a short walk that follows the registers and slots
 * that hold it unchanged. */
#pragma once

#include "driver/typeinfer/function_facts.h"

typedef enum {
    FIND_OWN,     /* a variable, field or element that the frame's function puts it in */
    FIND_CALLEES, /* likewise, in a function that it is passed to */
    FIND_TYPE,    /* a return type or a virtual table, which is nothing to call it by */
} FindKind;

typedef struct {
    FindKind kind;
    Holder holder;
    uint64_t address;            /* of the instruction at which it was found */
    const Declaration *variable; /* if it is a local one */
} Find;

typedef struct {
    GArray *finds; /* Find, nearest first */
    bool is_returned;
} Trail;

/* From the return of a call, with the block as its result or, if `is_stored`, where its first
 * argument pointed. It belongs to the Ground. */
const Trail *trail_after_call(Ground *ground, uint64_t return_address, bool is_stored);
void trail_free(Trail *trail);
