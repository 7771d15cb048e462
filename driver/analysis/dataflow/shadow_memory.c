#include "driver/analysis/dataflow/shadow_memory.h"

#include "driver/decode/bits.h"

enum { WIDEST_GRAIN = 8, CHUNK = SHADOW_PAGE / 64 };

static void free_page(void *page)
{
    g_free(((ShadowPage *)page)->values);
    g_free(page);
}

Shadow *shadow_new(void)
{
    Shadow *shadow = g_new0(Shadow, 1);
    shadow->pages = g_hash_table_new_full(NULL, NULL, NULL, free_page);
    shadow->changed = g_ptr_array_new();
    for (size_t i = 0; i < SHADOW_RECENT; i++)
        shadow->recent[i].page = &shadow->blank;
    return shadow;
}

void shadow_free(Shadow *shadow)
{
    g_hash_table_unref(shadow->pages);
    g_ptr_array_unref(shadow->changed);
    g_free(shadow);
}

ShadowPage *shadow_look_up(Shadow *shadow, uint64_t number)
{
    ShadowPage *page = g_hash_table_lookup(shadow->pages, GSIZE_TO_POINTER(number));
    shadow->recent[number % SHADOW_RECENT].number = number;
    return shadow->recent[number % SHADOW_RECENT].page = page ? page : &shadow->blank;
}

static G_GNUC_NO_INLINE ShadowPage *refine(Shadow *shadow, ShadowPage *page, uint64_t number,
                                           uint32_t grain_bits)
{
    const size_t count = SHADOW_PAGE >> grain_bits;
    ShadowValue *values = g_new0(ShadowValue, count);
    if (page->values) {
        for (size_t i = 0; i < count; i++)
            values[i] = page->values[i >> (page->grain_bits - grain_bits)];
        shadow->value_count -= SHADOW_PAGE >> page->grain_bits;
        g_free(page->values);
    } else {
        page = shadow->recent[number % SHADOW_RECENT].page = g_new0(ShadowPage, 1);
        g_hash_table_insert(shadow->pages, GSIZE_TO_POINTER(number), page);
    }
    shadow->value_count += count;
    *page = (ShadowPage){grain_bits, page->changed, values};
    return page;
}

void shadow_write(Shadow *shadow, uint64_t address, uint64_t size, ShadowValue value)
{
    while (size > 0) {
        const uint64_t offset = address % SHADOW_PAGE;
        const uint64_t part = MIN(size, SHADOW_PAGE - offset);
        const uint32_t grain_bits = (uint32_t)__builtin_ctzll(offset | part | WIDEST_GRAIN);
        ShadowPage *page = shadow_page(shadow, address);
        if (G_UNLIKELY(!page->values || grain_bits < page->grain_bits))
            page = refine(shadow, page, address / SHADOW_PAGE, grain_bits);
        for (uint64_t i = offset >> page->grain_bits; i < (offset + part) >> page->grain_bits; i++)
            page->values[i] = value;
        if (!page->changed)
            g_ptr_array_add(shadow->changed, page);
        page->changed |=
            bits_low((uint32_t)((offset + part - 1) / CHUNK + 1)) & UINT64_MAX << offset / CHUNK;
        address += part;
        size -= part;
    }
}

void shadow_visit(Shadow *shadow, bool all, ValueVisitor *visit, void *context)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, shadow->pages);
    for (ShadowPage *page; all && g_hash_table_iter_next(&iterator, NULL, (void **)&page);)
        visit(page->values, SHADOW_PAGE >> page->grain_bits, context);
    for (uint32_t i = 0; !all && i < shadow->changed->len; i++) {
        const ShadowPage *page = shadow->changed->pdata[i];
        const size_t count = CHUNK >> page->grain_bits;
        for (uint64_t left = page->changed; left; left &= left - 1)
            visit(page->values + (size_t)__builtin_ctzll(left) * count, count, context);
    }
}

void shadow_forget_changes(Shadow *shadow)
{
    for (uint32_t i = 0; i < shadow->changed->len; i++)
        ((ShadowPage *)shadow->changed->pdata[i])->changed = 0;
    g_ptr_array_set_size(shadow->changed, 0);
}
