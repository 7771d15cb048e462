#include "driver/objects/object_usage.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_RANGES = 256,
    MAX_OFFSET_ROWS = 1024,
    /* These limit the offsets that wait for a type: in a data object with a good hint, in one
     * without, and in all of them together. */
    MAX_WAITING_HINTED = 1 << 13,
    MAX_WAITING_UNHINTED = 1 << 17,
    MAX_WAITING_IN_ALL = 1 << 20,
};

typedef struct {
    ByteRange accessed;
    Heat heat;
} WaitingAccess;

static guint hash_byte_range(const void *data)
{
    const ByteRange *accessed = data;
    return (guint)((accessed->offset * 67 + accessed->size + accessed->byte_mask) *
                       UINT64_C(0x9e3779b97f4a7c15) >>
                   32);
}

static gboolean byte_ranges_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(ByteRange)) == 0;
}

void usage_clear(ObjectUsage *usage)
{
    g_clear_pointer(&usage->hints, g_array_unref);
    g_clear_pointer(&usage->observations, g_ptr_array_unref);
    g_clear_pointer(&usage->waiting, g_hash_table_unref);
    g_clear_pointer(&usage->ranges, g_array_unref);
    inferred_type_clear(&usage->inferred);
}

void usage_add_hint(ObjectUsage *usage, const TypeHint *hint)
{
    if (!usage->hints)
        usage->hints = g_array_new(FALSE, FALSE, sizeof(TypeHint));
    for (uint32_t i = 0; i < usage->hints->len; i++)
        if (type_same(g_array_index(usage->hints, TypeHint, i).pointer.target,
                      hint->pointer.target))
            return;
    g_array_append_vals(usage->hints, hint, 1);
    usage->has_good_hint |= type_innermost(hint->pointer.target)->size > 1;
}

PointerObservation *usage_observe(ObjectUsage *usage, const PointerUse *use)
{
    if (!usage->observations)
        usage->observations = g_ptr_array_new_with_free_func(g_free);
    PointerObservation *observation = g_memdup2(&(PointerObservation){use}, sizeof *observation);
    g_ptr_array_add(usage->observations, observation);
    return observation;
}

static InferredType infer_type(const ObjectUsage *usage)
{
    static const GPtrArray none;
    return typing_decide(usage->hints, usage->observations ? usage->observations : &none,
                         &usage->sizes);
}

bool usage_is_outdated(const ObjectUsage *usage)
{
    if (!usage->struct_counts)
        return false;
    InferredType now = infer_type(usage);
    const bool differs =
        g_strcmp0(now.name, usage->inferred.name) != 0 || now.start != usage->inferred.start;
    inferred_type_clear(&now);
    return differs;
}

static bool is_certain(const ObjectUsage *usage)
{
    return usage->hints && g_array_index(usage->hints, TypeHint, 0).source == HINT_DECLARED;
}

static void count_fields(const ObjectUsage *usage, const ByteRange *accessed, const Heat *heat)
{
    const InferredType *inferred = &usage->inferred;
    if (usage->header_struct_counts && accessed->offset < inferred->start)
        struct_counts_count(usage->header_struct_counts, 0, false, accessed, heat);
    if (!usage->header_struct_counts || accessed->offset + accessed->size > inferred->start)
        struct_counts_count(usage->struct_counts, inferred->start, inferred->repeats, accessed,
                            heat);
}

static void count_waiting(void *key, void *value, void *data)
{
    const WaitingAccess *waiting = key;
    count_fields(data, &waiting->accessed, &waiting->heat);
}

static void decide(SharedUsage *shared_usage, ObjectUsage *usage)
{
    usage->is_decided = true;
    usage->inferred = infer_type(usage);
    const Type *element = usage->inferred.element;
    if (!shared_usage || !element || !type_has_members(element) || element->size == 0)
        return;
    usage->struct_counts = field_counts_find(shared_usage->field_counts, element);
    if (usage->inferred.header)
        usage->header_struct_counts =
            field_counts_find(shared_usage->field_counts, usage->inferred.header);
    if (usage->waiting)
        g_hash_table_foreach(usage->waiting, count_waiting, usage);
}

static void keep_waiting(SharedUsage *shared_usage, ObjectUsage *usage, const ByteRange *accessed,
                         const Heat *heat)
{
    if (!usage->waiting)
        usage->waiting = g_hash_table_new_full(hash_byte_range, byte_ranges_equal, g_free, NULL);
    WaitingAccess *known = g_hash_table_lookup(usage->waiting, accessed);
    if (known) {
        heat_add(&known->heat, heat);
        return;
    }
    g_hash_table_add(usage->waiting,
                     g_memdup2(&(WaitingAccess){*accessed, *heat}, sizeof(WaitingAccess)));
    const uint32_t count = g_hash_table_size(usage->waiting);
    const uint32_t limit = usage->has_good_hint ? MAX_WAITING_HINTED : MAX_WAITING_UNHINTED;
    if (count > (++shared_usage->waiting > MAX_WAITING_IN_ALL ? MAX_OFFSET_ROWS : limit)) {
        decide(shared_usage, usage);
        g_clear_pointer(&usage->waiting, g_hash_table_unref);
        shared_usage->waiting -= count;
    }
}

static void widen_ranges(ObjectUsage *usage)
{
    Heat *ranges = (Heat *)(void *)usage->ranges->data;
    for (uint32_t i = 1; i < usage->ranges->len; i++) {
        heat_add(&ranges[i / 2], &ranges[i]);
        ranges[i] = (Heat){0};
    }
    usage->range_bits++;
}

static void count_range(ObjectUsage *usage, uint64_t offset, const Heat *heat)
{
    if (!usage->ranges)
        usage->ranges = g_array_new(FALSE, TRUE, sizeof(Heat));
    while (MAX(offset, usage->sizes.largest - 1) >> usage->range_bits >= MAX_RANGES)
        widen_ranges(usage);
    const uint32_t index = (uint32_t)(offset >> usage->range_bits);
    if (index >= usage->ranges->len)
        g_array_set_size(usage->ranges, index + 1);
    heat_add(&g_array_index(usage->ranges, Heat, index), heat);
}

void usage_count(SharedUsage *shared_usage, ObjectUsage *usage, const ByteRange *accessed,
                 const Heat *heat)
{
    count_range(usage, accessed->offset, heat);
    if (!usage->is_decided && is_certain(usage))
        decide(shared_usage, usage);
    if (!usage->is_decided)
        keep_waiting(shared_usage, usage, accessed, heat);
    else if (usage->struct_counts)
        count_fields(usage, accessed, heat);
}

static GArray *list_ranges(const ObjectUsage *usage)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(ProfileRange));
    for (uint64_t i = 0; i < usage->ranges->len; i++) {
        const ProfileRange row = {i << usage->range_bits, UINT64_C(1) << usage->range_bits,
                                  g_array_index(usage->ranges, Heat, i)};
        if (row.heat.loads + row.heat.stores > 0)
            g_array_append_val(rows, row);
    }
    return rows;
}

/* Cuts the data object wherever an access began or ended, and returns the pieces with their counts,
 * to stand in for fields. Returns NULL if there are too many. */
static GArray *list_pieces(const ObjectUsage *usage)
{
    g_autoptr(GList) all = g_hash_table_get_keys(usage->waiting);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(ProfileRange));
    for (const GList *item = all; item; item = item->next) {
        const ByteRange *accessed = item->data;
        g_array_append_vals(
            pieces, (ProfileRange[]){{accessed->offset}, {accessed->offset + accessed->size}}, 2);
    }
    addresses_sort(pieces);
    ProfileRange *cuts = (ProfileRange *)(void *)pieces->data;
    for (uint32_t i = 0; i + 1 < pieces->len; i++)
        cuts[i].size = cuts[i + 1].offset - cuts[i].offset;
    for (const GList *item = all; item; item = item->next) {
        const WaitingAccess *waiting = item->data;
        const ByteRange *accessed = &waiting->accessed;
        for (ProfileRange *piece = &cuts[addresses_up_to(pieces, accessed->offset) - 1];
             piece->offset < accessed->offset + accessed->size; piece++)
            if (byte_range_covers(accessed, piece->offset, piece->offset + piece->size))
                heat_add(&piece->heat, &waiting->heat);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < pieces->len; i++)
        if (cuts[i].heat.loads + cuts[i].heat.stores > 0)
            cuts[kept++] = cuts[i];
    return kept > MAX_OFFSET_ROWS ? NULL : g_array_set_size(g_steal_pointer(&pieces), kept);
}

static void write_offsets(const ObjectUsage *usage, Profile *profile, uint32_t object)
{
    g_autoptr(GArray) pieces = usage->waiting ? list_pieces(usage) : NULL;
    g_autoptr(GArray) rows = pieces ? g_array_ref(pieces) : list_ranges(usage);
    for (uint32_t i = 0; i < rows->len; i++) {
        const ProfileRange *range = &g_array_index(rows, ProfileRange, i);
        g_autofree char *name = pieces ? g_strdup_printf("+%" PRIu64, range->offset)
                                       : g_strdup_printf("+%" PRIu64 "..%" PRIu64, range->offset,
                                                         range->offset + range->size - 1);
        const ProfileField row = {"(no type)",
                                  profile_string(profile, name),
                                  .layout = PROFILE_NONE,
                                  PROFILE_NONE,
                                  object,
                                  range->offset,
                                  range->size,
                                  .heat = range->heat};
        g_array_append_val(profile->fields.rows, row);
    }
}

void usage_write(SharedUsage *shared_usage, ObjectUsage *usage, Profile *profile, uint32_t object,
                 bool is_whole)
{
    if (!usage->is_decided)
        decide(shared_usage, usage);
    const InferredType *inferred = &usage->inferred;
    ProfileObject *row = &g_array_index(profile->objects.rows, ProfileObject, object);
    row->blocks = usage->sizes.blocks;
    row->size = usage->sizes.largest;
    row->type = profile_string(profile, inferred->name);
    row->typed_by = profile_string(profile, inferred->reason);
    if (!usage->ranges)
        return;
    if (!inferred->element || inferred->repeats || usage->struct_counts)
        row->ranges = list_ranges(usage);
    const uint64_t bytes =
        usage->sizes.bytes - MIN(usage->sizes.bytes, row->blocks * inferred->start);
    if (usage->header_struct_counts)
        struct_counts_add_instances(usage->header_struct_counts, row->blocks);
    if (usage->struct_counts && is_whole)
        struct_counts_add_instances(usage->struct_counts, inferred->repeats
                                                              ? bytes / inferred->element->size
                                                              : row->blocks);
    if (!inferred->element || inferred->is_tentative)
        write_offsets(usage, profile, object);
}
