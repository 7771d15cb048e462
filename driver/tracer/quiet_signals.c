#include "driver/tracer/quiet_signals.h"

#include <signal.h>

#include "driver/gdb/signals.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

void quiet_signals_clear(Trace *trace)
{
    for (int number = 1; trace->quiet_signals; number++) {
        if (trace->quiet_signals & SIGNAL_BIT(number))
            target_stop_on_signal(trace->target, number, true);
        trace->quiet_signals &= ~SIGNAL_BIT(number);
    }
}

static gboolean is_followed(void *id, void *thread, void *unused)
{
    return thread_mode(thread) != MODE_NATIVE;
}

/* A stop costs ten times what GDB needs to pass a signal on by itself. Faults always stop, so that
 * the place of a crash can be reported. */
void quiet_signals_add(Trace *trace, Thread *thread)
{
    const int number = thread->signal.number;
    const bool matters =
        trace->engine->follows_in_process || g_hash_table_find(trace->threads, is_followed, NULL);
    const bool is_slow = thread->signal.is_flood && thread->signal.has_other_stops;
    if (signal_is_fault(number) || !thread->signal.is_caught || thread->flood.due_at ||
        thread->flood.is_sent_again || (!trace->released && (matters || is_slow)))
        return;
    target_stop_on_signal(trace->target, number, false);
    trace->quiet_signals |= SIGNAL_BIT(number);
    thread->signal.is_flood = false;
}
