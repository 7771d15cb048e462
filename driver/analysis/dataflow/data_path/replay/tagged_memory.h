/* Keeps the tags of the bytes of memory that the replay has written, or holds as in a register. */
#pragma once

#include <glib.h>

#include "driver/analysis/dataflow/data_path/replay/tags.h"
#include "driver/util/slabs.h"

enum { GRANULE_BYTES = 16, MAX_GRANULES = 1 << 20, RECENT_GRANULES = 1 << 10 };

/* A byte that is only in a register has this bit in its `access`, and in the rest of that the
 * number of nodes that there were when it was written. */
#define ACCESS_REGISTER (UINT32_C(1) << 31)

typedef struct {
    Tag tags[GRANULE_BYTES];
    uint32_t accesses[GRANULE_BYTES]; /* This is the node that stored or loaded the byte, or 0. */
} Granule;

typedef struct {
    GHashTable *granules;
    Slabs slabs;
    struct {
        uint64_t number;
        Granule *granule; /* This is NULL if there is none of that number. */
    } recent[RECENT_GRANULES];
} TaggedMemory;

void tagged_memory_init(TaggedMemory *memory);
void tagged_memory_clear(TaggedMemory *memory);
bool tagged_memory_is_full(const TaggedMemory *memory);

/* A byte of which nothing is known has the access 0, and no valid tag. */
void tagged_memory_read(TaggedMemory *memory, uint64_t address, uint32_t size, Tag *tags,
                        uint32_t *accesses);
/* If `access` is 0, the bytes keep theirs. */
void tagged_memory_write(TaggedMemory *memory, uint64_t address, uint32_t size, const Tag *tags,
                         uint32_t access);
