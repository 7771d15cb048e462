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
