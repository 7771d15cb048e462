#include "driver/analysis/access_models/sharing.h"

#include "driver/analysis/access_models/line_transfers.h"
#include "driver/analysis/access_models/shared_fields.h"
#include "driver/analysis/system_calls/system_call_names.h"
#include "driver/decode/bits.h"
#include "driver/util/array_slot.h"

/* The time for one line grows with the square of its threads, so the lines are settled whenever so
 * many have ended. */
enum { MAX_ENDED_THREADS = 1024 };
/* Once there are more uses than the real cache holds, they are prefetched for a chunk of accesses.
 */
enum { CACHED_USES = 4096, CHUNK = 64 };

typedef struct {
    uint32_t synchronisations; /* Its atomic accesses and system calls so far. */
    bool scatters;     /* Its last accesses often left the line that their operand had been at. */
    IdTable last_uses; /* For each operand's id, the index of the LineUse of its last access. */
} SharingThread;

struct Sharing {
    const AnalysisSetup *setup;
    Objects *objects;
    OperandTable *operands;
    ThreadOrder *order;
    LineUses uses;
    GArray *threads; /* The SharingThreads, by id. */
    SharedFields *fields;
    uint32_t ended_threads;
    bool has_settled_early;
};

static void clear_thread(void *data)
{
    SharingThread *thread = data;
    id_table_clear(&thread->last_uses);
}

Sharing *sharing_new(const AnalysisSetup *setup, Objects *objects, OperandTable *operands)
{
    Sharing *sharing = g_new(Sharing, 1);
    *sharing = (Sharing){setup,
                         objects,
                         operands,
                         thread_order_new(),
                         .threads = g_array_new(FALSE, TRUE, sizeof(SharingThread)),
                         .fields = shared_fields_new()};
    g_array_set_clear_func(sharing->threads, clear_thread);
    return sharing;
}

void sharing_free(Sharing *sharing)
{
    thread_order_free(sharing->order);
    line_uses_clear(&sharing->uses);
    g_array_unref(sharing->threads);
    shared_fields_free(sharing->fields);
    g_free(sharing);
}

static void charge(void *state, const LineUse *use, SharingCounters transfers)
{
    Sharing *sharing = state;
    const DataCounters counters = {.sharing = transfers};
    operand_table_count(sharing->operands, use->operand, &counters);
    data_counters_add(&use->object->counters, &counters);

    LinePlaces places = {use->line - use->base};
    for (uint64_t left = use->bytes & use->object_bytes; left;) {
        const int place = __builtin_ctzll(left);
        places.starts |= UINT64_C(1) << place;
        left &= ~(bits_low(use->size) << place);
    }
    shared_fields_add(sharing->fields, use->operand, use->object, places, transfers);
    if (!sharing->setup->options->parts[PART_FIELDS])
        return;
    for (uint64_t left = places.starts; left; left &= left - 1) {
        const int place = __builtin_ctzll(left);
        const SharingCounters share = line_places_share(places, place, transfers);
        if (share.false_sharing + share.true_sharing > 0)
            objects_count(sharing->objects, use->object,
                          &(ByteRange){places.line + (uint64_t)place, use->size},
                          &(Heat){.counters.sharing = share});
    }
}

static void settle_line(void *state, LineUse *const *uses, size_t count)
{
    const Sharing *sharing = state;
    line_transfers_count(sharing->order, uses, count, charge, state);
}

static void settle_all(Sharing *sharing)
{
    line_uses_retire(&sharing->uses, false, settle_line, sharing);
    sharing->ended_threads = 0;
}

/* A thread that only yields or sleeps is polling, and how often it does so varies with timing. */
static bool may_synchronise(const Sharing *sharing, uint64_t system_call)
{
    static const char *const waits[] = {"sched_yield", "nanosleep", "clock_nanosleep",
                                        "clock_nanosleep_time64", NULL};
    const char *name = system_call_name(code_arch(sharing->setup->code), (uint32_t)system_call);
    return !name || !g_strv_contains(waits, name);
}

void sharing_event(Sharing *sharing, const Event *event)
{
    if (event->kind == EVENT_EXEC) {
        settle_all(sharing);
        thread_order_free(sharing->order);
        sharing->order = thread_order_new();
        return;
    }
    if (event->kind == EVENT_SYSTEM_CALL && may_synchronise(sharing, event->system_call))
        ARRAY_SLOT(sharing->threads, SharingThread, event->thread)->synchronisations++;
    else if (event->kind == EVENT_THREAD_EXIT)
        clear_thread(ARRAY_SLOT(sharing->threads, SharingThread, event->thread));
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

static G_GNUC_NO_INLINE uint32_t add_use(Sharing *sharing, LineUse use, uint64_t address,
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
    return line_uses_add(&sharing->uses, &use);
}

/* A large table misses the real cache twice for each access, and those misses can overlap. GCC
 * drops a call of a function that only prefetches, so this has to be inlined. */
static inline __attribute__((always_inline)) void
prefetch_uses(const LineUses *uses, const Period *now, const ModelAccess *accesses, size_t count)
{
    const uint32_t *buckets[CHUNK];
    for (size_t i = 0; i < count; i++) {
        const uint64_t line = accesses[i].address & -(uint64_t)SHARED_LINE_BYTES;
        buckets[i] = line_uses_bucket(uses, line, accesses[i].operand->original, now);
        __builtin_prefetch(buckets[i]);
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&uses->all[*buckets[i]].line);
        __builtin_prefetch(&uses->all[*buckets[i]].roams);
    }
}

static inline void use_again(LineUse *use, const Period *now, uint32_t stretch, uint8_t first,
                             uint64_t bytes, bool has_left)
{
    const bool is_later = use->stretch != stretch;
    use->count++;
    use->bytes |= bytes;
    use->period.last = now->last;
    use->stretches += is_later;
    use->roams |= (has_left || first != use->place) && !is_later;
    use->stretch = stretch;
    use->place = first;
}

/* The accesses of one thread that are being taken. */
typedef struct {
    Period now;
    ObjectFinder *find;
    void *state;
} Taking;

/* `last` is the operand's entry in `last_uses`. */
static G_GNUC_NO_INLINE void take_any(Sharing *sharing, const Taking *taking,
                                      const ModelAccess *access, uint32_t stretch, uint32_t *last)
{
    ModelOperand *operand = access->operand->original;
    for (uint64_t address = access->address, left = access->size; left > 0;) {
        const uint8_t first = address % SHARED_LINE_BYTES;
        const uint8_t size = (uint8_t)MIN(left, (uint64_t)SHARED_LINE_BYTES - first);
        const uint64_t line = address - first, bytes = bits_low(size) << first;
        uint32_t index =
            line_uses_find(&sharing->uses, line, operand, &taking->now, UINT64_C(1) << first);
        if (G_LIKELY(index)) {
            use_again(&sharing->uses.all[index], &taking->now, stretch, first, bytes,
                      index != *last);
        } else {
            const ObjectSpan span =
                taking->find(taking->state, access, address, line + SHARED_LINE_BYTES);
            index =
                add_use(sharing,
                        (LineUse){line, operand, taking->now, bytes, .count = 1, .stretch = stretch,
                                  .stretches = 1, .size = size, .place = first},
                        address, &span);
        }
        *last = index;
        address += size;
        left -= size;
    }
}

/* Does what take_any() would, and returns true, if the access stays within its operand's last use.
 */
static inline bool take_nearby(const LineUses *uses, const Period *now, const ModelAccess *access,
                               uint32_t stretch, uint32_t last)
{
    if (last - 1 >= uses->count)
        return false;
    LineUse *use = &uses->all[last];
    const uint64_t first = access->address - use->line;
    if (first >= SHARED_LINE_BYTES || access->size - 1 >= SHARED_LINE_BYTES - first ||
        !line_use_matches(use, use->line, access->operand->original, now, UINT64_C(1) << first))
        return false;
    use_again(use, now, stretch, (uint8_t)first, UINT64_MAX >> (64 - access->size) << first, false);
    return true;
}

void sharing_take(Sharing *sharing, const EventContext *context, const ModelAccess *accesses,
                  size_t count, ObjectFinder *find, void *state)
{
    const Taking taking = {thread_order_now(sharing->order, context->thread), find, state};
    const Period now = taking.now;
    SharingThread *thread = ARRAY_SLOT(sharing->threads, SharingThread, context->thread);
    uint32_t *last_uses =
        ID_TABLE_ITEMS(&thread->last_uses, uint32_t, sharing->operands->original_count);
    /* Code that is not counted, as between two calls, may have synchronised. */
    const uint32_t unseen = (uint32_t)context->calls + context->gaps;
    uint32_t stretch = thread->synchronisations + unseen;
    for (const ModelAccess *access = accesses, *end = accesses + count; access < end;) {
        const size_t chunk = MIN((size_t)(end - access), CHUNK);
        if (thread->scatters && sharing->uses.count > CACHED_USES)
            prefetch_uses(&sharing->uses, &now, access, chunk);
        size_t searched = 0;
        for (const ModelAccess *stop = access + chunk; access < stop; access++) {
            uint32_t *last = &last_uses[access->operand->id];
            stretch += access->operand->is_atomic;
            if (take_nearby(&sharing->uses, &now, access, stretch, *last))
                continue;
            take_any(sharing, &taking, access, stretch, last);
            searched++;
        }
        thread->scatters = searched > chunk / 4;
    }
    thread->synchronisations = stretch - unseen;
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
