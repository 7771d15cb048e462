/* The main loop: take the next stop, and hand it to the engine. */
#include "driver/tracer/engine.h"

#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "driver/gdb/host/host.h"
#include "driver/gdb/procfs.h"
#include "driver/tracer/local/floods.h"
#include "driver/tracer/local/initial_stack.h"
#include "driver/tracer/local/sanitizer.h"
#include "driver/tracer/switches.h"
#include "driver/tracer/syscalls/calls.h"
#include "driver/tracer/syscalls/limits.h"
#include "driver/tracer/syscalls/traps.h"
#include "driver/tracer/syscalls/variation.h"

enum {
    TICK_MS = 100,
    SOON_MS = 5,
    GRACE_US = G_USEC_PER_SEC, /* for an interrupted program to clean up */
};

void trace_emit(Trace *trace, const Event *event)
{
    if (!trace->satisfied)
        trace->satisfied = !trace->sink->deliver(trace->sink->context, event);
}

void trace_note(Trace *trace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(trace->result->notes, note, g_str_equal, NULL))
        g_ptr_array_add(trace->result->notes, g_steal_pointer(&note));
}

void trace_cut_short(Trace *trace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!trace->result->incomplete && !trace->satisfied)
        trace->result->incomplete = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static gboolean has_region(void *id, void *thread, void *unused)
{
    const GArray *scopes = ((const Thread *)thread)->scopes;
    for (uint32_t i = 0; i < scopes->len; i++)
        if (g_array_index(scopes, Scope, i).kind == SCOPE_REGION)
            return TRUE;
    return FALSE;
}

bool trace_is_in_region(const Trace *trace)
{
    return g_hash_table_find(trace->threads, has_region, NULL) != NULL;
}

static void free_thread(void *thread)
{
    g_clear_pointer(&((Thread *)thread)->random, g_rand_free);
    g_array_unref(((Thread *)thread)->scopes);
    g_array_unref(((Thread *)thread)->links);
    g_free(thread);
}

static void start_thread(Trace *trace, uint32_t id)
{
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){
        .id = id, .scopes = g_array_new(FALSE, FALSE, sizeof(Scope)), .links = links_new()};
    g_hash_table_insert(trace->threads, GUINT_TO_POINTER(id), thread);
    const uint64_t process =
        trace->has_twins ? procfs_status_number(target_task(trace->target, id), "Tgid") : 0;
    thread->is_child = trace->has_twins && process != (uint64_t)target_pid(trace->target);
    trace->result->has_children |= thread->is_child;
    /* A counted thread's own are counted from their first instruction, if they ever run one. */
    const bool is_awaited = trace->whole_program && trace->regions > 0 && !trace->has_early_threads;
    trace->has_early_threads |= id > 1 && !is_awaited;
    if (!thread->is_child && (!is_awaited || target_is_remote(trace->target)))
        trace_emit(trace, &(Event){.kind = EVENT_THREAD_START, .thread = id});
}

static gboolean retire_thread(void *id, void *thread, void *data)
{
    Trace *trace = data;
    trace->engine->retire(trace->engine, thread);
    floods_retire(trace, thread);
    const bool was_satisfied = trace->satisfied;
    scope_leave_all(trace, thread);
    trace->result->ended_in_call |= trace->satisfied && !was_satisfied;
    return TRUE;
}

static void end_thread(Trace *trace, Thread *thread)
{
    retire_thread(NULL, thread, trace);
    trace_emit(trace, &(Event){.kind = EVENT_THREAD_EXIT, .thread = thread->id});
    g_hash_table_remove(trace->threads, GUINT_TO_POINTER(thread->id));
}

static void check_privileges(Trace *trace)
{
    g_autofree char *path = process_lost_privileges(target_pid(trace->target));
    if (path)
        target_fail(trace->target,
                    "%s is set-user-ID or has other privileges, which Linux takes away under a "
                    "debugger; run stepcount as root, or trace a plain copy",
                    path);
}

static bool start_program(Trace *trace, Thread *thread, bool is_forked)
{
    retire_thread(NULL, thread, trace);
    g_ptr_array_set_size(trace->parked, 0);
    *thread = (Thread){.id = thread->id,
                       .random = thread->random,
                       .scopes = thread->scopes,
                       .links = g_array_set_size(thread->links, 0)};
    trace->spawning = (Spawning){.waiting = g_array_set_size(trace->spawning.waiting, 0)};
    trace->has_twins = trace->is_exiting = false;
    g_array_set_size(trace->sharers, 0);
    trace->has_goroutines = false;
    trace->counts_binding = trace->options->counts_binding;
    hooks_end_program(trace);
    trace_emit(trace, &(Event){.kind = EVENT_EXEC, .thread = thread->id});
    const bool is_remote = target_is_remote(trace->target);
    if (!is_remote)
        traps_start_program(trace, thread);
    if (!is_remote && !is_forked)
        check_privileges(trace);
    /* The first step only leaves the system call. */
    const bool has_left =
        is_forked || is_remote ||
        (target_step_now(trace->target, thread->id) && host_ready_step(trace->target, thread->id));
    target_put_off_signals(trace->target, true); /* a forked child has its parent's handlers */
    if (!is_forked)
        variation_start_program(trace, thread);
    hooks_start_program(trace, thread, is_forked);
    if (!is_remote)
        limits_start_program(trace);
    const Launch *launch = &trace->options->launch;
    if (!is_forked && !launch->randomise && !launch->endpoint)
        initial_stack_move(trace, thread);
    target_put_off_signals(trace->target, false);
    const uint8_t sp = trace->convention->sp;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
    if (registers)
        trace->first_sp = registers->general[sp];
    if (registers && !is_remote)
        stacks_find(trace, thread, target_pid(trace->target), trace->first_sp, 0);
    return registers && has_left;
}

static void give_up_at_exec(Trace *trace)
{
    trace_cut_short(trace,
                    "the program went on to run another, which a remote target cannot follow");
    trace->satisfied = true;
}

/* From here on the program runs natively, with GDB only looking on. */
static void release(Trace *trace)
{
    if (trace->released)
        return;
    trace->released = true;
    trace->is_letting_go |= !trace->result->interrupt && sanitizer_will_check(trace);
    target_clear_breakpoints(trace->target, 0, UINT64_MAX);
    target_remove_patches(trace->target, 0, UINT64_MAX);
    if (trace->engine->release)
        trace->engine->release(trace->engine);
}

static bool is_to_be_killed(const Trace *trace)
{
    return trace->satisfied && trace->options->kill_at_limit && !trace->result->interrupt &&
           !trace->is_letting_go;
}

/* A program that is not ours is not waited for. */
static bool is_to_be_left(const Trace *trace)
{
    return is_to_be_killed(trace) || (trace->satisfied && trace->options->launch.endpoint);
}

/* Returns how many milliseconds may pass until the next time. */
static int serve(Trace *trace, bool wholly)
{
    const int patience = trace->engine->serve(trace->engine, wholly);
    return MIN(patience, TICK_MS);
}

void trace_run_alone(Trace *trace, const Thread *thread)
{
    if (thread && !trace->alone)
        target_hold_threads(trace->target, false);
    if (!thread && trace->alone)
        target_release_threads(trace->target);
    trace->alone = thread;
    for (uint32_t i = 0; !thread && i < trace->put_off->len; i++)
        target_repeat_stop(trace->target, &g_array_index(trace->put_off, Stop, i));
    if (!thread)
        g_array_set_size(trace->put_off, 0);
}

void trace_let_go(Trace *trace)
{
    serve(trace, true);
    trace->is_letting_go = trace->satisfied = true;
}

static void leave_engine(void *id, void *thread, void *data)
{
    Trace *trace = data;
    Stop stop = {STOP_SIGNAL, GPOINTER_TO_UINT(id)};
    if (trace->engine->accept && target_is_held(trace->target, stop.thread))
        trace->engine->accept(trace->engine, thread, &stop);
}

/* No thread may be left in code of the engine's, which has traps in it. */
static void try_to_detach(Trace *trace)
{
    target_hold_threads(trace->target, true);
    if (!target_is_still(trace->target))
        return;
    g_hash_table_foreach(trace->threads, leave_engine, trace);
    target_detach(trace->target);
    trace->is_detached = true;
}

static void dispatch(Trace *trace, Stop *stop)
{
    Thread *thread = g_hash_table_lookup(trace->threads, GUINT_TO_POINTER(stop->thread));
    if (stop->kind == STOP_THREAD_START)
        start_thread(trace, stop->thread);
    if (thread && trace->alone && thread != trace->alone && stop->kind != STOP_THREAD_EXIT) {
        g_array_append_vals(trace->put_off, stop, 1);
        return;
    }
    if (!thread || (trace->engine->accept && !trace->engine->accept(trace->engine, thread, stop)))
        return;
    if (stop->kind == STOP_FORK) {
        children_take_fork(trace, thread, stop->child.pid);
        return;
    }
    if (stop->kind == STOP_THREAD_EXIT) {
        end_thread(trace, thread);
        return;
    }
    if (stop->kind == STOP_RANDOM) {
        variation_take_stop(trace, thread, stop);
        return;
    }
    if (thread->is_child && stop->kind != STOP_EXEC) {
        target_continue(trace->target, thread->id);
        return;
    }

    thread->stop = *stop;
    if (stop->kind == STOP_LINKING && !trace->released)
        hooks_refresh(trace, thread);
    if (stop->kind == STOP_EXEC && target_is_remote(trace->target) && trace->result->modules->len) {
        give_up_at_exec(trace);
        release(trace);
    }
    if (stop->kind == STOP_EXEC && trace->released) {
        limits_restore(trace, target_pid(trace->target));
        trace->limit_excess = 0;
    }
    if (stop->kind == STOP_EXEC && !trace->released &&
        !start_program(trace, thread, stop->child.pid))
        return;
    if (stop->kind == STOP_SIGNAL && !signals_receive(trace, thread, stop->signal))
        return;
    if (!trace->released && !trace->engine->settle(trace->engine, thread, stop))
        return;
    if (stop->kind == STOP_SIGNAL)
        signals_quieten(trace, thread);
    if (is_to_be_left(trace) || trace->is_letting_go)
        return;
    if (stop->kind == STOP_REACHED && !target_is_remote(trace->target) &&
        !traps_repair(trace, thread))
        return;
    if (trace->satisfied) {
        release(trace);
        if (traps_resume(trace, thread))
            target_continue(trace->target, thread->id);
    } else {
        trace->engine->advance(trace->engine, thread);
    }
    thread->signal.resumed_at = g_get_monotonic_time();
    thread->signal.has_other_stops = stop->kind != STOP_SIGNAL;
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
    serve(trace, true);
    trace_cut_short(trace, "interrupted by SIG%s", sigabbrev_np(interrupt.signal));
    trace->satisfied = true;
    if (!interrupt.from_terminal && target_pid(trace->target))
        kill(target_pid(trace->target), interrupt.signal);
}

static bool run(Trace *trace, GError **error)
{
    const TraceOptions *options = trace->options;
    int64_t next_tick = 0;
    int64_t deadline = INT64_MAX;
    int patience = TICK_MS;
    for (Stop stop = {0}; stop.kind != STOP_EXIT;) {
        if (!target_wait(trace->target, patience, trace->wake_fd, &stop, error))
            return false;
        const int64_t now = g_get_monotonic_time();
        if (stop.kind == STOP_NONE || stop.kind == STOP_SIGNAL || now >= next_tick)
            take_interrupt(trace);
        if (trace->result->interrupt)
            deadline = MIN(deadline, now + GRACE_US);
        dispatch(trace, &stop);
        patience = serve(trace, now >= next_tick);
        if (children_tend(trace))
            patience = MIN(patience, SOON_MS);
        if (floods_tend(trace, trace->satisfied))
            patience = MIN(patience, 1);
        if (now >= deadline || is_to_be_left(trace))
            break;
        if (trace->satisfied && !trace->alone)
            release(trace);
        if (trace->is_letting_go && !trace->is_detached)
            try_to_detach(trace);
        if (now >= next_tick) {
            options->tick(options->tick_context);
            next_tick = now + TICK_MS * 1000;
        }
    }
    return true;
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
    g_autoptr(Target) target =
        target_start(options->gdb, &options->launch, code_decoder(code), error);
    if (!target)
        return false;
    Trace trace = {
        .options = options,
        .result = result,
        .sink = sink,
        .code = code,
        .convention = decoder_convention(code_decoder(code)),
        .target = target,
        .image = image_new(target, code),
        .hooks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .parked = g_ptr_array_new_with_free_func(switches_free_parked),
        .wake_fd = epoll_create1(EPOLL_CLOEXEC),
        .needs_order = sink->needs_order,
        .spawning.waiting = g_array_new(FALSE, FALSE, sizeof(Stop)),
        .sharers = g_array_new(FALSE, FALSE, sizeof(GPid)),
        .put_off = g_array_new(FALSE, FALSE, sizeof(Stop)),
        .whole_program = true,
    };
    for (uint32_t i = 0; i < options->choices->len; i++)
        trace.whole_program &= ((const Choice *)options->choices->pdata[i])->role != ROLE_CHOSEN;
    calls_move_filter(&trace, NULL);
    trace.engine = options->new_engine(&trace);
    target_report_children(target, children_take_free, &trace);
    if (options->follow)
        target_watch_forks(target);
    if (options->launch.has_seed)
        target_watch_random(target);
    struct epoll_event readable = {EPOLLIN};
    epoll_ctl(trace.wake_fd, EPOLL_CTL_ADD, options->interrupt_fd, &readable);
    if (trace.engine->wake_fd >= 0)
        epoll_ctl(trace.wake_fd, EPOLL_CTL_ADD, trace.engine->wake_fd, &readable);

    const bool sound = run(&trace, error);
    g_hash_table_foreach_remove(trace.threads, retire_thread, &trace);
    int signal_number = 0;
    const bool cut_short =
        is_to_be_killed(&trace) || (!options->launch.endpoint && (!sound || result->interrupt));
    result->exit_status = target_finish(target, cut_short, &signal_number);
    if (signal_number && options->launch.child.pid && trace.last_signal.signal)
        signal_number = trace.last_signal.signal;
    /* A death also ends the call that --calls waits for. */
    const bool died_counted = (result->ended_in_call || result->incomplete) && !result->interrupt &&
                              !(cut_short && signal_number == SIGKILL);
    if (sound && signal_number && (!trace.satisfied || died_counted))
        explain_death(&trace, signal_number);
    else if (sound && target_was_lost(target))
        give_up_at_exec(&trace);
    if (target_has_failed_call(target) && !result->incomplete)
        result->incomplete = g_strdup("tracing made a system call such as epoll_wait fail with "
                                      "EINTR, which cannot be undone on " HOST_ARCH);
    result->engine = trace.engine->name;
    variation_finish(&trace);

    trace.engine->free(trace.engine);
    close(trace.wake_fd);
    g_array_unref(trace.put_off);
    g_array_unref(trace.sharers);
    g_array_unref(trace.spawning.waiting);
    g_ptr_array_unref(trace.parked);
    g_hash_table_unref(trace.threads);
    g_hash_table_unref(trace.hooks);
    image_free(trace.image);
    return sound;
}

void trace_result_clear(TraceResult *result)
{
    g_free(result->incomplete);
    g_ptr_array_unref(result->notes);
    g_ptr_array_unref(result->modules);
}
