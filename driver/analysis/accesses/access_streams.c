#include "driver/analysis/accesses/access_streams.h"

#include "driver/record/memory/inline_cache.h"
#include "driver/util/compare.h"

struct AccessStreams {
    GHashTable *all;
};

static guint hash_stream(const void *data)
{
    const StreamKey *stream = data;
    return (2 * stream->site->id + stream->operand) * 2654435761U + stream->object->id * 40503U +
           stream->core_id;
}

static gboolean streams_equal(const void *left, const void *right)
{
    const StreamKey *a = left, *b = right;
    return a->site == b->site && a->operand == b->operand && a->object == b->object &&
           a->core_id == b->core_id;
}

AccessStreams *streams_new(void)
{
    AccessStreams *streams = g_new(AccessStreams, 1);
    streams->all = g_hash_table_new_full(hash_stream, streams_equal, g_free, NULL);
    return streams;
}

void streams_free(AccessStreams *streams)
{
    g_hash_table_unref(streams->all);
    g_free(streams);
}

AccessStream *streams_find(AccessStreams *streams, const StreamKey *key)
{
    AccessStream *stream = g_hash_table_lookup(streams->all, key);
    if (!stream) {
        stream = g_new(AccessStream, 1);
        *stream =
            (AccessStream){*key, .is_store = !key->site->instruction.operands[key->operand].reads};
        g_hash_table_add(streams->all, stream);
    }
    return stream;
}

static void write_stream(const AccessStream *stream, ProfileBuilder *builder, GArray *rows)
{
    const StreamKey *key = &stream->key;
    const MemoryOperand *operand = &key->site->instruction.operands[key->operand];
    const StrideCount total = strides_total(&stream->strides);
    const uint64_t remaining = total.count - stream->already_counted;
    const Traffic traffic =
        traffic_of(operand->reads, operand->writes, remaining, remaining * operand->size);
    traffic_add(&key->object->traffic, &traffic);
    data_misses_add(&key->object->misses, &total.misses);

    const DataMisses of_stores = stream->is_store ? total.misses : (DataMisses){0};
    counters_add(
        &builder_row(builder, key->site)->counters,
        &(Counters){.cache = {.d1 = total.misses.d1, total.misses.ll, of_stores.d1, of_stores.ll}});
    const char *kind = !operand->writes ? "load" : operand->reads ? "update" : "store";
    strides_list(&stream->strides,
                 (ProfileStride){builder_instruction(builder, key->site), key->object->id, kind},
                 rows);
}

typedef struct {
    uint64_t order; /* The instruction's row, and then the data object's id. */
    const AccessStream *stream;
} SortedStream;

static int compare_orders(const void *a, const void *b)
{
    return COMPARE(((const SortedStream *)a)->order, ((const SortedStream *)b)->order);
}

/* The rows are combined for one instruction and data object at a time, since sorting all of them
 * together takes seconds for a large program. */
void streams_write(const AccessStreams *streams, ProfileBuilder *builder)
{
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(SortedStream));
    GHashTableIter all;
    g_hash_table_iter_init(&all, streams->all);
    for (const AccessStream *stream; g_hash_table_iter_next(&all, (void **)&stream, NULL);) {
        const uint64_t row = builder_instruction(builder, stream->key.site);
        g_array_append_vals(sorted, &(SortedStream){row << 32 | stream->key.object->id, stream}, 1);
    }
    g_array_sort(sorted, compare_orders);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(ProfileStride));
    for (uint32_t i = 0; i < sorted->len; i++) {
        const SortedStream *one = &g_array_index(sorted, SortedStream, i);
        write_stream(one->stream, builder, rows);
        if (i + 1 < sorted->len && one[1].order == one->order)
            continue;
        strides_combine(rows);
        g_array_append_vals(builder_profile(builder)->objects.strides, rows->data, rows->len);
        g_array_set_size(rows, 0);
    }
}
