#include "driver/record/calls/frame_log.h"

FrameLog *frame_log_new(void)
{
    FrameLog *log = g_new0(FrameLog, 1);
    log->next = log->changes = g_new(FrameChange, BATCH_MAX_RUNS);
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
    log->changes = g_renew(FrameChange, log->changes, 2 * count);
    log->next = log->changes + count;
    log->end = log->next + count;
}
