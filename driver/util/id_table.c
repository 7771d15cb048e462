#include "driver/util/id_table.h"

#include <string.h>
#include <sys/mman.h>

enum { LINE = 64, LEAST_SIZE = 4096, HUGE_PAGE = 2 << 20 };

void id_table_grow(IdTable *table, size_t size)
{
    IdTable grown = {.size = MAX(MAX(size, 2 * table->size), LEAST_SIZE)};
    const size_t alignment = grown.size >= HUGE_PAGE ? HUGE_PAGE : LINE;
    grown.allocation = g_malloc0(grown.size + alignment);
    grown.items = (uint8_t *)grown.allocation + -(uintptr_t)grown.allocation % alignment;
    if (alignment == HUGE_PAGE)
        madvise(grown.items, grown.size, MADV_HUGEPAGE);
    if (table->items)
        memcpy(grown.items, table->items, table->size);
    g_free(table->allocation);
    *table = grown;
}

void id_table_clear(IdTable *table)
{
    g_free(table->allocation);
    *table = (IdTable){0};
}
