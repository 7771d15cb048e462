/* Describes a function that allocates or frees, and what its arguments mean. */
#pragma once

#include "driver/symbols/binary.h"

enum { ALLOCATOR_ARGUMENTS = 6 }; /* Only so many of a function's arguments can be named. */

typedef enum {
    ALLOCATOR_RETURNS, /* The function returns the heap block. */
    ALLOCATOR_STORES,  /* It stores the heap block's address through argument 1, and returns 0. */
    ALLOCATOR_COPIES,  /* It returns a heap block that is as long as the string in it. */
    ALLOCATOR_RESIZES,
    /* It resizes in place, to the size plus up to `count` bytes, and returns the room that there
     * is. */
    ALLOCATOR_STRETCHES,
    ALLOCATOR_FREES,
} AllocatorKind;

/* One allocating or freeing function. `size`, `count` and `block` are the numbers of its arguments,
 * from 1, or 0 for none. */
typedef struct {
    const char *symbol;
    const char *name;
    AllocatorKind kind;
    uint8_t size;
    uint8_t count; /* This argument multiplies the size. */
    uint8_t block; /* This argument is the heap block that is resized or freed. */
    /* `takes_heap` says that argument 1 is one of mimalloc's heaps, which owns the new heap block.
     * A freeing function then frees all of that heap's blocks, or with `spares_blocks` leaves them
     * alive in no heap. */
    bool takes_heap, spares_blocks;
    /* It belongs to the program's own pool, whose heap blocks may lie inside other allocators'. */
    bool is_pool;
    bool is_newlibs;
    /* For a pool, this multiplies the size, or is the size if no argument gives one. */
    uint64_t unit;
} Allocator;

typedef void AllocatorVisitor(const Allocator *allocator, const Function *function, void *context);

/* Parses what follows the name of a pool's function. For ALLOCATOR_RETURNS that is a size, such as
 * arg2, 64 or arg1*arg2, and for ALLOCATOR_FREES it is an argument. The names are left NULL. */
bool allocator_parse(const char *text, AllocatorKind kind, Allocator *allocator);

/* These two return the size and the address of the heap block that a call made. The address is 0 if
 * the call failed. The caller has to find the address itself for ALLOCATOR_STORES, and the size for
 * ALLOCATOR_COPIES. */
uint64_t allocator_size(const Allocator *allocator, const uint64_t *arguments, uint64_t result);
uint64_t allocator_address(const Allocator *allocator, const uint64_t *arguments, uint64_t result);
