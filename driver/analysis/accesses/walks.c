#include "driver/analysis/accesses/walks.h"

#include "driver/record/memory/inline_cache.h"

struct Walks {
    GHashTable *all;
};

static guint hash_walk(const void *data)
{
    const WalkKey *walk = data;
    return (2 * walk->site->id + walk->operand) * 2654435761U + walk->object->id * 40503U +
           walk->seat;
}

static gboolean walks_equal(const void *left, const void *right)
{
    const WalkKey *a = left, *b = right;
    return a->site == b->site && a->operand == b->operand && a->object == b->object &&
           a->seat == b->seat;
}

Walks *walks_new(void)
{
    Walks *walks = g_new(Walks, 1);
    walks->all = g_hash_table_new_full(hash_walk, walks_equal, g_free, NULL);
    return walks;
}

void walks_free(Walks *walks)
{
    g_hash_table_unref(walks->all);
    g_free(walks);
}

Walk *walks_find(Walks *walks, const WalkKey *key)
{
    Walk *walk = g_hash_table_lookup(walks->all, key);
    if (!walk) {
        walk = g_new(Walk, 1);
        *walk = (Walk){*key, .is_store = !key->site->instruction.operands[key->operand].reads};
        g_hash_table_add(walks->all, walk);
    }
    return walk;
}

static void write_walk(void *data, void *unused, void *builder)
{
    const Walk *walk = data;
    const WalkKey *key = &walk->key;
    const MemoryOperand *operand = &key->site->instruction.operands[key->operand];
    const StrideCount total = strides_total(&walk->strides);
    const uint64_t even = total.count - walk->uneven;
    const Traffic traffic = traffic_of(operand->reads, operand->writes, even, even * operand->size);
    traffic_add(&key->object->traffic, &traffic);
    data_misses_add(&key->object->misses, &total.misses);

    const DataMisses of_stores = walk->is_store ? total.misses : (DataMisses){0};
    counters_add(
        &builder_row(builder, key->site)->counters,
        &(Counters){.cache = {.d1 = total.misses.d1, total.misses.ll, of_stores.d1, of_stores.ll}});
    const char *kind = !operand->writes ? "load" : operand->reads ? "update" : "store";
    strides_list(&walk->strides,
                 (ProfileStride){builder_instruction(builder, key->site), key->object->id, kind},
                 builder_profile(builder)->objects.strides);
}

void walks_write(const Walks *walks, ProfileBuilder *builder)
{
    g_hash_table_foreach(walks->all, write_walk, builder);
    strides_settle(builder_profile(builder)->objects.strides);
}
