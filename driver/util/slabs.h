/* Hands out many small objects that are all freed together. That spares each a header and a call
 * of free, and once there are many, huge pages spare most of the page faults. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A Slabs starts as all zeros. */
typedef struct {
    GSList *all;
    uint8_t *next;
    size_t left, last_size;
} Slabs;

/* Returns zeroed memory that is aligned for any integer or pointer. */
void *slabs_take(Slabs *slabs, size_t size);
void slabs_clear(Slabs *slabs);

/* Works like slabs_take(), for an alignment that is a power of two. */
static inline void *slabs_take_aligned(Slabs *slabs, size_t size, size_t alignment)
{
    const size_t padding = -(uintptr_t)slabs->next % alignment;
    uint8_t *taken =
        slabs_take(slabs, size + (size + padding <= slabs->left ? padding : alignment));
    return taken + -(uintptr_t)taken % alignment;
}
