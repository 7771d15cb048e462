#include "driver/engine/fast/rings.h"

#include <string.h>

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/memory/record.h"
#include "driver/engine/fast/replay.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/code_cache.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

enum {
    BATCH = 1024,
    RAW_BATCH = 16,
    PREFETCHED_WORDS = 256,
    /* After so many records in a row with one tag, it is worth looking for more. */
    REPEATS_BEFORE_LOOKING = 12,
    LEAST_REPEATS = 16, /* An EVENT_REPEATS of fewer runs would cost more than it saves. */
};

struct Rings {
    Trace *trace;
    Arena *arena;
    CodeCache *cache;
    GPtrArray *readers;
    Run runs[BATCH];
    size_t count;
    uint64_t raw_values[RAW_BATCH][IRREGULAR_MAX_WORDS];
    size_t raw_count;
    const uint64_t *first_record; /* The records of the batch begin here. */
};

static void free_reader(void *reader)
{
    g_array_unref(((RingReader *)reader)->seen);
    g_free(reader);
}

Rings *rings_new(Trace *trace, Arena *arena, CodeCache *cache)
{
    Rings *rings = g_new(Rings, 1);
    *rings = (Rings){trace, arena, cache, g_ptr_array_new_with_free_func(free_reader)};
    return rings;
}

void rings_free(Rings *rings)
{
    g_ptr_array_unref(rings->readers);
    g_free(rings);
}

const GPtrArray *rings_readers(const Rings *rings)
{
    return rings->readers;
}

RingReader *rings_add(Rings *rings, Thread *thread, ThreadContext *context, GPid task)
{
    RingReader *reader = g_new(RingReader, 1);
    *reader = (RingReader){thread, context, task, g_array_new(FALSE, TRUE, sizeof(uint64_t[2])),
                           .read = context->read = context->cursor};
    g_ptr_array_add(rings->readers, reader);
    return reader;
}

static uint64_t *counters_of(const RingReader *reader)
{
    return context_at(reader->context, reader->context->self + CONTEXT_COUNTERS);
}

void rings_report_counters(Rings *rings, RingReader *reader)
{
    const uint64_t calls = SHARED_LOAD(reader->context->entries_and_exits) / 2 - reader->seen_calls;
    reader->seen_calls += calls;
    if (calls)
        trace_emit(rings->trace,
                   &(Event){EVENT_TOTAL_CALLS, reader->thread->id, .total.count = calls});
    const GPtrArray *blocks = code_cache_counted(rings->cache);
    g_array_set_size(reader->seen, blocks->len);
    uint64_t *seen = (uint64_t *)(void *)reader->seen->data;
    const uint64_t *counters = counters_of(reader);
    for (uint32_t i = 0; i < blocks->len; i++, seen += 2, counters += 2) {
        const uint64_t passed = SHARED_LOAD(counters[0]) - seen[0];
        const uint64_t taken = SHARED_LOAD(counters[1]) - seen[1];
        seen[0] += passed;
        seen[1] += taken;
        if (passed || taken)
            trace_emit(rings->trace, &(Event){EVENT_TOTAL, reader->thread->id,
                                              .total = {blocks->pdata[i], passed + taken, taken}});
    }
}

void rings_remove(Rings *rings, RingReader *reader)
{
    rings_report_counters(rings, reader);
    memset(counters_of(reader), 0, reader->seen->len * sizeof(uint64_t[2]));
    reader->context->entries_and_exits = 0;
    g_ptr_array_remove_fast(rings->readers, reader);
}

void rings_abandon_record(ThreadContext *context)
{
    ((RecordHeader *)context_at(context, context->cursor))->stamp = 0;
}

/* `end` is just past the batch's last record. */
static void flush(Rings *rings, const RingReader *reader, const uint64_t *end)
{
    const RunWords words = {rings->first_record, (size_t)(end - rings->first_record)};
    if (rings->count > 0)
        trace_emit(rings->trace, &(Event){EVENT_RUNS, reader->thread->id,
                                          .runs = {rings->runs, rings->count, words}});
    rings->count = rings->raw_count = 0;
    rings->first_record = end;
}

static void take_special(Rings *rings, const RingReader *reader, const uint64_t *record)
{
    const uint32_t tag = ((const RecordHeader *)record)->tag;
    if (tag & RECORD_RUNTIME) {
        flush(rings, reader, record);
        replay_record(rings->trace, reader->thread, (const RuntimeRecord *)record);
        rings->first_record += tag & RECORD_WORDS;
        return;
    }
    const BasicBlock *block = code_cache_blocks(rings->cache)[tag >> RECORD_ID_SHIFT];
    uint64_t *values = rings->raw_values[rings->raw_count++];
    rings->runs[rings->count++] = run_make(block, values, false);
    if (block->sites[0]->instruction.flow == FLOW_SYSCALL) {
        flush(rings, reader, record);
        trace_emit(rings->trace,
                   &(Event){EVENT_SYSTEM_CALL, reader->thread->id, .system_call = record[1]});
        return;
    }
    record_values(block->sites[0], record, reader->context->fs_base, values);
    if (block->captured_count)
        memcpy(values + block->value_count, record + (tag & RECORD_WORDS) - block->captured_count,
               block->captured_count * sizeof *values);
    if (rings->raw_count == RAW_BATCH)
        flush(rings, reader, record);
}

static inline bool is_later(RecordHeader header, uint32_t last)
{
    return stamp_before(last, header.stamp) && header.stamp != 0;
}

/* Delivers the records from `record` on that have the tag of the batch's last, if there are enough.
 * Returns the first record that it has not delivered. */
static G_GNUC_NO_INLINE const uint64_t *take_repeats(Rings *rings, const RingReader *reader,
                                                     const uint64_t *record, const uint64_t *end,
                                                     const uint32_t *last)
{
    Run first = rings->runs[rings->count - 1];
    const uint32_t tag = ((const RecordHeader *)(first.values - 1))->tag;
    const size_t stride = tag & RECORD_WORDS;
    const uint64_t *next = record;
    size_t count = 0;
    for (; next < end; next += stride, count++) {
        const RecordHeader header = *(const RecordHeader *)next;
        __builtin_prefetch(next + PREFETCHED_WORDS);
        if (header.tag != tag || (last && is_later(header, *last)))
            break;
    }
    if (count < LEAST_REPEATS || first.block->has_sp || first.block->irregular)
        return record;
    flush(rings, reader, record);
    first.values = record + 1;
    trace_emit(rings->trace,
               &(Event){EVENT_REPEATS, reader->thread->id, .repeats = {&first, count, stride}});
    rings->first_record = next;
    return next;
}

/* Adds ordinary records to the batch. It is inlined so that a lone thread, for which `last` is
 * NULL, pays nothing for stamps. */
static inline __attribute__((always_inline)) const uint64_t *
take_plain(Rings *rings, const RingReader *reader, const uint64_t *record, const uint64_t *end,
           const uint32_t *last)
{
    const BasicBlock *const *blocks = code_cache_blocks(rings->cache);
    /* No record is shorter than a word, so the records before `stop` fit in the batch. */
    const uint64_t *stop = record + MIN(end - record, (ptrdiff_t)(BATCH - rings->count));
    Run *run = &rings->runs[rings->count];
    uint32_t previous = 0;
    uint32_t streak = 0;
    for (; record < stop && streak < REPEATS_BEFORE_LOOKING; run++) {
        const RecordHeader header = *(const RecordHeader *)record;
        /* The ring's cache lines are in the writing core's cache. */
        __builtin_prefetch(record + PREFETCHED_WORDS);
        if (G_UNLIKELY(header.tag & RECORD_SPECIAL || (last && is_later(header, *last))))
            break;
        run->block = blocks[header.tag >> RECORD_ID_SHIFT];
        run->outcome = 2 * (header.tag >> RECORD_ID_SHIFT) + !!(header.tag & RECORD_TAKEN);
        run->values = record + 1;
        record += header.tag & RECORD_WORDS;
        streak = (streak + 1) & -(uint32_t)(header.tag == previous);
        previous = header.tag;
    }
    rings->count = (size_t)(run - rings->runs);
    if (streak == REPEATS_BEFORE_LOOKING && rings->trace->sink->takes_repeats)
        return take_repeats(rings, reader, record, end, last);
    return record;
}

/* Delivers the records from `record` to `end` that have stamps up to `last`. Returns the first that
 * it has not delivered. */
static const uint64_t *take_records(Rings *rings, const RingReader *reader, const uint64_t *record,
                                    const uint64_t *end, uint32_t last)
{
    rings->first_record = record;
    const bool is_alone = rings->readers->len == 1;
    while (record < end) {
        record = is_alone ? take_plain(rings, reader, record, end, NULL)
                          : take_plain(rings, reader, record, end, &last);
        const RecordHeader *header = (const RecordHeader *)record;
        if (record >= end || (!is_alone && is_later(*header, last)))
            break;
        if (header->tag & RECORD_SPECIAL) {
            take_special(rings, reader, record);
            record += header->tag & RECORD_WORDS;
        }
        if (rings->count >= BATCH / 2)
            flush(rings, reader, record);
    }
    flush(rings, reader, record);
    return record;
}

/* Gives the space that has been read back to the thread. If that is waiting for room, it is left
 * asleep until half of its ring is free. */
static void hand_back(Rings *rings, RingReader *reader)
{
    const Trace *trace = rings->trace;
    ThreadContext *context = reader->context;
    if (trace->counting_ended)
        return;
    if (trace->options->kill_at_limit)
        SHARED_STORE(rings->arena->shared->headroom, trace->sink->headroom(trace->sink->context));
    SHARED_SWAP(context->read, reader->read);
    if (ring_unread(reader->end, reader->read) <= SEGMENTS / 2 * SEGMENT_SIZE &&
        SHARED_LOAD(context->waiting))
        arena_wake(context);
}

static void skip_gap(RingReader *reader)
{
    if (reader->read != reader->end && ring_is_full(reader->read))
        reader->read = ring_next_segment(reader->context->self, reader->read);
}

static void take_segment(Rings *rings, RingReader *reader, uint32_t last)
{
    const uint64_t gap = (reader->read | (SEGMENT_SIZE - 1)) + 1;
    const uint64_t end = reader->end >= reader->read ? MIN(reader->end, gap) : gap;
    const uint64_t *first = context_at(reader->context, reader->read);
    const uint64_t *stop =
        take_records(rings, reader, first, context_at(reader->context, end), last);
    reader->read += (uint64_t)(stop - first) * sizeof *first;
    skip_gap(reader);
    hand_back(rings, reader);
}

/* Ranks a reader by its next record, and the lowest rank goes first. The rank is twice the stamp's
 * distance from `now`, plus one if the record is not committed. */
static int64_t rank(const RingReader *reader, uint32_t now)
{
    const bool is_committed = reader->read != reader->end;
    const uint32_t stamp =
        is_committed ? ((const RecordHeader *)context_at(reader->context, reader->read))->stamp
                     : reader->under_way;
    if (stamp == 0)
        return is_committed ? INT64_MIN : INT64_MAX;
    return 2 * (int64_t)(int32_t)(stamp - now) + !is_committed;
}

uint32_t rings_drain(Rings *rings, bool *blocked)
{
    /* A record that is begun after this load cannot have an earlier stamp. */
    const uint32_t now = SHARED_LOAD(rings->arena->shared->epoch);
    const GPtrArray *readers = rings->readers;
    for (uint32_t i = 0; i < readers->len; i++) {
        RingReader *reader = readers->pdata[i];
        reader->end = SHARED_LOAD(reader->context->cursor);
        reader->under_way =
            SHARED_LOAD(((RecordHeader *)context_at(reader->context, reader->end))->stamp);
        skip_gap(reader);
        if (reader->read != reader->context->read)
            hand_back(rings, reader);
    }
    *blocked = false;
    while (!rings->trace->counting_ended) {
        RingReader *first = NULL;
        int64_t best = 1;
        int64_t second = 1;
        for (uint32_t i = 0; i < readers->len; i++) {
            const int64_t own = rank(readers->pdata[i], now);
            first = own < best ? readers->pdata[i] : first;
            second = MIN(second, MAX(own, best));
            best = MIN(best, own);
        }
        if (!first)
            break;
        if (first->read == first->end) {
            *blocked = true;
            return first->under_way;
        }
        take_segment(rings, first, now + (uint32_t)(MAX(second, INT32_MIN) >> 1));
    }
    return now;
}
