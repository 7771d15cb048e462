/* Arrays that are indexed by an id, and grow to hold it. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The element of a zero-filled array that belongs to `id`, growing the array to hold it. */
static inline void *array_slot_sized(GArray *array, size_t size, uint32_t id)
{
    if (G_UNLIKELY(id >= array->len))
        g_array_set_size(array, id + 1);
    return array->data + id * size;
}
#define ARRAY_SLOT(array, type, id) ((type *)array_slot_sized(array, sizeof(type), id))

/* This is the clear function for an array of pointers that g_free() frees. */
static inline void array_slot_free(void *slot)
{
    g_free(*(void **)slot);
}
