#include "driver/tracer/syscalls/running_alone.h"

#include "driver/gdb/local/holding.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

void running_alone_set(Trace *trace, const Thread *thread)
{
    if (thread && !trace->alone)
        target_hold_threads(trace->target, false);
    if (!thread && trace->alone)
        target_release_threads(trace->target);
    trace->alone = thread;
    for (uint32_t i = 0; !thread && i < trace->deferred->len; i++)
        target_repeat_stop(trace->target, &g_array_index(trace->deferred, Stop, i));
    if (!thread)
        g_array_set_size(trace->deferred, 0);
}
