/* The gate follows the call stack through a whole batch of runs before the analyses get those. This
 * log keeps the pushes and pops meanwhile, for frame_replay.h.
 *
 * An interval is a part of the batch in which the frames do not change. */
#pragma once

#include "driver/program/event.h"
#include "reports/profile/profile.h"

enum { BATCH_MAX_RUNS = 1024 };

typedef struct {
    uint64_t sp; /* The stack pointer at the function's entry. */
    /* The basic block whose call set `sp`, or NULL in the region's first frame. */
    const BasicBlock *call;
} FramePosition;

typedef struct {
    Counters *inclusive;    /* These get all that is counted between the push and the pop. */
    FramePosition position; /* The frame that was pushed or popped. */
    uint32_t index;         /* Its index in the stack. */
    uint16_t interval;      /* The first interval after the change. */
    bool is_push;
} FrameChange;

typedef struct {
    FrameChange *changes, *next, *end;
    uint32_t interval;                  /* The latest. The first, which is 0, may have no runs. */
    uint16_t intervals[BATCH_MAX_RUNS]; /* The interval of each run. */
    uint64_t sps[BATCH_MAX_RUNS + 1];   /* The top frame's stack pointer in each interval. */
} FrameLog;

FrameLog *frame_log_new(void);
void frame_log_free(FrameLog *log);

void frame_log_grow(FrameLog *log);

static inline void frame_log_add(FrameLog *log, Counters *inclusive, FramePosition position,
                                 uint32_t index, bool is_push)
{
    if (G_UNLIKELY(log->next == log->end))
        frame_log_grow(log);
    *log->next++ = (FrameChange){inclusive, position, index, (uint16_t)log->interval, is_push};
}

static inline void frame_log_empty(FrameLog *log)
{
    log->next = log->changes;
    log->interval = 0;
}
