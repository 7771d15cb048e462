/* The interpreter's view of an emulated program's memory. QEMU has the memory itself. Pages are
 * copied from there when they are first used, and written back before QEMU runs again. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { GUEST_PAGE = 1024, TLB_ENTRIES = 8192 };

typedef enum {
    PAGE_READ = 1,
    PAGE_WRITE = 2,
    /* The page may be copied. Otherwise each access goes to the source, as others may use it. */
    PAGE_CACHED = 4,
    PAGE_CHECKED = 8, /* Parts of the page have fewer rights. */
} PageRight;

typedef struct {
    void *context;
    /* Returns PageRight bits. This may call guest_memory_sync(). */
    uint32_t (*rights)(void *context, uint64_t page);
    /* These two stay within a page. */
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    bool (*write)(void *context, uint64_t address, const void *buffer, size_t size);
    /* Compares and swaps up to 8 bytes of a page that is not cached. Returns whether it stored. */
    bool (*exchange)(void *context, uint64_t address, size_t size, uint64_t old, uint64_t value);
    /* Returns which of PAGE_READ and PAGE_WRITE some bytes of a checked page have. */
    uint32_t (*check)(void *context, uint64_t address, size_t size);
} MemorySource;

/* A tag is the address of a page that may be accessed directly, at that address plus `offset`. */
typedef struct {
    uint64_t read_tag, write_tag;
    uintptr_t offset;
} TlbEntry;

typedef struct GuestMemory {
    TlbEntry tlb[TLB_ENTRIES];
    MemorySource source;
    GHashTable *pages;
    GPtrArray *resident, *spare;
    /* Something else may write to the pages meanwhile, so only changed bytes are written back. */
    bool has_other_writers;
    /* This goes up whenever code may have changed in another way than by a plain store. */
    uint64_t code_epoch;
} GuestMemory;

GuestMemory *guest_memory_new(const MemorySource *source);
void guest_memory_free(GuestMemory *memory);

/* Writes back what has changed, and forgets all pages. */
void guest_memory_sync(GuestMemory *memory);
/* Does so at least for the pages of those bytes. */
void guest_memory_sync_range(GuestMemory *memory, uint64_t address, uint64_t size);

/* Returns the rights that all the bytes have. */
uint32_t guest_memory_rights(GuestMemory *memory, uint64_t address, size_t size);
/* These do nothing and return false unless the program may make the whole access. */
bool guest_memory_load(GuestMemory *memory, uint64_t address, void *buffer, size_t size);
bool guest_memory_store(GuestMemory *memory, uint64_t address, const void *buffer, size_t size);
/* Reads as a debugger does, whatever the program's rights. Returns the number of bytes read. */
size_t guest_memory_peek(GuestMemory *memory, uint64_t address, void *buffer, size_t size);

static inline TlbEntry *guest_memory_entry(GuestMemory *memory, uint64_t address)
{
    return &memory->tlb[address / GUEST_PAGE % TLB_ENTRIES];
}

static inline uint64_t guest_page_of(uint64_t address)
{
    return address & -(uint64_t)GUEST_PAGE;
}
