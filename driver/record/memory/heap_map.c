/* Each kilobyte of the address space has a bucket, which is found as in a page table. A bucket has
 * 64 granules, and lists each small heap block under the granule in which it starts. Its bitmaps
 * show that a range is free without a look at any heap block. Large heap blocks, which are few, are
 * in a tree. */
#include "driver/record/memory/heap_map.h"

#include "driver/util/compare.h"

enum {
    GRANULE_BITS = 4,
    GRANULES = 64,
    BUCKET_BITS = 10,
    CHUNK_BITS = 22,
    BUCKETS = 1 << (CHUNK_BITS - BUCKET_BITS),
    RECENT_CHUNKS = 64,
    MAX_SMALL = 16 << BUCKET_BITS,
};

typedef struct {
    uint64_t starts;    /* A bit for each granule in which a heap block starts. */
    uint64_t continues; /* A bit for each granule that a heap block reaches from an earlier one. */
    /* The heap blocks that start in each granule, in order. This is NULL until there are any. */
    HeapMapEntry **lists;
    HeapMapEntry *from_below; /* The heap block that reaches granule 0, if its bit is set. */
    uint64_t checked_at;      /* No large heap block was here when `large_count` was this. */
} Bucket;

typedef struct {
    uint64_t key;
    Bucket *buckets;
} Chunk;

struct HeapMap {
    GHashTable *chunks; /* This maps address >> CHUNK_BITS to an array of BUCKETS buckets. */
    Chunk recent[RECENT_CHUNKS];
    GTree *large;         /* This maps the end of each large heap block to its Extent. */
    uint64_t large_count; /* The number of large heap blocks that have ever been inserted. */
};

static uint64_t end_of(const HeapMapEntry *entry)
{
    return entry->extent.start + MAX(entry->extent.size, 1);
}

static uint32_t granule_of(uint64_t address)
{
    return (address >> GRANULE_BITS) % GRANULES;
}

/* Returns the bits of the granules in bucket `index` that hold any address up to `last`. */
static uint64_t granules_up_to(uint64_t index, uint64_t last)
{
    return last >> BUCKET_BITS > index ? UINT64_MAX : (UINT64_C(2) << granule_of(last)) - 1;
}

static void free_chunk(void *data)
{
    Bucket *buckets = data;
    for (size_t i = 0; i < BUCKETS; i++)
        g_free(buckets[i].lists);
    g_free(buckets);
}

HeapMap *heap_map_new(void)
{
    HeapMap *map = g_new0(HeapMap, 1);
    map->chunks = g_hash_table_new_full(NULL, NULL, NULL, free_chunk);
    for (size_t i = 0; i < RECENT_CHUNKS; i++)
        map->recent[i].key = UINT64_MAX;
    map->large = g_tree_new_with_data(compare_direct, NULL);
    return map;
}

void heap_map_free(HeapMap *map)
{
    g_hash_table_unref(map->chunks);
    g_tree_unref(map->large);
    g_free(map);
}

/* Makes a chunk one of the recent ones. Returns false if it does not exist. */
static G_GNUC_NO_INLINE bool load_chunk(HeapMap *map, uint64_t key, bool create)
{
    Bucket *buckets = g_hash_table_lookup(map->chunks, GSIZE_TO_POINTER(key));
    if (!buckets && !create)
        return false;
    if (!buckets) {
        buckets = g_new0(Bucket, BUCKETS);
        g_hash_table_insert(map->chunks, GSIZE_TO_POINTER(key), buckets);
    }
    map->recent[key % RECENT_CHUNKS] = (Chunk){key, buckets};
    return true;
}

static inline Bucket *find_bucket(HeapMap *map, uint64_t index, bool create)
{
    const uint64_t key = index / BUCKETS;
    const Chunk *chunk = &map->recent[key % RECENT_CHUNKS];
    return G_LIKELY(chunk->key == key) || load_chunk(map, key, create)
               ? &chunk->buckets[index % BUCKETS]
               : NULL;
}

/* Flips the bits of the granules that a heap block reaches after its first. */
static inline void flip_continuation(HeapMap *map, Bucket *bucket, HeapMapEntry *entry)
{
    const uint64_t last = end_of(entry) - 1;
    uint64_t index = entry->extent.start >> BUCKET_BITS;
    bucket->continues ^= granules_up_to(index, last) & ~granules_up_to(index, entry->extent.start);
    while (index++ < last >> BUCKET_BITS) {
        bucket = find_bucket(map, index, true);
        bucket->continues ^= granules_up_to(index, last);
        bucket->from_below = entry;
    }
}

void heap_map_insert(HeapMap *map, HeapMapEntry *entry)
{
    const uint64_t start = entry->extent.start;
    if (entry->extent.size > MAX_SMALL) {
        g_tree_insert(map->large, GSIZE_TO_POINTER(end_of(entry)), &entry->extent);
        map->large_count++;
        return;
    }
    Bucket *bucket = find_bucket(map, start >> BUCKET_BITS, true);
    if (!bucket->lists)
        bucket->lists = g_new0(HeapMapEntry *, GRANULES);
    const uint64_t bit = UINT64_C(1) << granule_of(start);
    HeapMapEntry **link = &bucket->lists[granule_of(start)];
    entry->next = NULL;
    if (bucket->starts & bit) {
        while (*link && (*link)->extent.start < start)
            link = &(*link)->next;
        entry->next = *link;
    }
    *link = entry;
    bucket->starts |= bit;
    flip_continuation(map, bucket, entry);
}

void heap_map_remove(HeapMap *map, HeapMapEntry *entry)
{
    const uint64_t start = entry->extent.start;
    if (entry->extent.size > MAX_SMALL) {
        g_tree_remove(map->large, GSIZE_TO_POINTER(end_of(entry)));
        return;
    }
    Bucket *bucket = find_bucket(map, start >> BUCKET_BITS, true);
    HeapMapEntry **list = &bucket->lists[granule_of(start)];
    HeapMapEntry **link = list;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    if (!*list)
        bucket->starts ^= UINT64_C(1) << granule_of(start);
    flip_continuation(map, bucket, entry);
}

/* Returns the heap block that reaches a granule from an earlier one. There has to be one. */
static HeapMapEntry *continued_in(const Bucket *bucket, uint32_t granule)
{
    const uint64_t earlier = bucket->starts & ((UINT64_C(1) << granule) - 1);
    if (!earlier)
        return bucket->from_below;
    HeapMapEntry *entry = bucket->lists[g_bit_storage(earlier) - 1];
    while (entry->next)
        entry = entry->next;
    return entry;
}

/* Returns the first heap block that ends after `start`, of those in the granules `wanted`. */
static inline HeapMapEntry *first_in_bucket(const Bucket *bucket, uint64_t wanted, uint64_t start)
{
    const uint32_t first = (uint32_t)__builtin_ctzll(wanted);
    HeapMapEntry *entry = bucket->continues >> first & 1 ? continued_in(bucket, first) : NULL;
    if (entry && end_of(entry) > start)
        return entry;
    for (uint64_t left = bucket->starts & wanted; left; left &= left - 1)
        for (entry = bucket->lists[__builtin_ctzll(left)]; entry; entry = entry->next)
            if (end_of(entry) > start)
                return entry;
    return NULL;
}

static Extent *first_small(HeapMap *map, uint64_t start, uint64_t end)
{
    uint64_t from = UINT64_MAX << granule_of(start);
    for (uint64_t i = start >> BUCKET_BITS; i <= (end - 1) >> BUCKET_BITS; i++, from = UINT64_MAX) {
        const Bucket *bucket = find_bucket(map, i, false);
        if (!bucket) {
            i |= BUCKETS - 1;
            continue;
        }
        HeapMapEntry *entry = first_in_bucket(bucket, from & granules_up_to(i, end - 1), start);
        if (entry)
            return entry->extent.start < end ? &entry->extent : NULL;
    }
    return NULL;
}

static Extent *first_large(const HeapMap *map, uint64_t start, uint64_t end)
{
    GTreeNode *node = g_tree_upper_bound(map->large, GSIZE_TO_POINTER(start));
    Extent *large = node ? g_tree_node_value(node) : NULL;
    return large && large->start < end ? large : NULL;
}

/* Returns false if the range is in one bucket that no large heap block overlaps. The bucket
 * remembers that, which saves most allocations a search of the tree. */
static inline bool may_meet_large(HeapMap *map, uint64_t start, uint64_t end)
{
    const uint64_t index = start >> BUCKET_BITS;
    Bucket *bucket = index == (end - 1) >> BUCKET_BITS ? find_bucket(map, index, false) : NULL;
    if (!bucket)
        return true;
    if (bucket->checked_at != map->large_count &&
        !first_large(map, index << BUCKET_BITS, (index + 1) << BUCKET_BITS))
        bucket->checked_at = map->large_count;
    return bucket->checked_at != map->large_count;
}

Extent *heap_map_first(HeapMap *map, uint64_t start, uint64_t end)
{
    Extent *small = first_small(map, start, end);
    if ((small && small->start <= start) || !may_meet_large(map, start, end))
        return small;
    Extent *large = first_large(map, start, small ? small->start : end);
    return large ? large : small;
}

Extent *heap_map_at(HeapMap *map, uint64_t start)
{
    const Bucket *bucket = find_bucket(map, start >> BUCKET_BITS, false);
    HeapMapEntry *entry = bucket && bucket->lists ? bucket->lists[granule_of(start)] : NULL;
    for (; entry; entry = entry->next)
        if (entry->extent.start == start)
            return &entry->extent;
    Extent *large = first_large(map, start, start + 1);
    return large && large->start == start ? large : NULL;
}
