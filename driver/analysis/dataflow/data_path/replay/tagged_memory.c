#include "driver/analysis/dataflow/data_path/replay/tagged_memory.h"

#include <string.h>

void tagged_memory_init(TaggedMemory *memory)
{
    *memory = (TaggedMemory){g_hash_table_new(NULL, NULL)};
    memory->recent[0].number = UINT64_MAX;
}

void tagged_memory_clear(TaggedMemory *memory)
{
    g_hash_table_unref(memory->granules);
    slabs_clear(&memory->slabs);
}

bool tagged_memory_is_full(const TaggedMemory *memory)
{
    return g_hash_table_size(memory->granules) >= MAX_GRANULES;
}

static inline Granule *find_granule(TaggedMemory *memory, uint64_t address, bool adds)
{
    const uint64_t number = address / GRANULE_BYTES;
    const __auto_type recent = &memory->recent[number % RECENT_GRANULES];
    if (recent->number != number) {
        recent->number = number;
        recent->granule = g_hash_table_lookup(memory->granules, GSIZE_TO_POINTER(number));
    }
    if (!recent->granule && adds) {
        recent->granule = slabs_take(&memory->slabs, sizeof(Granule));
        g_hash_table_insert(memory->granules, GSIZE_TO_POINTER(number), recent->granule);
    }
    return recent->granule;
}

void tagged_memory_read(TaggedMemory *memory, uint64_t address, uint32_t size, Tag *tags,
                        uint32_t *accesses)
{
    static const Granule unknown;
    for (uint32_t done = 0; done < size;) {
        const Granule *granule = find_granule(memory, address + done, false);
        granule = granule ? granule : &unknown;
        for (uint32_t at = (address + done) % GRANULE_BYTES; at < GRANULE_BYTES && done < size;
             at++, done++) {
            tags[done] = granule->tags[at];
            accesses[done] = granule->accesses[at];
        }
    }
}

void tagged_memory_write(TaggedMemory *memory, uint64_t address, uint32_t size, const Tag *tags,
                         uint32_t access)
{
    for (uint32_t done = 0; done < size;) {
        Granule *granule = find_granule(memory, address + done, true);
        for (uint32_t at = (address + done) % GRANULE_BYTES; at < GRANULE_BYTES && done < size;
             at++, done++) {
            granule->tags[at] = tags[done];
            granule->accesses[at] = access ? access : granule->accesses[at];
        }
    }
}
