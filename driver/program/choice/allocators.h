/* The functions that allocate and free, and what their arguments mean. */
#pragma once

#include "driver/symbols/binary.h"

enum { ALLOCATOR_ARGUMENTS = 6 }; /* those passed in registers */

typedef enum {
    ALLOCATOR_RETURNS, /* the block is its result */
    ALLOCATOR_STORES,  /* it stores the block through argument 1, and returns 0 */
    ALLOCATOR_COPIES,  /* the block is its result, and as long as the string in it */
    ALLOCATOR_RESIZES,
    ALLOCATOR_STRETCHES, /* in place, by up to `count` bytes beyond the size; returns the room */
    ALLOCATOR_FREES,
} AllocatorKind;

/* Arguments are numbered from 1; 0 is none. */
typedef struct {
    const char *symbol;
    const char *name;
    AllocatorKind kind;
    uint8_t size;
    uint8_t count; /* multiplies the size */
    uint8_t block; /* the one resized or freed */
    /* Argument 1 is a heap of mimalloc's. It gets the block that is made; a function that frees
     * ends all of its blocks, or with `spares_blocks` leaves them to no heap. */
    bool takes_heap, spares_blocks;
    bool is_pool; /* the program's own, whose blocks may lie inside those of the others */
    bool is_newlibs;
    uint64_t unit; /* of a pool: multiplies the size, or stands for it */
} Allocator;

/* Calls `found` for each allocator that a binary defines. Where several symbols are one function,
 * the one that should name it comes first. */
typedef void AllocatorVisitor(const Allocator *allocator, const Function *function, void *context);
void allocators_find(Binary *binary, AllocatorVisitor *found, void *context);

/* Reads what follows the name of a pool's function: for ALLOCATOR_RETURNS a size, such as arg2, 64
 * or arg1*arg2, and for ALLOCATOR_FREES an argument. Leaves the names NULL. */
bool allocator_parse(const char *text, AllocatorKind kind, Allocator *allocator);

/* The size of the block that a call made, and its address, which is 0 if the call failed. For
 * ALLOCATOR_STORES the address is for the caller to find, and for ALLOCATOR_COPIES the size. */
uint64_t allocator_size(const Allocator *allocator, const uint64_t *arguments, uint64_t result);
uint64_t allocator_address(const Allocator *allocator, const uint64_t *arguments, uint64_t result);
