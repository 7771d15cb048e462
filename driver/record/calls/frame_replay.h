/* Replays a FrameLog beside the analyses, for the two things that have to know when the frames
 * changed: the inclusive counters of calls, and the search for the frame that holds an address. */
#pragma once

#include "driver/record/calls/frame_log.h"

/* One call stack, as far as its log has been replayed. Only the analyses' thread uses it. */
typedef struct {
    const Convention *convention;
    Callers callers;
    FramePosition *frames;
    uint32_t depth, capacity;
    Counters counters; /* The counters of its region, without those of the batch. */
    /* A counted basic block whose last instruction's target is not yet known, or NULL. */
    const BasicBlock *leaving;
    bool leaving_warms; /* It ran in a call that --skip-calls leaves out. */
} ReplayedStack;

/* The log of one batch. `intervals` and `sps` are as in a FrameLog. */
typedef struct {
    ReplayedStack *stack;
    const Run *runs;
    const FrameChange *changes;
    size_t change_count;
    const uint16_t *intervals;
    const uint64_t *sps;
    uint32_t last_interval;
} LoggedFrames;

/* It starts as all zeros. */
typedef struct {
    LoggedFrames logged;
    size_t replayed;                       /* The frames of so many changes have been replayed. */
    Counters counters[BATCH_MAX_RUNS + 1]; /* What the analyses have counted in each interval. */
} FrameReplay;

static inline uint32_t replay_interval(const FrameReplay *replay, const Run *run)
{
    return replay->logged.intervals[run - replay->logged.runs];
}

/* Returns the stack pointer at the entry of the function that a run is in. */
static inline uint64_t replay_sp(const FrameReplay *replay, const Run *run)
{
    return replay->logged.sps[replay_interval(replay, run)];
}

/* A function's frame in memory: an address within the instruction that the function is at, and the
 * frame's canonical frame address (CFA). */
typedef struct {
    uint64_t address, cfa;
} Activation;

/* Finds the frame that holds `address` while `site` runs, and then its callee's frame, since the
 * callee's parameters may lie there. Returns how many of the two are known. `run` must be no
 * earlier than that of the last call. */
uint32_t replay_find(FrameReplay *replay, const Run *run, const Site *site, uint64_t address,
                     Activation found[2]);

/* These two end a batch. They apply all its changes to the inclusive counters, and to the frames.
 */
void replay_finish_counters(FrameReplay *replay);
void replay_finish_frames(FrameReplay *replay);
