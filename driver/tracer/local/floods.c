#include "driver/tracer/local/floods.h"

#include <unistd.h>

#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

enum {
    WATCHED_LENGTH =
        /* After so many signals in quick succession, the tracer watches whether the thread sends
         * them itself. */
    2,
    FLOOD_LENGTH = 4,
    FIRST_QUEUED_SIGNAL = 32, /* Real-time signals never merge, and so cannot be held back. */
    MIN_DELAY_US = 2000,
};

static gboolean is_watched(void *id, void *thread, void *unused)
{
    return ((const Thread *)thread)->flood.length >= WATCHED_LENGTH;
}

static void set_length(Trace *trace, Thread *thread, uint32_t length)
{
    thread->flood.length = length;
    trace->filter->sees_sending = g_hash_table_find(trace->threads, is_watched, NULL) != NULL;
}

/* A signal cannot be held back if the thread may rely on its handler having run: by the time that
 * its system call returns, or that it leaves the handler in which it sent the signal. */
static bool may_be_awaited(Trace *trace, const Thread *thread, GPid sender)
{
    const bool is_from_inside = sender == procfs_own_id(target_pid(trace->target));
    return procfs_system_call(target_task(trace->target, thread->id)) >= 0 ||
           (is_from_inside && (thread->flood.has_sent || thread_mode(thread) == MODE_NATIVE));
}

/* A sender outside the program's PID namespace shows as 0. */
static bool is_from_tracer(Target *target, const Thread *thread)
{
    const GPid sender = target_signal_sender(target, thread->id);
    return (sender == getpid() || sender == 0) &&
           target_signal_code(target, thread->id) == SI_TKILL;
}

bool floods_withhold(Trace *trace, Thread *thread, int number)
{
    Target *target = trace->target;
    SignalFlood *flood = &thread->flood;
    const int64_t now = g_get_monotonic_time();
    /* Another sender's signal may overtake the one that was sent again. */
    const bool is_ours = number == flood->unseen_number && is_from_tracer(target, thread);
    if (is_ours) {
        target_restore_signal(target, thread->id);
        flood->unseen_number = 0;
    }
    if (number == flood->number && (is_ours || flood->is_sent_again)) {
        *flood = (SignalFlood){number, flood->length, now, .unseen_number = flood->unseen_number};
        return false;
    }
    if (number >= FIRST_QUEUED_SIGNAL ||
        (number != flood->number && (flood->due_at || flood->is_sent_again)))
        return false;
    const int64_t delay = MAX(flood->handled_at - flood->came_at, MIN_DELAY_US);
    const bool is_soon =
        number == flood->number && now - MAX(flood->handled_at, flood->came_at) < delay;
    if ((flood->due_at || (is_soon && flood->length >= FLOOD_LENGTH)) &&
        !may_be_awaited(trace, thread, target_signal_sender(target, thread->id))) {
        if (number != flood->unseen_number)
            flood->unseen_number = 0;
        if (!flood->due_at)
            target_save_signal(target, thread->id);
        flood->due_at = flood->due_at ? flood->due_at : now + delay;
        target_drop_signal(target, thread->id);
        trace_note(trace,
                   "signals came faster than their handler could be traced, and were held back");
        return true;
    }
    /* Any signal that was held back has merged with this one. */
    *flood = (SignalFlood){number, is_soon ? flood->length : 0, now,
                           .unseen_number = flood->unseen_number};
    set_length(trace, thread, flood->length + 1);
    return false;
}

bool floods_poll(Trace *trace, bool all)
{
    bool holds_any = false;
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, trace->threads);
    for (void *value;
         trace->filter->sees_sending && g_hash_table_iter_next(&threads, NULL, &value);) {
        Thread *thread = value;
        SignalFlood *flood = &thread->flood;
        if (flood->due_at && (all || g_get_monotonic_time() >= flood->due_at)) {
            flood->due_at = 0;
            flood->is_sent_again = true;
            flood->unseen_number = flood->number;
            syscall(SYS_tgkill, target_pid(trace->target), target_task(trace->target, thread->id),
                    flood->number);
        }
        holds_any |= flood->due_at != 0;
    }
    return holds_any;
}

void floods_retire(Trace *trace, Thread *thread)
{
    if (thread->flood.length)
        set_length(trace, thread, 0);
}
