#include "driver/analysis/accesses/footprint.h"

#include <string.h>

#include "driver/decode/bits.h"
#include "driver/record/profile_builder.h"
#include "driver/util/compare.h"

enum { PAGE_BYTES = 4096, WORD_BYTES = 64, WORDS = PAGE_BYTES / WORD_BYTES, RECENT = 1 << 12 };

typedef struct {
    uint64_t key[2]; /* The page's number, and the data object's id. */
    uint64_t words[WORDS];
} Page;

/* An entry in the cache of recent pages. It repeats the key, so that checking it need not read the
 * page. */
typedef struct {
    uint64_t number;
    uint32_t object;
    Page *page;
} Recent;

struct Footprint {
    GHashTable *pages;
    Recent recent[RECENT];
};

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
    footprint->pages = g_hash_table_new_full(hash_page, pages_equal, g_free, NULL);
    for (size_t i = 0; i < RECENT; i++)
        footprint->recent[i].number = UINT64_MAX;
    return footprint;
}

void footprint_free(Footprint *footprint)
{
    g_hash_table_unref(footprint->pages);
    g_free(footprint);
}

static G_GNUC_NO_INLINE Page *find_page(Footprint *footprint, uint32_t object, uint64_t number)
{
    const uint64_t key[] = {number, object};
    Page *page = g_hash_table_lookup(footprint->pages, key);
    if (!page) {
        page = g_new0(Page, 1);
        memcpy(page->key, key, sizeof key);
        g_hash_table_add(footprint->pages, page);
    }
    return page;
}

static inline uint64_t *find_word(Footprint *footprint, uint32_t object, uint64_t address)
{
    const uint64_t number = address / PAGE_BYTES;
    Recent *recent = &footprint->recent[(number + (uint64_t)object * 1237) % RECENT];
    if (G_UNLIKELY(recent->number != number || recent->object != object))
        *recent = (Recent){number, object, find_page(footprint, object, number)};
    return &recent->page->words[address % PAGE_BYTES / WORD_BYTES];
}

void footprint_mark(Footprint *footprint, uint32_t object, uint64_t address, uint64_t size)
{
    while (size > 0) {
        const uint32_t bit = address % WORD_BYTES;
        const uint32_t count = (uint32_t)MIN(size, WORD_BYTES - bit);
        uint64_t *word = find_word(footprint, object, address);
        const uint64_t bits = bits_low(count) << bit;
        if (bits & ~*word)
            *word |= bits;
        address += count;
        size -= count;
    }
}

void footprint_mark_in(Footprint *footprint, uint32_t object, Extent *extent, uint64_t address,
                       uint64_t size)
{
    footprint_mark(footprint, object, address, size);
    if (extent->marked_to == 0)
        extent->marked_from = extent->marked_to = address;
    if (address > extent->marked_to || address + size < extent->marked_from)
        return;
    extent->marked_from = MIN(extent->marked_from, address);
    /* The range also grows over any following bytes that were marked earlier. */
    const uint64_t end = extent->start + extent->size;
    for (uint64_t gaps = 0; !gaps && extent->marked_to < end;) {
        const uint32_t bit = extent->marked_to % WORD_BYTES;
        gaps = ~*find_word(footprint, object, extent->marked_to) >> bit;
        extent->marked_to += gaps ? (uint32_t)__builtin_ctzll(gaps) : WORD_BYTES - bit;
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
