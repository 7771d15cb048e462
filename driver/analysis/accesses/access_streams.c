#include "driver/analysis/accesses/access_streams.h"

#include "driver/util/compare.h"
#include "driver/util/id_table.h"

enum { FIRST_SLOT_BITS = 8 };

/* What is needed of a stream only at the end. */
typedef struct {
    uint64_t order; /* The instruction's row, and then the data object's id. */
    const Site *site;
    const MemoryOperand *operand;
    DataObject *object;
    const Strides *strides;
} ListedStream;

struct AccessStreams {
    IdTable slots; /* An open-addressed table of the AccessStreams, which is at most half full. */
    uint32_t slot_bits;
    GArray *listed;
    Slabs slabs;
};

AccessStreams *streams_new(void)
{
    AccessStreams *streams = g_new(AccessStreams, 1);
    *streams = (AccessStreams){.slot_bits = FIRST_SLOT_BITS,
                               .listed = g_array_new(FALSE, FALSE, sizeof(ListedStream))};
    id_table_grow(&streams->slots, sizeof(AccessStream) << FIRST_SLOT_BITS);
    return streams;
}

void streams_free(AccessStreams *streams)
{
    id_table_clear(&streams->slots);
    g_array_unref(streams->listed);
    slabs_clear(&streams->slabs);
    g_free(streams);
}

static inline AccessStream *find_slot(const AccessStreams *streams, uint32_t operand,
                                      uint32_t object, uint32_t core)
{
    const uint64_t key = ((uint64_t)object << 32 | operand) + ((uint64_t)core << 52);
    for (uint64_t i = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - streams->slot_bits);;
         i = (i + 1) & ((UINT64_C(1) << streams->slot_bits) - 1)) {
        AccessStream *slot = (AccessStream *)streams->slots.items + i;
        if ((slot->operand == operand && slot->object == object && slot->core == core) ||
            !slot->strides)
            return slot;
    }
}

static void double_slots(AccessStreams *streams)
{
    IdTable old = streams->slots;
    streams->slots = (IdTable){0};
    id_table_grow(&streams->slots, sizeof(AccessStream) << ++streams->slot_bits);
    const AccessStream *stream = old.items;
    for (size_t i = 0; i < old.size / sizeof *stream; i++, stream++)
        if (stream->strides)
            *find_slot(streams, stream->operand, stream->object, stream->core) = *stream;
    id_table_clear(&old);
}

static AccessStream *add_stream(AccessStreams *streams, const Site *site, uint32_t operand_key,
                                DataObject *object, uint32_t core)
{
    const MemoryOperand *operand = &site->instruction.operands[operand_key % 2];
    Strides *strides = slabs_take_aligned(&streams->slabs, sizeof *strides, STRIDES_ALIGNMENT);
    strides->object = object->id;
    strides->size = operand->size;
    g_array_append_vals(streams->listed, &(ListedStream){0, site, operand, object, strides}, 1);
    if (streams->listed->len > 1U << (streams->slot_bits - 1))
        double_slots(streams);
    AccessStream *stream = find_slot(streams, operand_key, object->id, core);
    *stream = (AccessStream){operand_key, object->id, core, .strides = strides};
    return stream;
}

const AccessStream *streams_find(const AccessStreams *streams, uint32_t operand_key,
                                 const DataObject *object, uint32_t core)
{
    return find_slot(streams, operand_key, object->id, core);
}

AccessStream *streams_add(AccessStreams *streams, const Site *site, uint32_t operand_key,
                          DataObject *object, uint32_t core)
{
    AccessStream *stream = find_slot(streams, operand_key, object->id, core);
    return stream->strides ? stream : add_stream(streams, site, operand_key, object, core);
}

static void write_stream(const ListedStream *stream, ProfileBuilder *builder, GArray *rows)
{
    const MemoryOperand *operand = stream->operand;
    const StrideCount total = strides_total(stream->strides);
    const Traffic traffic =
        traffic_of(operand->reads, operand->writes, total.count, total.count * operand->size);
    traffic_add(&stream->object->traffic, &traffic);
    data_misses_add(&stream->object->misses, &total.misses);

    /* An operand that reads and writes misses as a load. */
    const DataMisses of_stores = operand->reads ? (DataMisses){0} : total.misses;
    if (total.misses.d1 > 0)
        counters_add(
            &builder_row(builder, stream->site)->counters,
            &(Counters){
                .cache = {.d1 = total.misses.d1, total.misses.ll, of_stores.d1, of_stores.ll}});
    const char *kind = !operand->writes ? "load" : operand->reads ? "update" : "store";
    strides_list(stream->strides, (ProfileStride){stream->order >> 32, stream->object->id, kind},
                 rows);
}

static int compare_orders(const void *a, const void *b)
{
    return COMPARE(((const ListedStream *)a)->order, ((const ListedStream *)b)->order);
}

/* The rows are combined for one instruction and data object at a time, since sorting all of them
 * together takes seconds for a large program. */
void streams_write(AccessStreams *streams, ProfileBuilder *builder)
{
    ListedStream *all = (ListedStream *)(void *)streams->listed->data;
    const uint32_t count = streams->listed->len;
    for (uint32_t i = 0; i < count; i++)
        all[i].order =
            (uint64_t)builder_instruction(builder, all[i].site) << 32 | all[i].object->id;
    g_array_sort(streams->listed, compare_orders);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(ProfileStride));
    for (uint32_t i = 0; i < count; i++) {
        write_stream(&all[i], builder, rows);
        if (i + 1 < count && all[i + 1].order == all[i].order)
            continue;
        strides_combine(rows);
        g_array_append_vals(builder_profile(builder)->objects.strides, rows->data, rows->len);
        g_array_set_size(rows, 0);
    }
}
