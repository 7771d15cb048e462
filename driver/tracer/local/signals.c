#include "driver/tracer/local/signals.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/local/optional_stops.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/target.h"
#include "driver/tracer/local/floods.h"
#include "driver/tracer/options.h"
#include "driver/tracer/quiet_signals.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscalls/traps.h"
#include "driver/tracer/thread.h"

enum {
    FLOOD_US = 500, /* A thread that is stopped again so soon has hardly run. */
    MIN_DELAY_US = 5000,
    BELOW_RED_ZONE = 1024,
};

bool signals_receive(Trace *trace, Thread *thread, int number)
{
    const int64_t now = g_get_monotonic_time();
    thread->signal.is_flood = number == thread->signal.number && !signal_is_fault(number) &&
                              now - thread->signal.resumed_at < FLOOD_US;
    thread->signal.number = number;
    thread->signal.came_at = now;
    if (number == SIGTRAP && traps_withhold(trace, thread)) {
        thread->signal.is_caught = false;
        return host_undo_interruption(trace->target, thread->id);
    }
    if (number == SIGTRAP && !trace->released && !traps_repair(trace, thread))
        return false;
    thread->signal.is_caught =
        procfs_catches_signal(target_task(trace->target, thread->id), number);
    const int code = thread->signal.is_caught && !signal_is_fault(number)
                         ? target_signal_code(trace->target, thread->id)
                         : SI_USER;
    thread->signal.is_timer = code == SI_TIMER || code == SI_KERNEL;
    thread->signal.is_flood &= thread->signal.is_timer;
    if (thread->signal.is_caught && !signal_is_fault(number) && code <= SI_USER &&
        !thread->signal.is_timer && !trace->released && floods_withhold(trace, thread, number)) {
        thread->signal.is_caught = false;
        return true;
    }
    if (!thread->signal.is_caught)
        target_drop_ignored(trace->target, thread->id, number);
    return thread->signal.is_caught || host_undo_interruption(trace->target, thread->id);
}

/* The data that the injected calls read and write, which is put on the thread's stack. */
typedef struct {
    uint64_t set;
    struct timespec no_time;
    siginfo_t info;
    struct itimerspec timer; /* An itimerval has the same layout. */
} CallArguments;

typedef struct {
    Target *target;
    uint32_t thread;
    uint64_t address;
    CallArguments arguments;
    bool ok;
} Injection;

#define AT(injection, member) ((injection)->address + offsetof(CallArguments, member))
#define CALL(injection, number, ...) call(injection, number, (const uint64_t[6]){__VA_ARGS__})

static int64_t call(Injection *injection, uint64_t number, const uint64_t arguments[6])
{
    int64_t result = -EINTR;
    injection->ok =
        injection->ok &&
        target_write(injection->target, injection->address, &injection->arguments,
                     sizeof(CallArguments)) &&
        target_system_call(injection->target, injection->thread, number, arguments, &result) &&
        target_read(injection->target, injection->address, &injection->arguments,
                    sizeof(CallArguments));
    return result;
}

static bool take_pending(Injection *injection)
{
    return CALL(injection, SYS_rt_sigtimedwait, AT(injection, set), AT(injection, info),
                AT(injection, no_time), sizeof injection->arguments.set) > 0;
}

/* Makes a timer fire after `delay_us`. Returns false if the signal that was taken is not a
 * timer's. */
static bool postpone(Injection *injection, int64_t delay_us)
{
    const siginfo_t info = injection->arguments.info;
    const int which = info.si_signo == SIGALRM     ? ITIMER_REAL
                      : info.si_signo == SIGVTALRM ? ITIMER_VIRTUAL
                                                   : ITIMER_PROF;
    const bool is_posix = info.si_code == SI_TIMER;
    if (!is_posix &&
        (info.si_code != SI_KERNEL || (which == ITIMER_PROF && info.si_signo != SIGPROF)))
        return false;
    const uint64_t id = (uint64_t)(is_posix ? info.si_timerid : which);
    if (CALL(injection, is_posix ? SYS_timer_gettime : SYS_getitimer, id, AT(injection, timer)) !=
        0)
        return false;
    injection->arguments.timer.it_value = (struct timespec){
        delay_us / G_USEC_PER_SEC, delay_us % G_USEC_PER_SEC * (is_posix ? 1000 : 1)};
    if (is_posix)
        CALL(injection, SYS_timer_settime, id, 0, AT(injection, timer));
    else
        CALL(injection, SYS_setitimer, id, AT(injection, timer));
    return true;
}

/* If a timer has fired again before its handler is done, the program would never get any further.
 * That signal is taken back, and the timer is set to fire after twice the time that the handler
 * took. */
bool signals_leave_handler(Trace *trace, const Thread *thread)
{
    const Scope *scope = thread_top_scope(thread);
    const int number = scope->kind == SCOPE_HANDLER ? scope->handler.timer_signal : 0;
    const GPid task = target_task(trace->target, thread->id);
    if (!number || !procfs_holds_signal(task, number))
        return true;
    Injection injection = {
        trace->target, thread->id, scope->sp - BELOW_RED_ZONE, {.set = SIGNAL_BIT(number)}, true};
    if (!take_pending(&injection))
        return injection.ok;
    const int64_t delay = MAX(2 * (g_get_monotonic_time() - scope->handler.came_at), MIN_DELAY_US);
    if (postpone(&injection, delay)) {
        trace_note(trace,
                   "a timer fired faster than its handler could be traced, and was held back");
        const int code = injection.arguments.info.si_code;
        const struct timespec interval = injection.arguments.timer.it_interval;
        /* A periodic timer may have fired once more before it was postponed. */
        if ((!interval.tv_sec && !interval.tv_nsec) || !take_pending(&injection) ||
            injection.arguments.info.si_code == code)
            return injection.ok;
    }
    CALL(&injection, SYS_rt_tgsigqueueinfo, (uint64_t)target_pid(trace->target), (uint64_t)task,
         (uint64_t)number, AT(&injection, info));
    return injection.ok;
}
