#include "driver/record/frame_log.h"

#include <string.h>

FrameLog *frame_log_new(bool has_counters, bool has_frames)
{
    FrameLog *log = g_new0(FrameLog, 1);
    log->has_counters = has_counters;
    log->has_frames = has_frames;
    log->replayed = log->next = log->changes = g_new(FrameChange, BATCH_MAX_RUNS);
    log->end = log->changes + BATCH_MAX_RUNS;
    return log;
}

void frame_log_free(FrameLog *log)
{
    g_free(log->changes);
    g_free(log);
}

void frame_log_grow(FrameLog *log)
{
    const ptrdiff_t count = log->next - log->changes;
    const ptrdiff_t replayed = log->replayed - log->changes;
    log->changes = g_renew(FrameChange, log->changes, 2 * count);
    log->replayed = log->changes + replayed;
    log->next = log->changes + count;
    log->end = log->next + count;
}

void frame_log_replay(FrameLog *log, ReplayedStack *stack, uint32_t interval)
{
    const FrameChange *change = log->replayed;
    for (; change < log->next && change->interval <= interval; change++) {
        if (G_UNLIKELY(change->index == stack->capacity)) {
            stack->capacity = 2 * stack->capacity + 16;
            stack->frames = g_renew(FramePosition, stack->frames, stack->capacity);
        }
        stack->frames[change->index] = change->position;
        stack->depth = change->index + change->is_push;
    }
    log->replayed = change;
}

/* Adds `part`, or subtracts it if `sign` is all ones, with no branch to mispredict. */
static inline void add_signed(Counters *restrict sum, const Counters *restrict part, uint64_t sign)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += (((const uint64_t *)part)[i] ^ sign) - sign;
}

/* A call gets the region's counters at its pop, less those at its push. */
static void settle_counters(FrameLog *log, ReplayedStack *stack)
{
    Counters sum = stack->counters;
    for (Counters *own = log->counters; own <= log->counters + log->interval; own++) {
        const Counters before = sum;
        add_signed(&sum, own, 0);
        *own = before;
    }
    stack->counters = sum;
    for (const FrameChange *change = log->changes; change < log->next; change++)
        add_signed(change->inclusive, &log->counters[change->interval], -(uint64_t)change->is_push);
    memset(log->counters, 0, (log->interval + 1) * sizeof *log->counters);
}

void frame_log_settle(FrameLog *log, ReplayedStack *stack)
{
    if (log->has_counters)
        settle_counters(log, stack);
    if (log->has_frames)
        frame_log_replay(log, stack, UINT32_MAX);
    log->replayed = log->next = log->changes;
    log->interval = 0;
}
