/* What the type inference is asked about, and what it answers. */
#pragma once

#include "driver/program/code.h"
#include "driver/symbols/variables/declaration.h"

/* An address in a frame, which may have been realigned, as a function of the frame's CFA. */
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
    uint64_t part_offset, part_size; /* the bytes of the variable that are there */
    const Declaration *variable;
} FrameSlot;

/* A typed pointer, and where the debug information got it from. */
typedef struct {
    const Type *target; /* never NULL, and never of size 0 */
    const char *name;   /* "nodes", "table->buckets", "make_node()" for what a function returns */
    SourceFrame place;  /* the function and line at which it is used, or gets its value */
} TypedPointer;

typedef struct {
    TypedPointer pointer;
    /* The access is `offset` bytes into what the pointer points to. Otherwise an index, or some
     * other unknown amount, was added too. */
    bool is_exact;
    int64_t offset;
} PointerUse;

/* Where the address of a new block went. */
typedef struct {
    /* Pointer: those that came to hold it, unchanged, nearest to the allocator first. */
    GArray *pointers;
    /* The variable or field to call the block by, of any type, or NULL. The user's own names come
     * before a library's. */
    const char *name;
    /* How many of the origin's frames tell such blocks from others: those that it was returned
     * through, up to the first that gave it a type with members or did not return it. */
    uint32_t frame_count;
} AllocationName;

/* The call stack of an allocation, innermost frame first. */
typedef struct {
    uint32_t count;
    const uint64_t *return_addresses;
    const Module *const *modules; /* The module of each return address. */
} AllocationFrames;
