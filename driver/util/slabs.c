#include "driver/util/slabs.h"

#include <sys/mman.h>

enum { LEAST_SIZE = 64 << 10, HUGE_PAGE = 2 << 20, MOST_SIZE = 32 * HUGE_PAGE };

static void add_slab(Slabs *slabs, size_t size)
{
    slabs->last_size = CLAMP(2 * slabs->last_size, LEAST_SIZE, MOST_SIZE);
    slabs->left = MAX(slabs->last_size, size);
    slabs->next = g_malloc0(slabs->left);
    slabs->all = g_slist_prepend(slabs->all, slabs->next);
    const size_t skipped = -(uintptr_t)slabs->next % HUGE_PAGE;
    if (slabs->left >= skipped + HUGE_PAGE)
        madvise(slabs->next + skipped, slabs->left - skipped, MADV_HUGEPAGE);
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
