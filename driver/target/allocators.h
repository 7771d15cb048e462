/* The functions that allocate and free, and what their arguments mean. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { ALLOCATOR_ARGUMENTS = 6 }; /* those passed in registers */

typedef enum {
    ALLOCATOR_RETURNS, /* the block is its result */
    ALLOCATOR_STORES,  /* it stores the block through argument 1, and returns 0 */
    ALLOCATOR_RESIZES,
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
} Allocator;

/* Where several symbols are one function, the earliest row names it. */
const Allocator *allocators_standard(size_t *count);
