#include "driver/analysis/accesses/single_access.h"

#include "driver/analysis/accesses/trace.h"
#include "driver/decode/bits.h"

/* The part of an access that one data object holds. `from` and `to` are offsets in the access. */
typedef struct {
    ObjectSpan object_span;
    uint64_t from, to;
} AccessPiece;

static G_GNUC_NO_INLINE AccessStream *begin_stream(AccessLoop *loop, const Probe *probe,
                                                   const Site *site, DataObject *object)
{
    AccessStream *stream = streams_add(loop->streams, site, probe->key, object, loop->core->id);
    if (stream->thread == 0 && loop->has_fields)
        stream->observation = objects_observe(loop->objects, object, site, probe->key % 2);
    stream->thread = loop->context->thread;
    return stream;
}

uint32_t single_access_retarget(AccessLoop *loop, Probe *probe, const Run *run, DataObject *object)
{
    const AccessStream *stream = streams_find(loop->streams, probe->key, object, loop->core->id);
    const bool is_first = stream->thread != loop->context->thread;
    if (G_UNLIKELY(is_first))
        stream = begin_stream(loop, probe, probe_site(probe, run), object);
    probe->last_object = object;
    probe->last_strides = stream->strides;
    if (loop->has_fields)
        probe_fields(probe)->observation = stream->observation;
    return is_first ? QUEUED_FIRST : 0;
}

/* Splits an access into `loop->pieces`. Returns the piece that decides the access's area: the first
 * that is in a heap block, or else the very first. */
static const AccessPiece *split_by_object(AccessLoop *loop, const Probe *probe, const Run *run,
                                          const Access *access)
{
    if (!loop->pieces)
        loop->pieces = g_array_new(FALSE, FALSE, sizeof(AccessPiece));
    GArray *pieces = g_array_set_size(loop->pieces, 0);
    uint32_t main = 0;
    for (AccessPiece piece = {0}; piece.to < access->size;) {
        piece.from = piece.to;
        if (access->byte_mask && access->byte_mask >> piece.from == 0)
            break;
        if (access->byte_mask)
            piece.from += (uint64_t)__builtin_ctzll(access->byte_mask >> piece.from);
        piece.object_span =
            objects_find(loop->objects, loop->context, run, probe_site(probe, run),
                         access->address + piece.from, access->address + access->size);
        piece.to = piece.object_span.end - access->address;
        g_array_append_val(pieces, piece);
        if (piece.object_span.is_heap &&
            !g_array_index(pieces, AccessPiece, main).object_span.is_heap)
            main = pieces->len - 1;
    }
    return &g_array_index(pieces, AccessPiece, main);
}

static void add_bytes(const AccessLoop *loop, const DataObject *object, uint64_t address,
                      uint64_t size)
{
    const QueuedAccess bytes = queued_bytes(object->id, address, (uint16_t)size);
    g_array_append_val(loop->bytes, bytes);
}

static void count_piece(AccessLoop *loop, Probe *probe, const Access *access,
                        const AccessPiece *piece, Missed missed)
{
    DataObject *object = piece->object_span.object;
    const uint64_t address = access->address + piece->from;
    const uint64_t size = piece->to - piece->from;
    const uint64_t mask =
        access->byte_mask >> (access->byte_mask ? piece->from : 0) & bits_low((uint32_t)size);
    const Traffic traffic = traffic_of(access->reads, access->writes, 1,
                                       access_bytes_between(access, piece->from, piece->to));
    traffic_add(&object->traffic, &traffic);
    if (!mask)
        add_bytes(loop, object, address, size);
    for (uint64_t left = mask; left; left &= left - 1)
        add_bytes(loop, object, address + (uint64_t)__builtin_ctzll(left), 1);
    if (!loop->has_fields)
        return;
    PointerObservation *observation =
        object == probe->last_object ? probe_fields(probe)->observation : NULL;
    const uint64_t group = object_group_offset(piece->object_span.extent, observation, address);
    const ByteRange accessed = {group + address - piece->object_span.base, size, mask};
    object_learn(object, observation, accessed.offset);
    object_note(object, accessed.offset,
                &(AccessOrigin){loop->user, address, probe->writes, missed_counts(missed).d1});
    objects_count(loop->objects, object, &accessed,
                  &(Heat){probe->reads, probe->writes, missed_counts(missed)});
}

/* Charges an access to its extents. If it is in one piece, its owner has just been found and needs
 * no second lookup. */
static void charge(const AccessLoop *loop, const Access *access, const AccessPiece *main)
{
    if (loop->pieces->len > 1 || access->count > 1) {
        address_map_charge(loop->address_map, access);
        return;
    }
    const Traffic traffic = traffic_of(access->reads, access->writes, 1, access_bytes(access));
    traffic_add(&main->object_span.extent->traffic, &traffic);
}

uint64_t single_access_take(AccessLoop *loop, Probe *probe, const Run *run, const Access *access,
                            Missed missed)
{
    const AccessPiece *main = split_by_object(loop, probe, run, access);
    DataObject *object = main->object_span.object;
    const uint32_t first = single_access_retarget(loop, probe, run, object);
    if (!loop->context->in_allocator)
        charge(loop, access, main);
    const DataMisses misses = missed_counts(missed);
    data_misses_add(&main->object_span.extent->misses, &misses);

    /* The pieces have the access's traffic, so what streams_write() will add is taken off. */
    const Traffic less =
        traffic_of(probe->reads, probe->writes, UINT64_MAX, -(uint64_t)probe->entry.size);
    traffic_add(&object->traffic, &less);
    for (uint32_t i = 0; i < loop->pieces->len; i++) {
        const AccessPiece *piece = &g_array_index(loop->pieces, AccessPiece, i);
        count_piece(loop, probe, access, piece,
                    piece->object_span.extent == main->object_span.extent ? missed : MISSED_NONE);
    }
    if (loop->options->on_trace)
        trace_add_access(loop->options, loop->context, probe_site(probe, run), probe->key % 2,
                         access_touched(access).address, access_bytes(access), object->label);
    return (uintptr_t)probe->last_strides + (QUEUED_STRIDE_ONLY | first | missed);
}
