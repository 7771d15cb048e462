#include "driver/analysis/accesses/listed_accesses.h"

#include <string.h>

#include "driver/analysis/accesses/probe_access.h"

/* Appends a run's accesses at index `at`, LISTED_AHEAD at a time whether or not there are so many.
 */
static inline void list_accesses(AccessLoop *loop, size_t at, Probe *probes, const Run *run,
                                 size_t index, size_t count)
{
    typedef uintptr_t Pair
        __attribute__((vector_size(sizeof(ListedAccess)), aligned(8), may_alias));
    Pair pair = {(uintptr_t)probes, (uintptr_t)run->values};
    const uint64_t indices = index * UINT64_C(0x0001000100010001);
    G_STATIC_ASSERT(sizeof indices == LISTED_AHEAD * sizeof *loop->run_of);
    const size_t end = at + count;
    do {
        memcpy(&loop->run_of[at], &indices, sizeof indices);
#pragma GCC unroll 4
        for (int i = 0; i < LISTED_AHEAD; i++, pair += (Pair){sizeof(Probe), sizeof(uint64_t)})
            *(Pair *)&loop->listed[at++] = pair;
    } while (G_UNLIKELY(at < end));
}

/* Fetches runs and lists their accesses, up to the first run that is not in order. Returns the
 * number of runs, and sets that of the accesses. */
static inline __attribute__((always_inline)) size_t
list_runs(AccessLoop *loop, bool has_caches, const Run *runs, size_t count, size_t *accesses)
{
    const BlockShape *shapes = loop->shapes.shapes.items;
    Probe **firsts = firsts_of(loop);
    const CacheLevel i1 = loop->core->i1;
    size_t at = 0;
    size_t i = 0;
    for (const Run *run = runs; i < count; i++, run++) {
        const BlockShape *shape = &shapes[run_block_id(run)];
        if (G_UNLIKELY(!shape->is_in_order))
            break;
        if (has_caches)
            simulation_fetch(&loop->simulation, &i1, shape, run, at);
        Probe *probes = probes_of(loop, firsts, shape, run);
        __builtin_prefetch(probes);
        list_accesses(loop, at, probes, run, i, shape->probe_count);
        at += shape->probe_count;
    }
    *accesses = at;
    return i;
}

/* The entries are seldom in the real caches, so this loop only prefetches them for the next. */
static void look_up_offsets(AccessLoop *loop, const Run *runs, size_t count)
{
    const LoggedFrames *log = &loop->context->replay->logged;
    const uint16_t *intervals = &log->intervals[runs - log->runs];
    for (size_t i = 0; i < count; i++) {
        const ListedAccess *listed = &loop->listed[i];
        const OffsetLookup lookup = look_up_offset(
            loop, listed->probe, log->sps[intervals[loop->run_of[i]]], *listed->address);
        __builtin_prefetch(lookup.entry);
        loop->lookups[i] = lookup;
    }
}

/* Takes the listed accesses through the caches, and queues them. Those that miss their probe are
 * only queued with their Missed. Returns the end of the list of those. */
static inline __attribute__((always_inline)) const uint32_t *
take_hits(AccessLoop *loop, LoopSettings settings, CacheLevel d1, const Run *runs, size_t count,
          QueuedAccess *queued)
{
    uint32_t *last_miss = loop->misses;
    for (size_t i = 0; i < count; i++) {
        Probe *probe = loop->listed[i].probe;
        const uint64_t address = *loop->listed[i].address;
        queued[i].address = address;
        *last_miss = (uint32_t)i;
        if (!settings.has_caches || G_LIKELY(!cache_misses(&d1, address, probe->entry.size))) {
            last_miss += settings.has_fields ? !take_known_offset(probe, loop->lookups[i])
                                             : !take_hit(probe, address);
            queued[i].target = (uintptr_t)probe->strides;
            continue;
        }
        const Missed missed = simulation_take_miss(&loop->simulation, &runs[loop->run_of[i]], i,
                                                   address, probe->entry.size, probe->reads);
        queued[i].target = (uintptr_t)probe->strides + missed;
        if (!settings.has_fields && take_hit(probe, address))
            count_misses(probe->entry.extent, missed);
        else
            last_miss++;
    }
    return last_miss;
}

static inline __attribute__((always_inline)) void
take_listed(AccessLoop *loop, LoopSettings settings, CacheLevel d1, const Run *runs, size_t count)
{
    QueuedAccess *queued = pipeline_add(&loop->queue->pipeline, count * sizeof *queued);
    if (settings.has_fields)
        look_up_offsets(loop, runs, count);
    const uint32_t *last_miss = take_hits(loop, settings, d1, runs, count, queued);
    for (const uint32_t *miss = loop->misses; miss < last_miss; miss++) {
        QueuedAccess *access = &queued[*miss];
        access->target =
            take_miss(loop, settings, loop->listed[*miss].probe, &runs[loop->run_of[*miss]],
                      access->address, access->target & QUEUED_MISSED);
    }
}

size_t listed_accesses_take(AccessLoop *loop, const Run *runs, size_t count)
{
    const bool has_caches = loop->core->ll;
    size_t accesses = 0;
    simulation_begin(&loop->simulation, loop->context, loop->core, &loop->shapes);
    const size_t taken = has_caches ? list_runs(loop, true, runs, count, &accesses)
                                    : list_runs(loop, false, runs, count, &accesses);
    if (is_usual(loop))
        take_listed(loop, (LoopSettings){.has_caches = true}, usual_d1(loop), runs, accesses);
    else if (!has_caches && loop->has_fields)
        take_listed(loop, (LoopSettings){.has_fields = true}, loop->core->d1, runs, accesses);
    else
        take_listed(loop, settings_of(loop), loop->core->d1, runs, accesses);
    simulation_end(&loop->simulation);
    queue_bytes(loop);
    return taken;
}
