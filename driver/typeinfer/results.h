/* What the type inference is asked about, and what it answers. */
#pragma once

#include "driver/program/code.h"
#include "driver/symbols/variables/declaration.h"

/* An address in a frame, as a function of the frame's CFA. The mask describes a realigned frame,
 * and `before` and `after` are added before and after it is applied. */
typedef struct {
    int64_t before;
    uint64_t mask;
    int64_t after;
} FrameAddress;

static inline uint64_t frame_address_resolve(const FrameAddress *address, uint64_t cfa)
{
    return ((cfa + (uint64_t)address->before) & address->mask) + (uint64_t)address->after;
}

typedef struct {
    FrameAddress address;
    uint64_t part_offset, part_size; /* These bytes of the variable are in the slot. */
    const Declaration *variable;
} FrameSlot;

typedef struct {
    const Type *target; /* The target is never NULL, and never has size 0. */
    const char *name; /* Examples are "nodes", "table->buckets" and, for a result, "make_node()". */
    SourceFrame place; /* The pointer is used, or gets its value, in this function and line. */
} TypedPointer;

typedef struct {
    TypedPointer pointer;
    /* If this is true, the access is `offset` bytes into the pointer's target. Otherwise an index,
     * or some other unknown amount, was added too. */
    bool is_exact;
    int64_t offset;
} PointerUse;

/* What the code does with the address of a new heap block. */
typedef struct {
    /* These TypedPointers came to hold the address unchanged. The nearest to the allocator is
     * first. */
    GArray *pointers;
    /* The block is named after this variable or field, which may have any type. It is NULL if there
     * is none. The user's own names are preferred to a library's. */
    const char *name;
    /* This many frames tell such blocks from others. They are the frames through which the block
     * was returned, up to the first that gave it a type with members or did not return it. */
    uint32_t frame_count;
} AllocationName;

/* How a call hands over a heap block: as its result, or by storing it where an argument points. The
 * value for argument n, from 0, is HANDOVER_STORED + n. */
typedef enum { HANDOVER_RESULT, HANDOVER_STORED } Handover;

/* Whether a source function only hands a new heap block on to its caller. */
typedef struct {
    bool is_wrapper;
    /* It returns the block as this struct, or NULL. It is then a wrapper for the callers that take
     * the block for a larger struct with that beginning. */
    const Type *header;
} Wrapper;

/* The source functions at a call, innermost first. There are several if calls were inlined. */
typedef struct {
    uint32_t count;
    Handover handover; /* The last of them hands the block on in this way, if it does. */
    Wrapper functions[];
} CallWrappers;

/* The call stack of an allocation, innermost frame first. */
typedef struct {
    uint32_t count;
    const uint64_t *return_addresses;
    const Module *const *modules; /* There is a module for each return address. */
} AllocationFrames;
