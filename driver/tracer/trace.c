/* The main loop takes the next stop, and hands it to the platform and the engine. */
#include "driver/tracer/trace.h"

#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "driver/gdb/registers.h"
#include "driver/gdb/startup.h"
#include "driver/gdb/stops.h"
#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/loading.h"
#include "driver/tracer/nondeterminism.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/quiet_signals.h"
#include "driver/tracer/scopes/link_stack.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/scopes/switches.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

enum {
    TICK_MS = 100,
    GRACE_US = G_USEC_PER_SEC,        /* An interrupted program gets so long to clean up. */
    LEAVING_US = 30 * G_USEC_PER_SEC, /* An attached process's threads get so long to stop. */
};

static void free_thread(void *thread)
{
    g_clear_pointer(&((Thread *)thread)->random, g_rand_free);
    g_array_unref(((Thread *)thread)->scopes);
    g_array_unref(((Thread *)thread)->link_stack);
    g_free(thread);
}

static void start_thread(Trace *trace, uint32_t id)
{
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){.id = id,
                       .scopes = g_array_new(FALSE, FALSE, sizeof(Scope)),
                       .link_stack = link_stack_new()};
    g_hash_table_insert(trace->threads, GUINT_TO_POINTER(id), thread);
    trace->platform->start_thread(trace, thread);
    if (trace->sink->needs_thread_calls)
        trace_emit(trace, &(Event){.kind = EVENT_THREAD_CREATED, .thread = id});
}

static gboolean retire_thread(void *id, void *thread, void *data)
{
    Trace *trace = data;
    trace->engine->retire(trace->engine, thread);
    if (trace->platform->retire_thread)
        trace->platform->retire_thread(trace, thread);
    const bool had_ended = trace->counting_ended;
    scope_leave_all(trace, thread);
    trace->result->ended_in_call |= trace->counting_ended && !had_ended;
    return TRUE;
}

static void end_thread(Trace *trace, Thread *thread)
{
    retire_thread(NULL, thread, trace);
    trace_emit(trace, &(Event){.kind = EVENT_THREAD_EXIT, .thread = thread->id});
    g_hash_table_remove(trace->threads, GUINT_TO_POINTER(thread->id));
}

static bool start_program(Trace *trace, Thread *thread, bool is_forked)
{
    retire_thread(NULL, thread, trace);
    g_ptr_array_set_size(trace->suspended, 0);
    *thread = (Thread){.id = thread->id,
                       .random = thread->random,
                       .scopes = thread->scopes,
                       .link_stack = g_array_set_size(thread->link_stack, 0)};
    trace->has_goroutines = false;
    trace->counts_binding = trace->options->counts_binding;
    loading_end_program(trace);
    trace_emit(trace, &(Event){.kind = EVENT_EXEC, .thread = thread->id});
    return trace->platform->start_program(trace, thread, is_forked);
}

static bool is_to_be_killed(const Trace *trace)
{
    return trace->counting_ended && trace->options->kill_at_limit && !trace->result->interrupt &&
           !trace->wants_detach;
}

/* Returns whether the run ends now. Firmware and a program on the user's own server are not
 * waited for. */
static bool is_to_be_left(const Trace *trace)
{
    const Launch *launch = &trace->options->launch;
    return is_to_be_killed(trace) || (launch->pid && trace->is_detached) ||
           (trace->counting_ended && (launch->endpoint || launch->board));
}

/* An attached process is not left to run under GDB once the counting has ended. */
static bool is_detaching(Trace *trace)
{
    trace->wants_detach |= trace->counting_ended && trace->options->launch.pid;
    return trace->wants_detach;
}

/* Returns how many milliseconds may pass until the next time. */
static int poll_engine(Trace *trace, bool wholly)
{
    const int timeout_ms = trace->engine->poll(trace->engine, wholly);
    return MIN(timeout_ms, TICK_MS);
}

/* Accounts for what the thread has done, and begins what begins where it stands. */
static bool handle_stop(Trace *trace, Thread *thread, const Stop *stop)
{
    if (stop->kind == STOP_SIGNAL && !thread->is_child) {
        trace->last_signal.signal = stop->signal;
        trace->last_signal.pc = target_pc(trace->target, thread->id);
    }
    if (!trace->platform->take_stop(trace, thread, stop))
        return false;
    if (stop->kind == STOP_EXEC && !trace->released &&
        !start_program(trace, thread, stop->child.pid))
        return false;
    if (!trace->released && !trace->engine->handle_stop(trace->engine, thread, stop))
        return false;
    if (stop->kind == STOP_SIGNAL)
        quiet_signals_add(trace, thread);
    return true;
}

static void move_on(Trace *trace, Thread *thread, const Stop *stop)
{
    const Platform *platform = trace->platform;
    if (is_to_be_left(trace) || is_detaching(trace) ||
        (platform->finish_stop && !platform->finish_stop(trace, thread)))
        return;
    if (trace->counting_ended)
        trace_release(trace);
    if (!trace->counting_ended)
        trace->engine->advance(trace->engine, thread);
    else if (!trace->wants_detach)
        platform->run_freely(trace, thread);
    thread->signal.resumed_at = g_get_monotonic_time();
    thread->signal.has_other_stops = stop->kind != STOP_SIGNAL;
}

static void dispatch(Trace *trace, Stop *stop)
{
    Thread *thread = g_hash_table_lookup(trace->threads, GUINT_TO_POINTER(stop->thread));
    if (stop->kind == STOP_THREAD_START)
        start_thread(trace, stop->thread);
    if (thread && trace->alone && thread != trace->alone && stop->kind != STOP_THREAD_EXIT) {
        g_array_append_vals(trace->deferred, stop, 1);
        return;
    }
    if (!thread || (trace->engine->accept && !trace->engine->accept(trace->engine, thread, stop)))
        return;
    if (stop->kind == STOP_THREAD_EXIT)
        end_thread(trace, thread);
    else if (handle_stop(trace, thread, stop))
        move_on(trace, thread, stop);
}

/* The terminal sends its signal to the program too; any other sender has only reached us. */
static void take_interrupt(Trace *trace)
{
    Interrupt interrupt;
    if (trace->result->interrupt ||
        read(trace->options->interrupt_fd, &interrupt, sizeof interrupt) != sizeof interrupt)
        return;
    trace->result->interrupt = interrupt.signal;
    epoll_ctl(trace->wake_fd, EPOLL_CTL_DEL, trace->options->interrupt_fd, NULL);
    poll_engine(trace, true);
    trace_cut_short(trace, "interrupted by SIG%s", sigabbrev_np(interrupt.signal));
    trace->counting_ended = true;
    if (!interrupt.from_terminal && target_pid(trace->target) && !trace->options->launch.pid)
        kill(target_pid(trace->target), interrupt.signal);
}

static bool run(Trace *trace, GError **error)
{
    const TraceOptions *options = trace->options;
    int64_t next_tick = 0;
    int64_t deadline = INT64_MAX;
    int timeout_ms = TICK_MS;
    GError *failure = NULL;
    for (Stop stop = {0}; stop.kind != STOP_EXIT;) {
        if (!target_wait(trace->target, timeout_ms, trace->wake_fd, &stop,
                         failure ? NULL : &failure)) {
            if (!target_recover(trace->target))
                break;
            trace_detach(trace);
        }
        const int64_t now = g_get_monotonic_time();
        if (stop.kind == STOP_NONE || stop.kind == STOP_SIGNAL || now >= next_tick)
            take_interrupt(trace);
        if (options->launch.pid ? trace->counting_ended : trace->result->interrupt)
            deadline = MIN(deadline, now + (options->launch.pid ? LEAVING_US : GRACE_US));
        dispatch(trace, &stop);
        timeout_ms = poll_engine(trace, now >= next_tick);
        if (now >= deadline || is_to_be_left(trace) ||
            (options->launch.pid && stop.kind == STOP_EXIT))
            break;
        if (trace->counting_ended && !trace->alone && !(options->launch.pid && is_detaching(trace)))
            trace_release(trace);
        const int wait = trace->platform->poll ? trace->platform->poll(trace) : INT_MAX;
        if (is_to_be_left(trace))
            break;
        timeout_ms = MIN(timeout_ms, wait);
        if (now >= next_tick) {
            options->tick(options->tick_context);
            next_tick = now + TICK_MS * 1000;
        }
    }
    if (trace->platform->finish)
        trace->platform->finish(trace);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static void explain_death(Trace *trace, int signal_number)
{
    const char *name = sigabbrev_np(signal_number);
    GString *text = g_string_new("the program was killed by ");
    if (name)
        g_string_append_printf(text, "SIG%s", name);
    else
        g_string_append_printf(text, "signal %d", signal_number);
    if (trace->last_signal.signal == signal_number) {
        g_autofree char *place = image_describe(trace->image, trace->last_signal.pc);
        g_string_append_printf(text, " in %s", place);
    }
    if (signal_number == SIGSYS)
        g_string_append(text, "; if its seccomp filter forbids a call that stepcount had it make, "
                              "--engine step avoids that");
    g_free(trace->result->incomplete);
    trace->result->incomplete = g_string_free(text, FALSE);
}

bool trace_run(const TraceOptions *options, Code *code, const EventSink *sink, TraceResult *result,
               GError **error)
{
    *result = (TraceResult){.notes = g_ptr_array_new_with_free_func(g_free),
                            .modules = g_ptr_array_new()};
    g_autoptr(Target) target = target_start(options->platform->backend, options->gdb,
                                            &options->launch, code_decoder(code), error);
    if (!target)
        return false;
    Trace trace = {
        .options = options,
        .result = result,
        .sink = sink,
        .code = code,
        .convention = decoder_convention(code_decoder(code)),
        .target = target,
        .platform = options->platform,
        .binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .verified = g_hash_table_new(NULL, NULL),
        .hooks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .suspended = g_ptr_array_new_with_free_func(switches_free_suspended),
        .wake_fd = epoll_create1(EPOLL_CLOEXEC),
        .needs_order = sink->needs_order,
        .spawning.waiting = g_array_new(FALSE, FALSE, sizeof(Stop)),
        .vm_children = g_array_new(FALSE, FALSE, sizeof(GPid)),
        .deferred = g_array_new(FALSE, FALSE, sizeof(Stop)),
        .whole_program = true,
    };
    for (uint32_t i = 0; i < options->choices->len; i++)
        trace.whole_program &= ((const Choice *)options->choices->pdata[i])->role != ROLE_CHOSEN;
    for (uint32_t i = 0; i < options->choices->len; i++)
        trace.windows.are_used |= ((const Choice *)options->choices->pdata[i])->role == ROLE_OPENS;
    trace.filter = &trace.own_filter;
    const ImageSource source = trace.platform->begin(&trace);
    trace.image = image_new(&source, code);
    trace.engine = options->new_engine(&trace);
    struct epoll_event readable = {EPOLLIN};
    epoll_ctl(trace.wake_fd, EPOLL_CTL_ADD, options->interrupt_fd, &readable);
    if (trace.engine->wake_fd >= 0)
        epoll_ctl(trace.wake_fd, EPOLL_CTL_ADD, trace.engine->wake_fd, &readable);

    const bool ok = run(&trace, error);
    g_hash_table_foreach_remove(trace.threads, retire_thread, &trace);
    int signal_number = 0;
    const bool is_ours = !options->launch.endpoint && !options->launch.pid;
    const bool cut_short = is_to_be_killed(&trace) || (is_ours && (!ok || result->interrupt));
    result->exit_status = target_finish(target, cut_short, &signal_number);
    if (signal_number && options->launch.child.pid && trace.last_signal.signal)
        signal_number = trace.last_signal.signal;
    /* A fatal signal also ends the call that --calls waits for, and must still be reported then. */
    const bool died_counted = (result->ended_in_call || result->incomplete) && !result->interrupt &&
                              !(cut_short && signal_number == SIGKILL);
    if (ok && signal_number && (!trace.counting_ended || died_counted))
        explain_death(&trace, signal_number);
    trace.platform->end(&trace);
    result->engine = trace.engine->name;
    variation_finish(&trace);

    trace.engine->free(trace.engine);
    close(trace.wake_fd);
    g_array_unref(trace.deferred);
    g_array_unref(trace.vm_children);
    g_array_unref(trace.spawning.waiting);
    g_ptr_array_unref(trace.suspended);
    g_hash_table_unref(trace.threads);
    g_hash_table_unref(trace.hooks);
    g_hash_table_unref(trace.verified);
    g_hash_table_unref(trace.binaries);
    image_free(trace.image);
    return ok;
}

void trace_result_clear(TraceResult *result)
{
    g_free(result->incomplete);
    g_ptr_array_unref(result->notes);
    g_ptr_array_unref(result->modules);
}
