#include "driver/objects/object_usage.h"

#include <inttypes.h>
#include <string.h>

#include "driver/objects/miss_sample.h"
#include "driver/objects/thread_spans.h"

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

/* The Heat of each 2^bits bytes of a data object. */
typedef struct {
    GArray *heats; /* This is NULL until there is an access. */
    uint32_t bits;
} HeatRanges;

/* The accesses that were made to blocks while they were in one group. */
typedef struct {
    bool is_decided;
    InferredType inferred;
    StructCounts *struct_counts; /* The counts of the inferred type, if that is a struct. */
    StructCounts *header_struct_counts;
    GHashTable *waiting; /* The accesses that wait for a type, summed by ByteRange. */
    HeatRanges ranges;
    ThreadSpans threads;
    MissSample misses;
} GroupCounts;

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

static void clear_counts(void *data)
{
    GroupCounts *counts = data;
    g_clear_pointer(&counts->waiting, g_hash_table_unref);
    g_clear_pointer(&counts->ranges.heats, g_array_unref);
    inferred_type_clear(&counts->inferred);
    thread_spans_clear(&counts->threads);
    miss_sample_clear(&counts->misses);
}

void usage_clear(ObjectUsage *usage)
{
    groups_clear(&usage->groups);
    g_clear_pointer(&usage->counts, g_array_unref);
}

/* The result is valid until the next call for a later group. */
static GroupCounts *counts_of(ObjectUsage *usage, uint32_t group)
{
    if (!usage->counts) {
        usage->counts = g_array_new(FALSE, TRUE, sizeof(GroupCounts));
        g_array_set_clear_func(usage->counts, clear_counts);
    }
    if (group >= usage->counts->len)
        g_array_set_size(usage->counts, group + 1);
    return &g_array_index(usage->counts, GroupCounts, group);
}

const char *usage_outdated_type(const ObjectUsage *usage)
{
    for (uint32_t i = 0; usage->counts && i < usage->counts->len; i++) {
        const GroupCounts *counts = &g_array_index(usage->counts, GroupCounts, i);
        if (!counts->struct_counts)
            continue;
        InferredType now = groups_infer(&usage->groups, i);
        const bool differs = !inferred_types_agree(&now, &counts->inferred);
        inferred_type_clear(&now);
        if (differs)
            return counts->inferred.name;
    }
    return NULL;
}

static bool is_certain(const ObjectUsage *usage)
{
    const GArray *hints = usage->groups.evidence.hints;
    return hints && g_array_index(hints, TypeHint, 0).source == HINT_DECLARED;
}

static void count_fields(const GroupCounts *counts, const ByteRange *accessed, const Heat *heat)
{
    const InferredType *inferred = &counts->inferred;
    const uint64_t end = accessed->offset + accessed->size;
    if (inferred->limit && end > inferred->limit)
        struct_counts_mark_incomplete(counts->struct_counts, MAX(accessed->offset, inferred->limit),
                                      end);
    if (inferred->limit && accessed->offset >= inferred->limit) {
        /* What lies before a struct's start counts for none of its fields. */
        struct_counts_count(counts->struct_counts, UINT64_MAX, false, accessed, heat);
        return;
    }
    ByteRange within = *accessed;
    within.size = inferred->limit ? MIN(within.size, inferred->limit - within.offset) : within.size;
    accessed = &within;
    if (counts->header_struct_counts && accessed->offset < inferred->start)
        struct_counts_count(counts->header_struct_counts, 0, false, accessed, heat);
    if (!counts->header_struct_counts || accessed->offset + accessed->size > inferred->start)
        struct_counts_count(counts->struct_counts, inferred->start, inferred->repeats, accessed,
                            heat);
}

static void count_waiting(void *key, void *value, void *data)
{
    const WaitingAccess *waiting = key;
    count_fields(data, &waiting->accessed, &waiting->heat);
}

static void decide(SharedUsage *shared_usage, ObjectUsage *usage, uint32_t group)
{
    GroupCounts *counts = counts_of(usage, group);
    counts->is_decided = true;
    counts->inferred = groups_infer(&usage->groups, group);
    const Type *element = counts->inferred.element;
    if (!shared_usage || !element || !type_has_members(element) || element->size == 0)
        return;
    counts->struct_counts = field_counts_find(shared_usage->field_counts, element);
    if (counts->inferred.header)
        counts->header_struct_counts =
            field_counts_find(shared_usage->field_counts, counts->inferred.header);
    if (counts->waiting)
        g_hash_table_foreach(counts->waiting, count_waiting, counts);
}

/* Returns whether the range is a new one. */
static bool add_waiting(GroupCounts *counts, const ByteRange *accessed, const Heat *heat)
{
    if (!counts->waiting)
        counts->waiting = g_hash_table_new_full(hash_byte_range, byte_ranges_equal, g_free, NULL);
    WaitingAccess *known = g_hash_table_lookup(counts->waiting, accessed);
    if (known)
        heat_add(&known->heat, heat);
    else
        g_hash_table_add(counts->waiting,
                         g_memdup2(&(WaitingAccess){*accessed, *heat}, sizeof(WaitingAccess)));
    return !known;
}

static void keep_waiting(SharedUsage *shared_usage, ObjectUsage *usage, uint32_t group,
                         const ByteRange *accessed, const Heat *heat)
{
    GroupCounts *counts = counts_of(usage, group);
    if (!add_waiting(counts, accessed, heat))
        return;
    const uint32_t count = g_hash_table_size(counts->waiting);
    const bool is_full =
        ++shared_usage->waiting > MAX_WAITING_IN_ALL
            ? count > MAX_OFFSET_ROWS
            : count > MAX_WAITING_UNHINTED ||
                  (count > MAX_WAITING_HINTED && groups_have_good_hint(&usage->groups, group));
    if (is_full) {
        decide(shared_usage, usage, group);
        g_clear_pointer(&counts->waiting, g_hash_table_unref);
        shared_usage->waiting -= count;
    }
}

static void widen_ranges(HeatRanges *ranges)
{
    Heat *heats = (Heat *)(void *)ranges->heats->data;
    for (uint32_t i = 1; i < ranges->heats->len; i++) {
        heat_add(&heats[i / 2], &heats[i]);
        heats[i] = (Heat){0};
    }
    ranges->bits++;
}

/* The ranges are made wide enough to reach the offset `last` too. */
static void count_range(HeatRanges *ranges, uint64_t offset, uint64_t last, const Heat *heat)
{
    if (!ranges->heats)
        ranges->heats = g_array_new(FALSE, TRUE, sizeof(Heat));
    while (MAX(offset, last) >> ranges->bits >= MAX_RANGES)
        widen_ranges(ranges);
    const uint32_t index = (uint32_t)(offset >> ranges->bits);
    if (index >= ranges->heats->len)
        g_array_set_size(ranges->heats, index + 1);
    heat_add(&g_array_index(ranges->heats, Heat, index), heat);
}

static void add_ranges(HeatRanges *sum, const HeatRanges *part)
{
    const uint64_t last = ((uint64_t)MAX_RANGES << part->bits) - 1;
    for (uint64_t i = 0; part->heats && i < part->heats->len; i++)
        count_range(sum, i << part->bits, last, &g_array_index(part->heats, Heat, i));
}

void usage_count(SharedUsage *shared_usage, ObjectUsage *usage, uint32_t group,
                 const ByteRange *accessed, const Heat *heat)
{
    GroupCounts *counts = counts_of(usage, group);
    if (!accessed->variant)
        count_range(&counts->ranges, accessed->offset, usage->groups.evidence.sizes.largest - 1,
                    heat);
    if (!counts->is_decided && is_certain(usage))
        decide(shared_usage, usage, group);
    if (!counts->is_decided)
        keep_waiting(shared_usage, usage, group, accessed, heat);
    else if (counts->struct_counts)
        count_fields(counts, accessed, heat);
}

void usage_note(ObjectUsage *usage, uint32_t group, uint64_t offset, const AccessOrigin *origin)
{
    GroupCounts *counts = counts_of(usage, group);
    thread_spans_add(&counts->threads, origin->thread, offset, origin->writes);
    if (origin->misses)
        miss_sample_add(&counts->misses, origin->address, offset);
}

static GArray *list_ranges(const HeatRanges *ranges)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(ProfileRange));
    for (uint64_t i = 0; i < ranges->heats->len; i++) {
        const ProfileRange row = {i << ranges->bits, UINT64_C(1) << ranges->bits,
                                  g_array_index(ranges->heats, Heat, i)};
        if (row.heat.loads + row.heat.stores > 0)
            g_array_append_val(rows, row);
    }
    return rows;
}

/* Cuts the data object wherever an access began or ended, and returns the pieces with their counts,
 * to stand in for fields. Returns NULL if there are too many. */
static GArray *list_pieces(GHashTable *accesses)
{
    g_autoptr(GList) all = g_hash_table_get_keys(accesses);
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

static void merge_waiting(void *key, void *value, void *sum)
{
    const WaitingAccess *waiting = key;
    if (!waiting->accessed.variant)
        add_waiting(sum, &waiting->accessed, &waiting->heat);
}

/* Sums the groups whose accesses count for no type. `waiting` is NULL unless all have kept it. */
static GroupCounts sum_untyped(const ObjectUsage *usage)
{
    GroupCounts sum = {0};
    bool is_exact = true;
    for (uint32_t i = 0; i < usage->counts->len; i++) {
        const GroupCounts *counts = &g_array_index(usage->counts, GroupCounts, i);
        if (!counts->ranges.heats || (counts->inferred.element && !counts->inferred.is_tentative))
            continue;
        add_ranges(&sum.ranges, &counts->ranges);
        is_exact &= counts->waiting != NULL;
        if (is_exact)
            g_hash_table_foreach(counts->waiting, merge_waiting, &sum);
    }
    if (!is_exact)
        g_clear_pointer(&sum.waiting, g_hash_table_unref);
    return sum;
}

static void write_offsets(const GroupCounts *counts, Profile *profile, uint32_t object)
{
    g_autoptr(GArray) pieces = counts->waiting ? list_pieces(counts->waiting) : NULL;
    g_autoptr(GArray) rows = pieces ? g_array_ref(pieces) : list_ranges(&counts->ranges);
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

/* Returns the number of blocks in the groups that have the same type as `group`, or 0 unless that
 * is the first of them with any. */
static uint64_t blocks_of_type(const ObjectUsage *usage, uint32_t group)
{
    const GroupCounts *all = (const GroupCounts *)(void *)usage->counts->data;
    uint64_t blocks = 0;
    for (uint32_t i = 0; i < usage->counts->len; i++) {
        if (i == group && (blocks > 0 || groups_at(&usage->groups, i)->blocks == 0))
            return 0;
        if (g_strcmp0(all[i].inferred.name, all[group].inferred.name) == 0)
            blocks += groups_at(&usage->groups, i)->blocks;
    }
    return blocks;
}

/* Names each of the blocks' types, and says how many have it unless all do. */
static void describe_types(const ObjectUsage *usage, Profile *profile, ProfileObject *row)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (uint32_t i = 0; i < usage->counts->len; i++) {
        const InferredType *inferred = &g_array_index(usage->counts, GroupCounts, i).inferred;
        const uint64_t blocks = blocks_of_type(usage, i);
        if (blocks == row->blocks) {
            row->type = profile_string(profile, inferred->name);
            row->typed_by = profile_string(profile, inferred->reason);
            return;
        }
        if (blocks == 0 || !inferred->name)
            continue;
        g_string_append_printf(names, "%s%s", names->len ? " | " : "", inferred->name);
        g_string_append_printf(reasons, "%s%s, but only in %" PRIu64 " of %" PRIu64 " blocks",
                               reasons->len ? "; " : "", inferred->reason, blocks, row->blocks);
    }
    row->type = profile_string(profile, names->str);
    row->typed_by = profile_string(profile, reasons->str);
}

static void add_instances(const GroupCounts *counts, const BlockGroup *group)
{
    const InferredType *inferred = &counts->inferred;
    const uint64_t bytes = group->bytes - MIN(group->bytes, group->blocks * inferred->start);
    if (counts->header_struct_counts)
        struct_counts_add_instances(counts->header_struct_counts, group->blocks);
    if (counts->struct_counts)
        struct_counts_add_instances(counts->struct_counts, inferred->repeats
                                                               ? bytes / inferred->element->size
                                                               : group->blocks);
}

/* Returns the end of the members that two structs begin with alike, if that is all of `header`. */
static uint64_t common_start(const Type *header, const Type *type)
{
    if (header->member_count >= type->member_count)
        return 0;
    uint64_t end = 0;
    for (uint32_t i = 0; i < header->member_count; i++) {
        const Member *a = &header->members[i], *b = &type->members[i];
        if (a->offset != b->offset || a->size != b->size || g_strcmp0(a->name, b->name) != 0)
            return 0;
        end = a->offset + a->size;
    }
    return end;
}

/* C code casts between a struct and its header, which is its first member or has the same first
 * members. A pointer to the first member shows such a cast only if it received the heap block. */
static void find_headers(const GroupCounts *counts, const GArray *hints)
{
    const Type *type = counts->inferred.element;
    for (uint32_t i = 0; hints && type->member_count > 0 && i < hints->len; i++) {
        const TypeHint *hint = &g_array_index(hints, TypeHint, i);
        const Type *other = hint->pointer.target;
        const bool is_first = hint->source == HINT_RECEIVED && type_has_members(other) &&
                              type_same(other, type->members[0].type);
        struct_counts_add_header(counts->struct_counts,
                                 is_first ? other->size : common_start(other, type));
    }
}

static void add_users(GroupCounts *counts, const ObjectSizes *sizes)
{
    const InferredType *inferred = &counts->inferred;
    ThreadSpans *threads = &counts->threads;
    const int64_t user = thread_spans_user(threads);
    if (counts->header_struct_counts)
        struct_counts_add_user(counts->header_struct_counts, user, threads->is_written);
    if (sizes->blocks > 1 || !inferred->repeats ||
        !thread_spans_are_apart(threads, inferred->start, inferred->element->size))
        struct_counts_add_user(counts->struct_counts, user, threads->is_written);
}

static void add_placement(const GroupCounts *counts, const ObjectSizes *sizes, uint64_t line_size,
                          uint32_t object)
{
    enum { PAGE = 4096, MALLOC_OVERHEAD = 24 };
    const InferredType *inferred = &counts->inferred;
    const Element element = struct_counts_element(counts->struct_counts);
    if (counts->misses.count == 0 || !element.counts)
        return;
    const bool is_array = inferred->repeats || element.copies > 1;
    const uint64_t room =
        is_array ? inferred->element->size / element.copies : sizes->bytes / MAX(sizes->blocks, 1);
    const StructPositions positions = {inferred->start, is_array ? room : 0,
                                       is_array ? room : room + MALLOC_OVERHEAD};
    const MissVisits visits = miss_sample_visits(&counts->misses, &positions, line_size);
    struct_counts_add_placement(
        element.counts,
        &(ProfilePlacement){.object = object,
                            .instances = is_array ? sizes->bytes / room : sizes->blocks,
                            .d1_misses = counts->misses.count,
                            .visits = visits.visits,
                            .ordered_visits = visits.ordered_visits,
                            .page_offset = (visits.address + element.offset) % PAGE,
                            .lead = element.lead,
                            .extra = room - MIN(room, element.size),
                            .is_separate = !is_array && sizes->blocks > 1});
}

/* Passes on what layout advice needs, besides the counts. */
static void describe_use(const SharedUsage *shared_usage, ObjectUsage *usage, uint32_t group,
                         const Profile *profile, uint32_t object)
{
    GroupCounts *counts = counts_of(usage, group);
    const ObjectSizes *sizes = &groups_at(&usage->groups, group)->evidence.sizes;
    const char *area = g_array_index(profile->objects.rows, ProfileObject, object).area;
    find_headers(counts, usage->groups.evidence.hints);
    add_placement(counts, sizes, profile->cache.d1.line, object);
    if (sizes->blocks > 1 && !counts->inferred.repeats && g_strcmp0(area, "heap") == 0)
        struct_counts_mark_own_blocks(counts->struct_counts);
    /* A stack variable has only its own thread's accesses, so any may be one that others use. */
    if (g_strcmp0(area, "stack") != 0)
        add_users(counts, sizes);
    else if (shared_usage->are_stacks_shared)
        struct_counts_add_user(counts->struct_counts, THREADS_SEVERAL, true);
}

void usage_write(SharedUsage *shared_usage, ObjectUsage *usage, Profile *profile, uint32_t object,
                 bool is_whole)
{
    const BlockGroups *groups = &usage->groups;
    if (!groups->groups)
        return;
    ProfileObject *row = &g_array_index(profile->objects.rows, ProfileObject, object);
    row->blocks = groups->evidence.sizes.blocks;
    row->size = groups->evidence.sizes.largest;
    GroupCounts all = {0};
    bool has_parts = false;
    for (uint32_t i = 0; i < groups->groups->len; i++) {
        const GroupCounts *counts = counts_of(usage, i);
        if (!counts->is_decided)
            decide(shared_usage, usage, i);
        add_ranges(&all.ranges, &counts->ranges);
        has_parts |= !counts->inferred.element || counts->inferred.repeats || counts->struct_counts;
        if (is_whole)
            add_instances(counts, groups_at(groups, i));
        if (counts->struct_counts)
            describe_use(shared_usage, usage, i, profile, object);
    }
    describe_types(usage, profile, row);
    if (all.ranges.heats && has_parts)
        row->ranges = list_ranges(&all.ranges);
    clear_counts(&all);
    GroupCounts untyped = sum_untyped(usage);
    if (untyped.ranges.heats)
        write_offsets(&untyped, profile, object);
    clear_counts(&untyped);
}
