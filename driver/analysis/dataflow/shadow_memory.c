#include "driver/analysis/dataflow/shadow_memory.h"

#include <string.h>

enum { WIDEST_GRAIN = 8 };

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

static size_t count_values(uint32_t lines, uint32_t grain_bits)
{
    return (size_t)lines * SHADOW_LINE >> grain_bits;
}

/* A page has room for a number of lines that is a power of two. */
static uint32_t room_for(uint32_t lines)
{
    return lines <= 1 ? lines : 1U << g_bit_storage(lines - 1);
}

static void refine(Shadow *shadow, ShadowPage *page, uint32_t grain_bits)
{
    const size_t count = count_values(page->line_count, grain_bits);
    ShadowValue *values = g_new(ShadowValue, count_values(room_for(page->line_count), grain_bits));
    for (size_t i = 0; i < count; i++)
        values[i] = page->values[i >> (page->grain_bits - grain_bits)];
    shadow->value_count += count - count_values(page->line_count, page->grain_bits);
    g_free(page->values);
    page->values = values;
    page->grain_bits = grain_bits;
}

static void add_line(Shadow *shadow, ShadowPage *page, uint64_t address)
{
    const size_t count = count_values(1, page->grain_bits);
    if (!page->values || page->line_count == room_for(page->line_count))
        page->values = g_renew(ShadowValue, page->values, count * room_for(page->line_count + 1));
    memset(page->values + count * page->line_count, 0, count * sizeof *page->values);
    page->positions[address % SHADOW_PAGE / SHADOW_LINE] = (uint8_t)++page->line_count;
    shadow->value_count += count;
}

/* Returns the page of an address, with values for its line that are no wider than the grain. */
static G_GNUC_NO_INLINE ShadowPage *make_room(Shadow *shadow, uint64_t address, uint32_t grain_bits)
{
    const uint64_t number = address / SHADOW_PAGE;
    ShadowPage *page = shadow_page(shadow, address);
    if (page == &shadow->blank) {
        page = shadow->recent[number % SHADOW_RECENT].page = g_new0(ShadowPage, 1);
        page->grain_bits = grain_bits;
        g_hash_table_insert(shadow->pages, GSIZE_TO_POINTER(number), page);
    }
    if (grain_bits < page->grain_bits)
        refine(shadow, page, grain_bits);
    if (!shadow_value(page, address))
        add_line(shadow, page, address);
    return page;
}

void shadow_write_range(Shadow *shadow, uint64_t address, uint64_t size, ShadowValue value)
{
    while (size > 0) {
        const uint64_t part = MIN(size, SHADOW_LINE - address % SHADOW_LINE);
        const uint32_t grain_bits = (uint32_t)__builtin_ctzll(address | part | WIDEST_GRAIN);
        const size_t line = address % SHADOW_PAGE / SHADOW_LINE;
        ShadowPage *page = shadow_page(shadow, address);
        if (G_UNLIKELY(!page->positions[line] || grain_bits < page->grain_bits))
            page = make_room(shadow, address, grain_bits);
        ShadowValue *values = shadow_value(page, address);
        for (size_t i = 0, count = part >> page->grain_bits; i < count; i++)
            values[i] = value;
        if (!page->changed)
            g_ptr_array_add(shadow->changed, page);
        page->changed |= UINT64_C(1) << (page->positions[line] - 1);
        address += part;
        size -= part;
    }
}

void shadow_visit(Shadow *shadow, bool all, ValueVisitor *visit, void *context)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, shadow->pages);
    for (ShadowPage *page; all && g_hash_table_iter_next(&iterator, NULL, (void **)&page);)
        visit(page->values, count_values(page->line_count, page->grain_bits), context);
    for (uint32_t i = 0; !all && i < shadow->changed->len; i++) {
        const ShadowPage *page = shadow->changed->pdata[i];
        const size_t count = count_values(1, page->grain_bits);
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
