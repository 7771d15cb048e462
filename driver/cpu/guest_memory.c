#include "driver/cpu/guest_memory.h"

#include <string.h>

enum { MAX_RESIDENT = (1 << 30) / GUEST_PAGE, NO_TAG = 1 };

typedef struct {
    uint64_t address;
    uint32_t rights;
    uint32_t index; /* Its place among the resident pages. */
    bool is_dirty;
    uint8_t *original; /* This has the bytes as they were read, if the page is dirty. */
    uint8_t bytes[GUEST_PAGE];
} Page;

static void free_page(void *page, void *unused)
{
    g_free(((Page *)page)->original);
    g_free(page);
}

GuestMemory *guest_memory_new(const MemorySource *source)
{
    GuestMemory *memory = g_new0(GuestMemory, 1);
    for (uint32_t i = 0; i < TLB_ENTRIES; i++)
        memory->tlb[i] = (TlbEntry){NO_TAG, NO_TAG};
    memory->source = *source;
    memory->code_epoch = 1;
    memory->pages = g_hash_table_new(NULL, NULL);
    memory->resident = g_ptr_array_new();
    memory->spare = g_ptr_array_new();
    return memory;
}

void guest_memory_free(GuestMemory *memory)
{
    g_ptr_array_extend_and_steal(memory->spare, memory->resident);
    g_ptr_array_foreach(memory->spare, free_page, NULL);
    g_ptr_array_unref(memory->spare);
    g_hash_table_unref(memory->pages);
    g_free(memory);
}

static void write_back(const GuestMemory *memory, const Page *page)
{
    const uint8_t *now = page->bytes, *then = page->original;
    uint32_t limit = GUEST_PAGE;
    while (limit > 0 && memcmp(now + limit - 8, then + limit - 8, 8) == 0)
        limit -= 8;
    for (uint32_t start = 0; start < limit; start++) {
        if (now[start] == then[start])
            continue;
        uint32_t end = memory->has_other_writers ? start : limit;
        while (end < limit && now[end] != then[end])
            end++;
        memory->source.write(memory->source.context, page->address + start, now + start,
                             end - start);
        start = end;
    }
}

static void retire(GuestMemory *memory, Page *page)
{
    if (page->is_dirty)
        write_back(memory, page);
    *guest_memory_entry(memory, page->address) = (TlbEntry){NO_TAG, NO_TAG};
    g_ptr_array_add(memory->spare, page);
}

void guest_memory_sync(GuestMemory *memory)
{
    for (uint32_t i = 0; i < memory->resident->len; i++)
        retire(memory, memory->resident->pdata[i]);
    g_ptr_array_set_size(memory->resident, 0);
    g_hash_table_remove_all(memory->pages);
}

void guest_memory_sync_range(GuestMemory *memory, uint64_t address, uint64_t size)
{
    GPtrArray *resident = memory->resident;
    if (size / GUEST_PAGE > resident->len) {
        guest_memory_sync(memory);
        return;
    }
    for (uint64_t number = address / GUEST_PAGE;
         size && number <= (address + size - 1) / GUEST_PAGE; number++) {
        Page *page = NULL;
        if (!g_hash_table_steal_extended(memory->pages, GSIZE_TO_POINTER(number), NULL,
                                         (void **)&page))
            continue;
        ((Page *)resident->pdata[resident->len - 1])->index = page->index;
        g_ptr_array_remove_index_fast(resident, page->index);
        retire(memory, page);
    }
}

/* The result is valid until the next call. */
static Page *find_page(GuestMemory *memory, uint64_t address)
{
    address = guest_page_of(address);
    void *key = GSIZE_TO_POINTER(address / GUEST_PAGE);
    Page *page = g_hash_table_lookup(memory->pages, key);
    if (page)
        return page;
    if (memory->resident->len == MAX_RESIDENT)
        guest_memory_sync(memory);
    const MemorySource *source = &memory->source;
    const uint32_t rights = source->rights(source->context, address);
    page = memory->spare->len ? g_ptr_array_steal_index(memory->spare, memory->spare->len - 1)
                              : g_new0(Page, 1);
    page->address = address;
    page->rights = rights;
    page->index = memory->resident->len;
    page->is_dirty = false;
    if (rights & PAGE_CACHED && !source->read(source->context, address, page->bytes, GUEST_PAGE))
        page->rights = 0;
    g_hash_table_insert(memory->pages, key, page);
    g_ptr_array_add(memory->resident, page);
    return page;
}

/* Returns where a cached page has the byte, and lets later accesses go there directly. */
static uint8_t *open_page(GuestMemory *memory, Page *page, uint64_t address, bool writes)
{
    if (writes && !page->is_dirty) {
        page->original = page->original ? page->original : g_malloc(GUEST_PAGE);
        memcpy(page->original, page->bytes, GUEST_PAGE);
        page->is_dirty = true;
    }
    if (!(page->rights & PAGE_CHECKED))
        *guest_memory_entry(memory, address) = (TlbEntry){
            page->rights & PAGE_READ ? page->address : NO_TAG,
            page->is_dirty ? page->address : NO_TAG, (uintptr_t)page->bytes - page->address};
    return page->bytes + address % GUEST_PAGE;
}

static size_t part_in_page(uint64_t address, size_t size)
{
    return MIN(size, GUEST_PAGE - address % GUEST_PAGE);
}

static uint32_t rights_in(const GuestMemory *memory, const Page *page, uint64_t address,
                          size_t size)
{
    if (!(page->rights & PAGE_CHECKED))
        return page->rights;
    return page->rights & (PAGE_CACHED | memory->source.check(memory->source.context, address,
                                                              part_in_page(address, size)));
}

uint32_t guest_memory_rights(GuestMemory *memory, uint64_t address, size_t size)
{
    uint32_t rights = PAGE_READ | PAGE_WRITE | PAGE_CACHED;
    for (size_t done = 0; done < size; done += part_in_page(address + done, size - done))
        rights &= rights_in(memory, find_page(memory, address + done), address + done, size - done);
    return rights;
}

static size_t read_pages(GuestMemory *memory, uint64_t start, uint8_t *buffer, size_t size,
                         uint32_t needs)
{
    size_t done = 0;
    while (done < size) {
        const uint64_t address = start + done;
        const size_t part = part_in_page(address, size - done);
        Page *page = find_page(memory, address);
        if (needs && needs & ~rights_in(memory, page, address, part))
            break;
        if (page->rights & PAGE_CACHED)
            memcpy(buffer + done, open_page(memory, page, address, false), part);
        else if (!memory->source.read(memory->source.context, address, buffer + done, part))
            break;
        done += part;
    }
    return done;
}

size_t guest_memory_peek(GuestMemory *memory, uint64_t address, void *buffer, size_t size)
{
    const TlbEntry *entry = guest_memory_entry(memory, address);
    if (entry->read_tag != guest_page_of(address + size - 1))
        return read_pages(memory, address, buffer, size, 0);
    memcpy(buffer, (const void *)(address + entry->offset), size);
    return size;
}

bool guest_memory_load(GuestMemory *memory, uint64_t address, void *buffer, size_t size)
{
    return (part_in_page(address, size) == size ||
            guest_memory_rights(memory, address, size) & PAGE_READ) &&
           read_pages(memory, address, buffer, size, PAGE_READ) == size;
}

bool guest_memory_store(GuestMemory *memory, uint64_t address, const void *buffer, size_t size)
{
    if (!(guest_memory_rights(memory, address, size) & PAGE_WRITE))
        return false;
    for (const uint8_t *bytes = buffer; size > 0;) {
        const size_t part = part_in_page(address, size);
        Page *page = find_page(memory, address);
        if (page->rights & PAGE_CACHED)
            memcpy(open_page(memory, page, address, true), bytes, part);
        else if (!memory->source.write(memory->source.context, address, bytes, part))
            return false;
        address += part;
        bytes += part;
        size -= part;
    }
    return true;
}
