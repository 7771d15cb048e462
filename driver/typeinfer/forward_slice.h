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
    bool is_written;     /* The frame's own code writes to the block. */
    GHashTable *escapes; /* The set of the instructions that store it outside the frame. */
} ForwardSlice;

/* Slices from the return of a call. The slice belongs to the context. */
const ForwardSlice *slice_after_call(ModuleContext *context, uint64_t return_address,
                                     Handover handover);

/* What may be added to the address, with the sum still followed. */
typedef enum { ADDED_NOTHING, ADDED_HEADER, ADDED_ANYTHING } SliceAddition;

/* Works like slice_after_call(), but also follows addresses inside the block. */
const ForwardSlice *slice_with_addition(ModuleContext *context, uint64_t return_address,
                                        Handover handover, SliceAddition addition);
void slice_free(ForwardSlice *slice);

enum { CALL_MAX_INLINED = 32 };

/* The source frames at the call that returned the block, innermost first. */
typedef struct {
    ModuleContext *context;
    size_t count;
    SourceFrame frames[CALL_MAX_INLINED];
} CallFrames;

void call_frames_find(CallFrames *call, ModuleContext *context, uint64_t return_address);
/* Returns which of the call's source functions has the destination, from 1 for the innermost, or 0
 * if it is one that is only passed the block. `source` receives the destination's place. */
uint32_t destination_level(const CallFrames *call, const ValueDestination *destination,
                           SourceFrame *source);
