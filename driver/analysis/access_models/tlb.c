#include "driver/analysis/access_models/tlb.h"

#include "driver/objects/cache_model.h"
#include "driver/util/array_slot.h"

/* These bound the simulator's memory, and the time that one miss takes. */
enum { MAX_ENTRIES = 1 << 20, MAX_WAYS = 4096, MIN_PAGE = 256, MAX_PAGE = 1 << 30 };

struct Tlbs {
    CacheGeometry geometry; /* A TLB is a cache whose lines are pages. */
    GArray *by_thread;      /* Each is a CacheLevel, which has no lines until it is needed. */
};

char *tlb_geometry_fault(uint64_t entries, uint64_t ways)
{
    if (entries == 0 || entries > MAX_ENTRIES)
        return g_strdup_printf("the entries must number from 1 to %d", MAX_ENTRIES);
    if (ways == 0 || ways > MAX_WAYS)
        return g_strdup_printf("the ways must number from 1 to %d", MAX_WAYS);
    if (entries % ways != 0 || __builtin_popcountll(entries / ways) != 1)
        return g_strdup("entries / ways is the number of sets, and must be a power of two");
    return NULL;
}

char *tlb_page_size_fault(uint64_t bytes)
{
    if (__builtin_popcountll(bytes) != 1 || bytes < MIN_PAGE || bytes > MAX_PAGE)
        return g_strdup_printf("a page must be a power of two from %d bytes to 1G", MIN_PAGE);
    return NULL;
}

static void clear_tlb(void *tlb)
{
    cache_level_clear(tlb);
}

Tlbs *tlbs_new(const ProfileTlb *geometry)
{
    Tlbs *tlbs = g_new(Tlbs, 1);
    *tlbs = (Tlbs){{geometry->entries * geometry->page_size, geometry->ways, geometry->page_size},
                   g_array_new(FALSE, TRUE, sizeof(CacheLevel))};
    g_array_set_clear_func(tlbs->by_thread, clear_tlb);
    return tlbs;
}

void tlbs_free(Tlbs *tlbs)
{
    g_array_unref(tlbs->by_thread);
    g_free(tlbs);
}

void tlbs_event(Tlbs *tlbs, const Event *event)
{
    if (event->kind == EVENT_THREAD_EXIT)
        cache_level_clear(ARRAY_SLOT(tlbs->by_thread, CacheLevel, event->thread));
    else if (event->kind == EVENT_EXEC)
        g_array_set_size(tlbs->by_thread, 0);
}

void tlbs_take(Tlbs *tlbs, uint32_t thread, ModelAccess *accesses, size_t count)
{
    CacheLevel *slot = ARRAY_SLOT(tlbs->by_thread, CacheLevel, thread);
    if (!slot->lines)
        *slot = cache_level_make(&tlbs->geometry);
    CacheLevel tlb = *slot;
    for (ModelAccess *access = accesses; access < accesses + count; access++)
        if (G_UNLIKELY(cache_misses(&tlb, access->address, access->size)))
            access->outcomes |= OUTCOME_TLB_MISS;
}
