/* Where a new block's address goes in one frame: a short walk that follows the registers and slots
 * that hold it unchanged. */
#pragma once

#include "driver/typeinfer/function_facts.h"

typedef enum {
    DESTINATION_OWN,       /* a variable, field or element that the frame's function puts it in */
    DESTINATION_IN_CALLEE, /* likewise, in a function that it is passed to */
    DESTINATION_TYPE_ONLY, /* a return type or a virtual table, which is nothing to call it by */
} DestinationKind;

typedef struct {
    DestinationKind kind;
    AccessPath path;
    uint64_t address;            /* of the instruction at which it was found */
    const Declaration *variable; /* if it is a local one */
} Destination;

typedef struct {
    GArray *destinations; /* Find, nearest first */
    bool is_returned;
} ForwardSlice;

/* From the return of a call, with the block as its result or, if `is_stored`, where its first
 * argument pointed. It belongs to the Ground. */
const ForwardSlice *slice_after_call(ModuleContext *context, uint64_t return_address,
                                     bool is_stored);
void slice_free(ForwardSlice *slice);
