/* Each kilobyte of the address space has a bucket, which lists in order the small heap blocks that
 * overlap it. The buckets are found as in a page table. Large heap blocks, which are few, are in a
 * tree. */
#include "driver/record/memory/heap_map.h"

#include "driver/util/compare.h"

#include <string.h>

enum {
    BUCKET_BITS = 10,
    CHUNK_BITS = 22,
    BUCKETS = 1 << (CHUNK_BITS - BUCKET_BITS),
    MAX_SMALL = 16 << BUCKET_BITS,
};

typedef struct {
    uint64_t end;
    Extent *heap_block;
} Entry;

typedef struct {
    Entry *entries;
    uint32_t count, capacity;
} Bucket;

struct HeapMap {
    GHashTable *chunks; /* This maps address >> CHUNK_BITS to an array of BUCKETS buckets. */
    uint64_t recent_key;
    Bucket *recent;
    GTree *large; /* This maps the end of each large heap block to its Extent. */
};

static uint64_t end_of(const Extent *heap_block)
{
    return heap_block->start + MAX(heap_block->size, 1);
}

static void free_chunk(void *data)
{
    Bucket *buckets = data;
    for (size_t i = 0; i < BUCKETS; i++)
        g_free(buckets[i].entries);
    g_free(buckets);
}

HeapMap *heap_map_new(void)
{
    HeapMap *map = g_new0(HeapMap, 1);
    map->chunks = g_hash_table_new_full(NULL, NULL, NULL, free_chunk);
    map->large = g_tree_new_with_data(compare_direct, NULL);
    return map;
}

void heap_map_free(HeapMap *map)
{
    g_hash_table_unref(map->chunks);
    g_tree_unref(map->large);
    g_free(map);
}

static inline Bucket *find_bucket(HeapMap *map, uint64_t index, bool create)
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

/* Returns the index of the first entry that ends after `address`. The search is branchless, since
 * its branches would be mispredicted. */
static inline uint32_t position(const Bucket *bucket, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t left = bucket->count; left > 1; left -= left / 2)
        low += bucket->entries[low + left / 2 - 1].end <= address ? left / 2 : 0;
    return low + (bucket->count > 0 && bucket->entries[low].end <= address);
}

void heap_map_insert(HeapMap *map, Extent *heap_block)
{
    const uint64_t end = end_of(heap_block);
    if (heap_block->size > MAX_SMALL) {
        g_tree_insert(map->large, GSIZE_TO_POINTER(end), heap_block);
        return;
    }
    for (uint64_t i = heap_block->start >> BUCKET_BITS; i <= (end - 1) >> BUCKET_BITS; i++) {
        Bucket *bucket = find_bucket(map, i, true);
        if (bucket->count == bucket->capacity) {
            bucket->capacity = 2 * bucket->capacity + 4;
            bucket->entries = g_renew(Entry, bucket->entries, bucket->capacity);
        }
        const uint32_t at = position(bucket, heap_block->start);
        memmove(&bucket->entries[at + 1], &bucket->entries[at],
                (bucket->count++ - at) * sizeof(Entry));
        bucket->entries[at] = (Entry){end, heap_block};
    }
}

void heap_map_remove(HeapMap *map, const Extent *heap_block)
{
    const uint64_t end = end_of(heap_block);
    if (heap_block->size > MAX_SMALL) {
        g_tree_remove(map->large, GSIZE_TO_POINTER(end));
        return;
    }
    for (uint64_t i = heap_block->start >> BUCKET_BITS; i <= (end - 1) >> BUCKET_BITS; i++) {
        Bucket *bucket = find_bucket(map, i, true);
        const uint32_t at = position(bucket, heap_block->start);
        memmove(&bucket->entries[at], &bucket->entries[at + 1],
                (--bucket->count - at) * sizeof(Entry));
    }
}

static Extent *first_small(HeapMap *map, uint64_t start, uint64_t end)
{
    for (uint64_t i = start >> BUCKET_BITS; i <= (end - 1) >> BUCKET_BITS; i++) {
        const Bucket *bucket = find_bucket(map, i, false);
        if (!bucket) {
            i |= BUCKETS - 1;
            continue;
        }
        const uint32_t at = position(bucket, start);
        if (at < bucket->count)
            return bucket->entries[at].heap_block->start < end ? bucket->entries[at].heap_block
                                                               : NULL;
    }
    return NULL;
}

Extent *heap_map_first(HeapMap *map, uint64_t start, uint64_t end)
{
    Extent *small = first_small(map, start, end);
    if (small && small->start <= start)
        return small;
    GTreeNode *node = g_tree_upper_bound(map->large, GSIZE_TO_POINTER(start));
    Extent *large = node ? g_tree_node_value(node) : NULL;
    return large && large->start < (small ? small->start : end) ? large : small;
}
