#include "driver/program/image/page_cache.h"

#include <glib.h>

#include "driver/util/host_facts.h"

enum { PAGE_COUNT = 509 };

typedef struct {
    uint64_t start;
    uint64_t generation; /* The page is valid only while this is the cache's generation. */
    size_t size;
    uint8_t *bytes;
} Page;

struct PageCache {
    uint64_t generation;
    Page pages[PAGE_COUNT];
};

PageCache *page_cache_new(void)
{
    PageCache *cache = g_new0(PageCache, 1);
    cache->generation = 1;
    return cache;
}

void page_cache_free(PageCache *cache)
{
    for (size_t i = 0; i < PAGE_COUNT; i++)
        g_free(cache->pages[i].bytes);
    g_free(cache);
}

const uint8_t *page_cache_read(PageCache *cache, const ImageSource *source, uint64_t address,
                               size_t *size)
{
    const size_t offset = address % MACHINE_PAGE;
    Page *page = &cache->pages[address / MACHINE_PAGE % PAGE_COUNT];
    if (page->generation != cache->generation || page->start != address - offset) {
        if (!page->bytes)
            page->bytes = g_malloc(MACHINE_PAGE + PAGE_CACHE_REACH);
        page->start = address - offset;
        page->generation = cache->generation;
        page->size = source->read(source->context, page->start, page->bytes,
                                  MACHINE_PAGE + PAGE_CACHE_REACH);
    }
    *size = MIN(*size, page->size - MIN(offset, page->size));
    return page->bytes + offset;
}

void page_cache_clear(PageCache *cache)
{
    cache->generation++;
}
