#include "driver/util/slabs.h"

#include "driver/util/huge_pages.h"

enum { LEAST_SIZE = 64 << 10, MOST_SIZE = 64 << 20 };

static void add_slab(Slabs *slabs, size_t size)
{
    slabs->last_size = CLAMP(2 * slabs->last_size, LEAST_SIZE, MOST_SIZE);
    slabs->left = MAX(slabs->last_size, size);
    const size_t alignment = slabs->left >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : 1;
    uint8_t *slab = g_malloc0(slabs->left + alignment - 1);
    slabs->all = g_slist_prepend(slabs->all, slab);
    slabs->next = slab + -(uintptr_t)slab % alignment;
    huge_pages_advise(slabs->next, slabs->left);
}

void *slabs_take(Slabs *slabs, size_t size)
{
    size += -size % sizeof(uint64_t);
    if (size > slabs->left)
        add_slab(slabs, size);
    void *taken = slabs->next;
    slabs->next += size;
    slabs->left -= size;
    return taken;
}

void slabs_clear(Slabs *slabs)
{
    g_slist_free_full(slabs->all, g_free);
    *slabs = (Slabs){0};
}
