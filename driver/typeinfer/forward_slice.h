/* Finds where a new heap block's address goes in one frame. The forward slice is a short walk that
 * follows the registers and memory that hold the address unchanged. */
#pragma once

#include "driver/typeinfer/function_facts.h"

typedef enum {
    DESTINATION_OWN, /* The frame's function puts the block in a variable, field or element. */
    DESTINATION_IN_CALLEE, /* A function that is passed the block does so. */
    /* A return type or a virtual table gives the block a type, but no name. */
    DESTINATION_TYPE_ONLY,
} ValueDestinationKind;

typedef struct {
    ValueDestinationKind kind;
    AccessPath path;
    uint64_t address;            /* The destination was found at this instruction. */
    const Declaration *variable; /* This is NULL unless the destination is a local variable. */
} ValueDestination;

typedef struct {
    GArray *destinations; /* The ValueDestinations are in the order found, nearest first. */
    bool is_returned;
} ForwardSlice;

/* Slices from the return of a call. The block is the call's result or, if `is_stored`, is stored
 * where its first argument pointed. The slice belongs to the context. */
const ForwardSlice *slice_after_call(ModuleContext *context, uint64_t return_address,
                                     bool is_stored);
void slice_free(ForwardSlice *slice);
