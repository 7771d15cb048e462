/* Reads the threads' rings and counters, and turns them into events, merged in the order of their
 * stamps. */
#pragma once

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/code_cache.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

typedef struct Rings Rings;

/* A thread that has a context. */
typedef struct {
    Thread *thread;
    ThreadContext *context;
    GPid task;
    GArray *seen; /* its counters as they were last reported */
    uint64_t seen_calls;
    /* As they were when the draining began. */
    uint64_t end;
    uint32_t under_way; /* the stamp of the record at `end`, or 0 */
    uint64_t read;
} RingReader;

Rings *rings_new(Trace *trace, Arena *arena, CodeCache *cache);
void rings_free(Rings *rings);

const GPtrArray *rings_readers(const Rings *rings);
RingReader *rings_add(Rings *rings, Thread *thread, ThreadContext *context, GPid task);
/* Reports its counters, and zeroes them. */
void rings_remove(Rings *rings, RingReader *reader);

/* Delivers what has been committed, as far as records that are under way allow. Returns a stamp
 * before which everything has been delivered, and tells whether such a record stood in the way. */
uint32_t rings_drain(Rings *rings, bool *blocked);
void rings_report_counters(Rings *rings, RingReader *reader);

/* For a thread that is stopped or dead: forgets the record that it has begun. */
void rings_abandon_record(ThreadContext *context);

static inline bool stamp_before(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}
