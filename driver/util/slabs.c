#include "driver/util/slabs.h"

#include "driver/util/huge_pages.h"
#include "driver/util/prefault.h"

enum { LEAST_SIZE = 64 << 10, MOST_SIZE = 16 << 20 };

static void add_slab(Slabs *slabs, size_t size)
{
    slabs->last_size = CLAMP(2 * slabs->last_size, LEAST_SIZE, MOST_SIZE);
    slabs->left = MAX(slabs->last_size, size);
    slabs->next = g_malloc0(slabs->left);
    slabs->all = g_slist_prepend(slabs->all, slabs->next);
    huge_pages_advise(slabs->next, slabs->left);
    prefault(slabs->next, slabs->left);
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
