/* Keeps the program's signals from behaving differently because it is traced. */
#include "driver/tracer/engine.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "driver/gdb/procfs.h"
#include "driver/tracer/local/floods.h"
#include "driver/tracer/syscalls/traps.h"

enum {
    FLOOD_US = 500, /* a thread that is stopped again so soon has hardly run */
    MIN_RESPITE_US = 5000,
    BELOW_RED_ZONE = 1024,
};

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

void signals_hear_all(Trace *trace)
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

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGTRAP || number == SIGABRT;
}

bool signals_receive(Trace *trace, Thread *thread, int number)
{
    trace->last_signal.signal = number;
    trace->last_signal.pc = target_pc(trace->target, thread->id);
    if (target_is_remote(trace->target)) {
        thread->signal.number = number;
        thread->signal.is_caught = number != SIGINT; /* which is how GDB halts the target */
        return true;
    }
    const int64_t now = g_get_monotonic_time();
    thread->signal.is_flood = number == thread->signal.number && !is_fault(number) &&
                              now - thread->signal.resumed_at < FLOOD_US;
    thread->signal.number = number;
    thread->signal.came_at = now;
    if (number == SIGTRAP && traps_withhold(trace, thread)) {
        thread->signal.is_caught = false;
        return target_undo_interruption(trace->target, thread->id);
    }
    if (number == SIGTRAP && !trace->released && !traps_repair(trace, thread))
        return false;
    thread->signal.is_caught =
        procfs_catches_signal(target_task(trace->target, thread->id), number);
    const int code = thread->signal.is_caught && !is_fault(number)
                         ? target_signal_code(trace->target, thread->id)
                         : SI_USER;
    thread->signal.is_timer = code == SI_TIMER || code == SI_KERNEL;
    thread->signal.is_flood &= thread->signal.is_timer;
    if (thread->signal.is_caught && !is_fault(number) && code <= SI_USER &&
        !thread->signal.is_timer && !trace->released && floods_withhold(trace, thread, number)) {
        thread->signal.is_caught = false;
        return true;
    }
    if (!thread->signal.is_caught)
        target_drop_ignored(trace->target, thread->id, number);
    return thread->signal.is_caught || target_undo_interruption(trace->target, thread->id);
}

/* A stop costs ten times what GDB needs to pass a signal on by itself. Faults always stop, so that
 * a crash can be placed. */
void signals_quieten(Trace *trace, Thread *thread)
{
    const int number = thread->signal.number;
    const bool matters =
        trace->engine->follows_unseen || g_hash_table_find(trace->threads, is_followed, NULL);
    const bool is_slow = thread->signal.is_flood && thread->signal.has_other_stops;
    if (is_fault(number) || !thread->signal.is_caught || thread->flood.due_at ||
        thread->flood.is_sent_again || (!trace->released && (matters || is_slow)))
        return;
    target_stop_on_signal(trace->target, number, false);
    trace->quiet_signals |= SIGNAL_BIT(number);
    thread->signal.is_flood = false;
}

/* What the calls below read and write, on the thread's stack. */
typedef struct {
    uint64_t set;
    struct timespec no_time;
    siginfo_t info;
    struct itimerspec timer; /* an itimerval has the same layout */
} Arguments;

typedef struct {
    Target *target;
    uint32_t thread;
    uint64_t address;
    Arguments arguments;
    bool sound;
} Errand;

#define AT(errand, member) ((errand)->address + offsetof(Arguments, member))
#define CALL(errand, number, ...) call(errand, number, (const uint64_t[6]){__VA_ARGS__})

static int64_t call(Errand *errand, uint64_t number, const uint64_t arguments[6])
{
    int64_t result = -EINTR;
    errand->sound =
        errand->sound &&
        target_write(errand->target, errand->address, &errand->arguments, sizeof(Arguments)) &&
        target_system_call(errand->target, errand->thread, number, arguments, &result) &&
        target_read(errand->target, errand->address, &errand->arguments, sizeof(Arguments));
    return result;
}

static bool take_pending(Errand *errand)
{
    return CALL(errand, SYS_rt_sigtimedwait, AT(errand, set), AT(errand, info), AT(errand, no_time),
                sizeof errand->arguments.set) > 0;
}

/* False if the signal that was taken is not a timer's. */
static bool postpone(Errand *errand, int64_t delay_us)
{
    const siginfo_t info = errand->arguments.info;
    const int which = info.si_signo == SIGALRM     ? ITIMER_REAL
                      : info.si_signo == SIGVTALRM ? ITIMER_VIRTUAL
                                                   : ITIMER_PROF;
    const bool is_posix = info.si_code == SI_TIMER;
    if (!is_posix &&
        (info.si_code != SI_KERNEL || (which == ITIMER_PROF && info.si_signo != SIGPROF)))
        return false;
    const uint64_t id = (uint64_t)(is_posix ? info.si_timerid : which);
    if (CALL(errand, is_posix ? SYS_timer_gettime : SYS_getitimer, id, AT(errand, timer)) != 0)
        return false;
    errand->arguments.timer.it_value = (struct timespec){
        delay_us / G_USEC_PER_SEC, delay_us % G_USEC_PER_SEC * (is_posix ? 1000 : 1)};
    if (is_posix)
        CALL(errand, SYS_timer_settime, id, 0, AT(errand, timer));
    else
        CALL(errand, SYS_setitimer, id, AT(errand, timer));
    return true;
}

/* If the timer has fired again before its handler is done, the program would never get any further.
 * That signal is taken back, and comes after the program has had as long as the handler took. */
bool signals_leave_handler(Trace *trace, const Thread *thread)
{
    const Scope *scope = thread_top_scope(thread);
    const int number = scope->kind == SCOPE_HANDLER ? scope->handler.timer_signal : 0;
    const GPid task = target_task(trace->target, thread->id);
    if (!number || !procfs_holds_signal(task, number))
        return true;
    Errand errand = {
        trace->target, thread->id, scope->sp - BELOW_RED_ZONE, {.set = SIGNAL_BIT(number)}, true};
    if (!take_pending(&errand))
        return errand.sound;
    const int64_t delay =
        MAX(2 * (g_get_monotonic_time() - scope->handler.came_at), MIN_RESPITE_US);
    if (postpone(&errand, delay)) {
        trace_note(trace,
                   "a timer fired faster than its handler could be traced, and was held back");
        const int code = errand.arguments.info.si_code;
        const struct timespec interval = errand.arguments.timer.it_interval;
        /* A periodic one may have fired once more before it was postponed. */
        if ((!interval.tv_sec && !interval.tv_nsec) || !take_pending(&errand) ||
            errand.arguments.info.si_code == code)
            return errand.sound;
    }
    CALL(&errand, SYS_rt_tgsigqueueinfo, (uint64_t)target_pid(trace->target), (uint64_t)task,
         (uint64_t)number, AT(&errand, info));
    return errand.sound;
}
