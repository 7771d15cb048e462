#include "driver/analysis/accesses/footprint.h"

#include <string.h>

#include "driver/decode/bits.h"
#include "driver/util/compare.h"

enum {
    PAGE_BYTES = FOOTPRINT_PAGE_BYTES,
    WORD_BYTES = FOOTPRINT_WORD_BYTES,
    WORDS = PAGE_BYTES / WORD_BYTES
};

typedef struct {
    uint64_t key[2]; /* The page's number, and the data object's id. */
    uint64_t words[WORDS];
} Page;

static guint hash_page(const void *data)
{
    const uint64_t *key = data;
    return (guint)((key[0] + (key[1] << 24)) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean pages_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(((Page *)NULL)->key)) == 0;
}

Footprint *footprint_new(void)
{
    Footprint *footprint = g_new0(Footprint, 1);
    footprint->pages = g_hash_table_new(hash_page, pages_equal);
    for (size_t i = 0; i < FOOTPRINT_RECENT; i++)
        footprint->recent[i].number = UINT64_MAX;
    return footprint;
}

void footprint_free(Footprint *footprint)
{
    g_hash_table_unref(footprint->pages);
    slabs_clear(&footprint->slabs);
    g_free(footprint);
}

static G_GNUC_NO_INLINE Page *find_page(Footprint *footprint, uint32_t object, uint64_t number)
{
    const uint64_t key[] = {number, object};
    Page *page = g_hash_table_lookup(footprint->pages, key);
    if (!page) {
        page = slabs_take(&footprint->slabs, sizeof *page);
        memcpy(page->key, key, sizeof key);
        g_hash_table_add(footprint->pages, page);
    }
    return page;
}

static inline uint64_t *find_word(Footprint *footprint, uint32_t object, uint64_t address)
{
    const uint64_t number = address / PAGE_BYTES;
    RecentPage *recent = footprint_recent(footprint, object, number);
    if (recent->number != number || recent->object != object)
        *recent = (RecentPage){number, object, find_page(footprint, object, number)->words};
    return &recent->words[address % PAGE_BYTES / WORD_BYTES];
}

void footprint_mark_any(Footprint *footprint, uint32_t object, uint64_t address, uint64_t size)
{
    while (size > 0) {
        const uint32_t bit = address % WORD_BYTES;
        const uint32_t count = (uint32_t)MIN(size, WORD_BYTES - bit);
        *find_word(footprint, object, address) |= bits_low(count) << bit;
        address += count;
        size -= count;
    }
}

static void measure(const uint64_t *words, uint64_t line_size, uint64_t *bytes, uint64_t *lines)
{
    const uint32_t step = (uint32_t)MIN(line_size, WORD_BYTES);
    uint64_t last_line = UINT64_MAX;
    for (uint32_t at = 0; at < PAGE_BYTES; at += step) {
        const uint64_t bits = words[at / WORD_BYTES] >> at % WORD_BYTES & bits_low(step);
        *bytes += bits_count(bits);
        if (bits && at / line_size != last_line) {
            last_line = at / line_size;
            ++*lines;
        }
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(((const Page *)a)->key[0], ((const Page *)b)->key[0]);
}

void footprint_write(const Footprint *footprint, Profile *profile, uint64_t line_size)
{
    ProfileWorkingSet *all = &profile->objects.working_set;
    all->line_size = line_size;
    g_autoptr(GList) pages = g_list_sort(g_hash_table_get_keys(footprint->pages), compare_numbers);
    uint64_t shared[WORDS] = {0};
    for (const GList *item = pages; item; item = item->next) {
        const Page *page = item->data;
        ProfileObject *object = &g_array_index(profile->objects.rows, ProfileObject, page->key[1]);
        measure(page->words, line_size, &object->touched_bytes, &object->touched_lines);
        for (size_t i = 0; i < WORDS; i++)
            shared[i] |= page->words[i];
        if (!item->next || compare_numbers(page, item->next->data) != 0) {
            measure(shared, line_size, &all->bytes, &all->lines);
            memset(shared, 0, sizeof shared);
        }
    }
}
