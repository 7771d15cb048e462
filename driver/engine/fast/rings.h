/* Each thread logs records to a ring buffer of its own, or adds to its counters. This module turns
 * both into events, and merges the threads' records in the order of their stamps. */
#pragma once

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/code_cache.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

typedef struct Rings Rings;

/* How far the ring and the counters of one thread have been read. */
typedef struct {
    Thread *thread;
    ThreadContext *context;
    GPid task;
    GArray *seen; /* The thread's counters as they were last reported. */
    uint64_t seen_calls;
    /* The ring's cursor when the current drain began. */
    uint64_t end;
    uint32_t under_way; /* The stamp of the unfinished record at `end` at that time, or 0. */
    uint64_t read;
} RingReader;

Rings *rings_new(Trace *trace, Arena *arena, CodeCache *cache);
void rings_free(Rings *rings);

const GPtrArray *rings_readers(const Rings *rings);
RingReader *rings_add(Rings *rings, Thread *thread, ThreadContext *context, GPid task);
/* Reports the reader's counters, zeroes them, and frees the reader. */
void rings_remove(Rings *rings, RingReader *reader);

/* Delivers the committed records, up to the first that has to wait for another thread's unfinished
 * one. Returns a stamp before which everything has been delivered. `blocked` tells whether an
 * unfinished record stood in the way. */
uint32_t rings_drain(Rings *rings, bool *blocked);
void rings_report_counters(Rings *rings, RingReader *reader);

/* Discards the unfinished record of a thread that is stopped or dead. */
void rings_abandon_record(ThreadContext *context);

static inline bool stamp_before(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}
