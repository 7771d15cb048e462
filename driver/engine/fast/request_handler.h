/* Answers the requests that threads make from the runtime, for a translation or an unwinding rule.
 *
 * Requests come in bursts, a few microseconds apart, and waking a thread on another processor takes
 * longer than answering one. So after a request, stepcount stays awake for a moment. It translates
 * ahead in that time, and spins if nothing is left to translate. */
#pragma once

#include "driver/engine/fast/rings.h"
#include "driver/util/spinning.h"

typedef struct {
    Trace *trace;
    Arena *arena;
    CodeCache *cache;
    Rings *rings;
    SpinHistory spins;
    /* The time of the last answer or translation, from g_get_monotonic_time(). */
    int64_t worked_at;
} RequestHandler;

/* Answers the requests that have been made. */
void request_handler_answer(RequestHandler *handler);
/* During a burst, waits for the next request, or for records that are worth reading, and returns
 * true. Returns false once the burst is over. */
bool request_handler_await(RequestHandler *handler);
