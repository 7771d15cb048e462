#include "driver/tracer/local/local_platform.h"

#include <elf.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/process.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/holding.h"
#include "driver/gdb/local/local.h"
#include "driver/gdb/local/optional_stops.h"
#include "driver/gdb/local/patches.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/startup.h"
#include "driver/gdb/target.h"
#include "driver/program/image/program_reader.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/initial_stack.h"
#include "driver/tracer/loading.h"
#include "driver/tracer/local/attached.h"
#include "driver/tracer/local/children.h"
#include "driver/tracer/local/floods.h"
#include "driver/tracer/local/modules.h"
#include "driver/tracer/local/sanitizer.h"
#include "driver/tracer/local/signals.h"
#include "driver/tracer/local/stacks.h"
#include "driver/tracer/nondeterminism.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/scopes/windows.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscalls/limits.h"
#include "driver/tracer/syscalls/seed.h"
#include "driver/tracer/syscalls/syscalls.h"
#include "driver/tracer/syscalls/traps.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

enum { SOON_MS = 5 };

static ImageSource begin(Trace *trace)
{
    target_report_children(trace->target, children_take_detached, trace);
    if (trace->options->follow || trace->options->launch.pid)
        target_watch_forks(trace->target);
    if (trace->options->launch.has_seed)
        target_watch_random(trace->target);
    return (ImageSource){trace, trace_read_memory, .finds_rseq = true};
}

static void finish(Trace *trace)
{
    if (trace->options->launch.pid)
        attached_finish(trace);
}

static void end(Trace *trace)
{
    if (trace->windows.is_open && !trace->counting_ended)
        trace_note(trace, "the last window was still open when the program ended");
    if (target_has_failed_call(trace->target) && !trace->result->incomplete)
        trace->result->incomplete =
            g_strdup("tracing made a system call such as epoll_wait fail with "
                     "EINTR, which cannot be undone on " HOST_ARCH);
}

static void start_thread(Trace *trace, Thread *thread)
{
    const uint64_t process =
        trace->has_shared_tls ? procfs_status_number(target_task(trace->target, thread->id), "Tgid")
                              : 0;
    thread->is_child = trace->has_shared_tls && process != (uint64_t)target_pid(trace->target);
    trace->result->has_children |= thread->is_child;
    /* The threads of a counted thread are counted from their first instruction, if they run one. */
    const bool is_awaited = trace->whole_program && !trace->windows.are_used &&
                            trace->regions > 0 && !trace->has_early_threads;
    trace->has_early_threads |= thread->id > 1 && !is_awaited;
    if (!thread->is_child && !is_awaited)
        trace_emit(trace, &(Event){.kind = EVENT_THREAD_START, .thread = thread->id});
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
    Target *target = trace->target;
    trace->spawning = (Spawning){.waiting = g_array_set_size(trace->spawning.waiting, 0)};
    trace->has_shared_tls = trace->is_exiting = false;
    g_array_set_size(trace->vm_children, 0);
    syscalls_start_program(trace);
    traps_start_program(trace, thread);
    if (!is_forked)
        check_privileges(trace);
    /* The first step only leaves the execve call. */
    const bool has_left =
        is_forked || (target_step_now(target, thread->id) && host_ready_step(target, thread->id));
    target_defer_signals(target, true); /* A forked child has its parent's handlers. */
    if (!is_forked)
        seed_start_program(trace, thread);
    loading_start_program(trace, thread, is_forked);
    if (!is_forked)
        target_watch_linking(target, target_auxv(target, thread->id, AT_BASE) != 0);
    limits_start_program(trace);
    if (!is_forked && !trace->options->launch.randomise)
        initial_stack_move(trace, thread, stacks_tell_kernel);
    target_defer_signals(target, false);
    const uint8_t sp = trace->convention->sp;
    const Registers *registers = target_registers(target, thread->id, REGISTER_BIT(sp));
    thread->has_storage = false;
    if (registers)
        stacks_find(trace, thread, target_pid(target), registers->general[sp], 0);
    return registers && has_left;
}

static void hook_module(Trace *trace, const Module *module)
{
    children_hook_module(trace, module);
    variation_hook_module(trace, module, module->is_vdso);
    syscalls_hook_module(trace, module);
    sanitizer_hook_module(trace, module);
}

static void unhook_module(Trace *trace, const Module *module)
{
    target_forget_patches(trace->target, module->start, module->end);
    syscalls_unwatch_code(trace, module->start, module->end);
}

static bool handle_hook(Trace *trace, Thread *thread, const Hook *hook)
{
    if (hook->is_program_entry) {
        target_watch_linking(trace->target, false);
        stacks_find_storage(trace, thread);
    }
    if (hook->spawns && !children_expect(trace, thread))
        return false;
    sanitizer_handle_hook(trace, hook);
    return true;
}

static bool take_stop(Trace *trace, Thread *thread, const Stop *stop)
{
    if (stop->kind == STOP_ATTACH && !trace->is_set_up) {
        attached_start(trace, thread);
        return false;
    }
    if (stop->kind == STOP_FORK) {
        children_take_fork(trace, thread, stop->child.pid);
        return false;
    }
    if (stop->kind == STOP_RANDOM) {
        seed_take_stop(trace, thread, stop);
        return false;
    }
    if (thread->is_child && stop->kind != STOP_EXEC) {
        target_continue(trace->target, thread->id);
        return false;
    }
    thread->stop = *stop;
    if (stop->kind == STOP_LINKING && !trace->released)
        loading_refresh(trace, thread);
    if (stop->kind == STOP_EXEC && trace->released) {
        limits_restore(trace, target_pid(trace->target));
        trace->limit_excess = 0;
    }
    return stop->kind != STOP_SIGNAL || signals_receive(trace, thread, stop->signal);
}

static bool finish_stop(Trace *trace, Thread *thread)
{
    return thread->stop.kind != STOP_REACHED || traps_repair(trace, thread);
}

static void leave_engine(void *id, void *thread, void *data)
{
    Trace *trace = data;
    Stop stop = {STOP_SIGNAL, GPOINTER_TO_UINT(id)};
    if (trace->engine->accept && target_is_held(trace->target, stop.thread))
        trace->engine->accept(trace->engine, thread, &stop);
}

/* No thread may be left in the engine's own code, which has traps in it. */
static void try_to_detach(Trace *trace)
{
    target_hold_threads(trace->target, true);
    if (!target_is_still(trace->target))
        return;
    g_hash_table_foreach(trace->threads, leave_engine, trace);
    target_detach(trace->target);
    trace->is_detached = true;
}

static int poll_platform(Trace *trace)
{
    int timeout_ms = children_poll(trace) ? SOON_MS : INT_MAX;
    timeout_ms = windows_poll(trace) ? 1 : timeout_ms;
    if (trace->wants_detach && trace->options->launch.pid) {
        attached_try_to_leave(trace);
        return 1;
    }
    if (trace->wants_detach && !trace->is_detached)
        try_to_detach(trace);
    return floods_poll(trace, trace->counting_ended) ? 1 : timeout_ms;
}

/* No breakpoint is left to stop a thread at LeakSanitizer's check, so if there will be one, all
 * threads are held until GDB has detached. */
static void release(Trace *trace)
{
    if (!trace->result->interrupt && sanitizer_will_check(trace)) {
        target_hold_threads(trace->target, true);
        trace->wants_detach = true;
    }
    target_clear_breakpoints(trace->target, 0, UINT64_MAX);
    target_remove_patches(trace->target, 0, UINT64_MAX);
}

static void run_freely(Trace *trace, Thread *thread)
{
    if (traps_resume(trace, thread))
        target_continue(trace->target, thread->id);
}

const Platform local_platform = {
    .backend = &local_backend,
    .knows_stacks = true,
    .begin = begin,
    .finish = finish,
    .end = end,
    .start_thread = start_thread,
    .retire_thread = floods_retire,
    .start_program = start_program,
    .find_modules = local_find_modules,
    .hook_module = hook_module,
    .unhook_module = unhook_module,
    .handle_hook = handle_hook,
    .enter_wrapper = syscalls_enter_wrapper,
    .find_stack = stacks_find_own,
    .is_handler_exit = host_is_handler_exit,
    .take_stop = take_stop,
    .finish_stop = finish_stop,
    .poll = poll_platform,
    .release = release,
    .run_freely = run_freely,
};
