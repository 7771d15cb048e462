/* The recorder follows the call stack through a whole batch of runs before the analyses get those.
 * This log keeps the pushes and pops meanwhile, for the two things that have to know when they
 * happened: the inclusive counters of calls, and the search for the frame that holds an address.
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

/* One call stack, as far as the log has been replayed on it. */
typedef struct {
    FramePosition *frames;
    uint32_t depth, capacity;
    Counters counters; /* The counters of its region, without those of the batch. */
} ReplayedStack;

typedef struct {
    Counters *inclusive;    /* These get all that is counted between the push and the pop. */
    FramePosition position; /* The frame that was pushed or popped. */
    uint32_t index;         /* Its index in the stack. */
    uint16_t interval;      /* The first interval after the change. */
    bool is_push;
} FrameChange;

typedef struct {
    bool has_counters, has_frames; /* The log is only kept if one of these is asked for. */
    FrameChange *changes, *next, *end;
    const FrameChange *replayed; /* The frames of the changes before this have been replayed. */
    const Run *runs;
    uint32_t interval; /* The latest interval. The first, which is 0, may have no runs. */
    uint16_t intervals[BATCH_MAX_RUNS]; /* The interval of each run. */
    /* These two are by interval. The stack pointer is that of the top frame. */
    uint64_t sps[BATCH_MAX_RUNS + 1];
    Counters counters[BATCH_MAX_RUNS + 1];
} FrameLog;

FrameLog *frame_log_new(bool has_counters, bool has_frames);
void frame_log_free(FrameLog *log);

void frame_log_grow(FrameLog *log);

static inline void frame_log_add(FrameLog *log, Counters *inclusive, FramePosition position,
                                 uint32_t index, bool is_push)
{
    if (G_UNLIKELY(log->next == log->end))
        frame_log_grow(log);
    *log->next++ = (FrameChange){inclusive, position, index, (uint16_t)log->interval, is_push};
}

static inline uint32_t frame_log_interval(const FrameLog *log, const Run *run)
{
    return log->intervals[run - log->runs];
}

/* Returns the stack pointer at the entry of the function that a run is in. */
static inline uint64_t frame_log_sp(const FrameLog *log, const Run *run)
{
    return log->sps[frame_log_interval(log, run)];
}

/* Gives `stack` the frames that it had during an interval. Intervals are asked for in order. */
void frame_log_replay(FrameLog *log, ReplayedStack *stack, uint32_t interval);
/* Applies all changes to `stack` and to the inclusive counters, and empties the log. */
void frame_log_settle(FrameLog *log, ReplayedStack *stack);
