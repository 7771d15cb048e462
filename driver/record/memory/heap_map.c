/* Small blocks are listed, in order, in each kilobyte that they overlap, and those lists are found
 * as in a page table. Large blocks, which are few, are in a tree. */
#include "driver/record/memory/heap_map.h"

#include "driver/util/compare.h"

#include <string.h>

enum {
    BUCKET_BITS = 10,
    CHUNK_BITS = 22,
    BUCKETS = 1 << (CHUNK_BITS - BUCKET_BITS),
    MAX_SMALL = 16 << BUCKET_BITS,
    HINT_BITS = 4,
    HINTS = 1 << 15,
    HINTED_BYTES = 64,
};

typedef struct {
    uint64_t end;
    Extent *block;
} Entry;

typedef struct {
    Entry *entries;
    uint32_t count, capacity;
} Bucket;

struct BlockMap {
    GHashTable *chunks; /* address >> CHUNK_BITS → Bucket[BUCKETS] */
    uint64_t recent_key;
    Bucket *recent;
    GTree *large;         /* end → Extent */
    Extent *hints[HINTS]; /* by address; a block that has left the map has no size */
};

static uint64_t end_of(const Extent *block)
{
    return block->start + MAX(block->size, 1);
}

static void free_chunk(void *data)
{
    Bucket *buckets = data;
    for (size_t i = 0; i < BUCKETS; i++)
        g_free(buckets[i].entries);
    g_free(buckets);
}

BlockMap *block_map_new(void)
{
    BlockMap *map = g_new0(BlockMap, 1);
    map->chunks = g_hash_table_new_full(NULL, NULL, NULL, free_chunk);
    map->large = g_tree_new_with_data(compare_direct, NULL);
    return map;
}

void block_map_free(BlockMap *map)
{
    g_hash_table_unref(map->chunks);
    g_tree_unref(map->large);
    g_free(map);
}

static inline Bucket *find_bucket(BlockMap *map, uint64_t index, bool create)
{
    const uint64_t key = index / BUCKETS;
    if (key != map->recent_key || !map->recent) {
        Bucket *chunk = g_hash_table_lookup(map->chunks, GSIZE_TO_POINTER(key));
        if (!chunk && !create)
            return NULL;
        if (!chunk) {
            chunk = g_new0(Bucket, BUCKETS);
            g_hash_table_insert(map->chunks, GSIZE_TO_POINTER(key), chunk);
        }
        map->recent_key = key;
        map->recent = chunk;
    }
    return &map->recent[index % BUCKETS];
}

/* The place of the first entry that ends after `address`, found without a branch to mispredict. */
static inline uint32_t position(const Bucket *bucket, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t left = bucket->count; left > 1; left -= left / 2)
        low += bucket->entries[low + left / 2 - 1].end <= address ? left / 2 : 0;
    return low + (bucket->count > 0 && bucket->entries[low].end <= address);
}

static size_t hint_for(uint64_t address)
{
    return (address >> HINT_BITS) % HINTS;
}

Extent *block_map_recent(const BlockMap *map, uint64_t address, uint64_t size)
{
    Extent *block = map->hints[hint_for(address)];
    const uint64_t offset = block ? address - block->start : 0;
    return block && offset < block->size && block->size - offset >= size ? block : NULL;
}

void block_map_insert(BlockMap *map, Extent *block)
{
    const uint64_t end = end_of(block);
    for (uint64_t at = 0; at < MIN(block->size, HINTED_BYTES); at += 1 << HINT_BITS)
        map->hints[hint_for(block->start + at)] = block;
    if (block->size > MAX_SMALL) {
        g_tree_insert(map->large, GSIZE_TO_POINTER(end), block);
        return;
    }
    for (uint64_t i = block->start >> BUCKET_BITS; i <= (end - 1) >> BUCKET_BITS; i++) {
        Bucket *bucket = find_bucket(map, i, true);
        if (bucket->count == bucket->capacity) {
            bucket->capacity = 2 * bucket->capacity + 4;
            bucket->entries = g_renew(Entry, bucket->entries, bucket->capacity);
        }
        const uint32_t at = position(bucket, block->start);
        memmove(&bucket->entries[at + 1], &bucket->entries[at],
                (bucket->count++ - at) * sizeof(Entry));
        bucket->entries[at] = (Entry){end, block};
    }
}

void block_map_remove(BlockMap *map, const Extent *block)
{
    const uint64_t end = end_of(block);
    if (block->size > MAX_SMALL) {
        g_tree_remove(map->large, GSIZE_TO_POINTER(end));
        return;
    }
    for (uint64_t i = block->start >> BUCKET_BITS; i <= (end - 1) >> BUCKET_BITS; i++) {
        Bucket *bucket = find_bucket(map, i, true);
        const uint32_t at = position(bucket, block->start);
        memmove(&bucket->entries[at], &bucket->entries[at + 1],
                (--bucket->count - at) * sizeof(Entry));
    }
}

static Extent *first_small(BlockMap *map, uint64_t start, uint64_t end)
{
    for (uint64_t i = start >> BUCKET_BITS; i <= (end - 1) >> BUCKET_BITS; i++) {
        const Bucket *bucket = find_bucket(map, i, false);
        if (!bucket) {
            i |= BUCKETS - 1;
            continue;
        }
        const uint32_t at = position(bucket, start);
        if (at < bucket->count)
            return bucket->entries[at].block->start < end ? bucket->entries[at].block : NULL;
    }
    return NULL;
}

Extent *block_map_first(BlockMap *map, uint64_t start, uint64_t end)
{
    Extent *small = block_map_recent(map, start, 1);
    if (small)
        return small;
    small = first_small(map, start, end);
    if (small && small->start <= start)
        return map->hints[hint_for(start)] = small;
    GTreeNode *node = g_tree_upper_bound(map->large, GSIZE_TO_POINTER(start));
    Extent *large = node ? g_tree_node_value(node) : NULL;
    return large && large->start < (small ? small->start : end) ? large : small;
}
