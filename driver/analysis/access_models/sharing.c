#include "driver/analysis/access_models/sharing.h"

#include "driver/analysis/access_models/shared_fields.h"
#include "driver/decode/bits.h"

/* The time for one line grows with the square of its threads, so the lines are settled whenever so
 * many have ended. */
enum { MAX_ENDED_THREADS = 1024 };

struct Sharing {
    const AnalysisSetup *setup;
    Objects *objects;
    OperandTable *operands;
    ThreadOrder *order;
    LineUses uses;
    SharedFields *fields;
    uint32_t ended_threads;
    bool has_settled_early;
};

Sharing *sharing_new(const AnalysisSetup *setup, Objects *objects, OperandTable *operands)
{
    Sharing *sharing = g_new(Sharing, 1);
    *sharing =
        (Sharing){setup, objects, operands, thread_order_new(), .fields = shared_fields_new()};
    return sharing;
}

void sharing_free(Sharing *sharing)
{
    thread_order_free(sharing->order);
    line_uses_clear(&sharing->uses);
    shared_fields_free(sharing->fields);
    g_free(sharing);
}

/* Returns the share of `amount` that falls to the part of `whole` from `before` on, rounded so that
 * all shares add up. */
static uint64_t share_of(uint64_t amount, uint64_t before, uint64_t part, uint64_t whole)
{
    return (uint64_t)((unsigned __int128)amount * (before + part) / whole -
                      (unsigned __int128)amount * before / whole);
}

/* A use's accesses may have been at several places in its line, which share its transfers evenly.
 */
static void charge(Sharing *sharing, const LineUse *use, SharingCounters transfers)
{
    const DataCounters counters = {.sharing = transfers};
    operand_table_count(sharing->operands, use->operand, &counters);
    data_counters_add(&use->object->counters, &counters);

    uint8_t places[SHARED_LINE_BYTES];
    uint32_t count = 0;
    for (uint64_t left = use->bytes & use->object_bytes; left; count++) {
        places[count] = (uint8_t)__builtin_ctzll(left);
        left &= ~(bits_low(use->size) << places[count]);
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t offset = use->line + places[i] - use->base;
        const SharingCounters share = {share_of(transfers.false_sharing, i, 1, count),
                                       share_of(transfers.true_sharing, i, 1, count)};
        if (share.false_sharing + share.true_sharing == 0)
            continue;
        shared_fields_add(sharing->fields, use->operand, use->object, offset, &share);
        if (sharing->setup->options->parts[PART_FIELDS])
            objects_count(sharing->objects, use->object, &(ByteRange){offset, use->size},
                          &(Heat){.counters.sharing = share});
    }
}

/* An access that both reads and writes counts as a store. */
typedef struct {
    uint64_t loads, stores;
} UseCounts;

static void count_use(UseCounts *counts, const LineUse *use)
{
    *(use->operand->writes ? &counts->stores : &counts->loads) += use->count;
}

/* `own` counts the accesses to the line in the use's segment, and `before` those of them that have
 * been settled. */
static void settle_use(Sharing *sharing, LineUse *const *uses, size_t count, const LineUse *use,
                       UseCounts own, UseCounts before)
{
    const bool writes = use->operand->writes;
    UseCounts others = {0};
    uint64_t overlapping = 0;
    for (size_t i = 0; i < count; i++) {
        const LineUse *other = uses[i];
        if (!thread_order_are_concurrent(sharing->order, &use->period, &other->period))
            continue;
        count_use(&others, other);
        if (other->bytes & use->bytes && (writes || other->operand->writes))
            overlapping += other->count;
    }
    /* Each of the others' accesses can take the line away once. */
    const uint64_t losses = others.loads + others.stores;
    const uint64_t by_stores = MIN(own.stores, losses);
    const uint64_t by_loads = MIN(MIN(own.loads, others.stores), losses - by_stores);
    const uint64_t transfers = writes ? share_of(by_stores, before.stores, use->count, own.stores)
                                      : share_of(by_loads, before.loads, use->count, own.loads);
    const uint64_t true_sharing = MIN(transfers, overlapping);
    if (transfers > 0)
        charge(sharing, use, (SharingCounters){transfers - true_sharing, true_sharing});
}

static void settle_line(void *state, LineUse *const *uses, size_t count)
{
    bool is_written = false;
    for (size_t i = 0; i < count; i++)
        is_written |= uses[i]->operand->writes;
    for (size_t from = 0, to = 0; is_written && from < count; from = to) {
        const Period *period = &uses[from]->period;
        UseCounts own = {0}, before = {0};
        while (to < count && uses[to]->period.thread == period->thread &&
               uses[to]->period.segment == period->segment)
            count_use(&own, uses[to++]);
        for (size_t i = from; i < to; i++) {
            settle_use(state, uses, count, uses[i], own, before);
            count_use(&before, uses[i]);
        }
    }
}

static void settle_all(Sharing *sharing)
{
    line_uses_retire(&sharing->uses, false, settle_line, sharing);
    sharing->ended_threads = 0;
}

void sharing_event(Sharing *sharing, const Event *event)
{
    if (event->kind == EVENT_EXEC) {
        settle_all(sharing);
        thread_order_free(sharing->order);
        sharing->order = thread_order_new();
        return;
    }
    thread_order_event(sharing->order, event);
    sharing->ended_threads += event->kind == EVENT_THREAD_EXIT;
    if (thread_order_is_serial(sharing->order)) {
        settle_all(sharing);
    } else if (sharing->ended_threads == MAX_ENDED_THREADS) {
        sharing->has_settled_early = true;
        settle_all(sharing);
    }
}

bool sharing_is_possible(const Sharing *sharing)
{
    return !thread_order_is_serial(sharing->order);
}

static G_GNUC_NO_INLINE void add_use(Sharing *sharing, LineUse use, uint64_t address,
                                     const ObjectSpan *span)
{
    if (line_uses_are_full(&sharing->uses)) {
        sharing->has_settled_early = true;
        line_uses_retire(&sharing->uses, true, settle_line, sharing);
    }
    const uint64_t start = MAX(span->base, span->extent->start);
    /* With --fields, the rest of a stack has variables in it, so its start is not known. */
    const bool has_start =
        span->object->has_offsets || !sharing->setup->options->parts[PART_FIELDS];
    const uint64_t from = has_start ? CLAMP(start, use.line, address) : address;
    use.object_bytes = bits_low((uint32_t)(span->end - from)) << (from - use.line);
    use.object = span->object;
    use.base = span->base - object_group_offset(span->extent, NULL, address);
    line_uses_add(&sharing->uses, &use);
}

void sharing_take(Sharing *sharing, uint32_t thread, const ModelAccess *accesses, size_t count,
                  ObjectFinder *find, void *state)
{
    const Period now = thread_order_now(sharing->order, thread);
    for (const ModelAccess *access = accesses; access < accesses + count; access++) {
        for (uint64_t address = access->address, left = access->size; left > 0;) {
            const uint32_t first = address % SHARED_LINE_BYTES;
            const uint32_t size = (uint32_t)MIN(left, SHARED_LINE_BYTES - first);
            const uint64_t line = address - first, bytes = bits_low(size) << first;
            LineUse *use =
                line_uses_find(&sharing->uses, line, access->operand, &now, UINT64_C(1) << first);
            if (G_LIKELY(use)) {
                use->count++;
                use->bytes |= bytes;
                use->period.last = now.last;
            } else {
                const ObjectSpan span = find(state, access, address, line + SHARED_LINE_BYTES);
                add_use(sharing,
                        (LineUse){line, access->operand, now, bytes, .count = 1, .size = size},
                        address, &span);
            }
            address += size;
            left -= size;
        }
    }
}

void sharing_finish(Sharing *sharing)
{
    settle_all(sharing);
}

void sharing_write(const Sharing *sharing)
{
    Profile *profile = builder_profile(sharing->setup->builder);
    profile->sharing.line_size = SHARED_LINE_BYTES;
    shared_fields_write(sharing->fields, sharing->setup->builder);
    if (sharing->has_settled_early)
        g_ptr_array_add(profile->notes,
                        (void *)profile_string(profile,
                                               "--sharing could not follow so many cache lines or "
                                               "threads at once, so its counts may be too low"));
}
