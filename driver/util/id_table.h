/* A zero-filled array that is indexed by an id, for the loops that run for every basic block or
 * access. Unlike a GArray, it begins at a cache line, and is in huge pages once it is large. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* An IdTable starts as all zeros. Its items move when it grows. */
typedef struct {
    void *items, *allocation;
    size_t size; /* The size of `items` in bytes. */
} IdTable;

void id_table_grow(IdTable *table, size_t size);
void id_table_clear(IdTable *table);

/* Returns the items, of which there are then at least `size` bytes. */
static inline void *id_table_reserve(IdTable *table, size_t size)
{
    if (G_UNLIKELY(size > table->size))
        id_table_grow(table, size);
    return table->items;
}

#define ID_TABLE_ITEMS(table, type, count) ((type *)id_table_reserve(table, (count) * sizeof(type)))
#define ID_TABLE_SLOT(table, type, id) (ID_TABLE_ITEMS(table, type, (size_t)(id) + 1) + (id))
