#include "driver/gdb/local/local.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "driver/gdb/backend.h"
#include "driver/gdb/breakpoints.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/process.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/attaching.h"
#include "driver/gdb/local/breakpoints.h"
#include "driver/gdb/local/ending.h"
#include "driver/gdb/local/holding.h"
#include "driver/gdb/local/memory.h"
#include "driver/gdb/local/optional_stops.h"
#include "driver/gdb/local/restoring.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/stops.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "driver/util/address_tree.h"
#include "driver/util/host_facts.h"

enum { ATTACH_US = 30 * G_USEC_PER_SEC };

static const char *const native_settings[] = {
    "-gdb-set non-stop on", /* All-stop mode loses steps when another thread hits a breakpoint. */
    "-gdb-set sysroot /dev/null", /* GDB then finds no library, and so loads no symbols. */
    "-gdb-set auto-solib-add off",
    "-interpreter-exec console \"handle all stop pass\"",
    "-interpreter-exec console \"handle SIGINT stop pass\"",
    "-interpreter-exec console \"catch exec\"",
};

static void attach(Target *target)
{
    g_autofree char *command = g_strdup_printf("-target-attach %d", process_pid(target->process));
    g_autoptr(GError) cause = NULL;
    mi_record_free(mi_session_command(target->session, command, &cause));
    if (g_error_matches(cause, MI_ERROR, MI_ERROR_COMMAND))
        target_fail(target,
                    "GDB may not trace the program (%s). In a container, add --cap-add=SYS_PTRACE; "
                    "elsewhere, set kernel.yama.ptrace_scope to 0 or 1 with sysctl, and do not run "
                    "stepcount under another tracer",
                    g_strdelimit(cause->message, "\n", ' '));
    else if (cause)
        target_fail_with(target, cause);

    while (!target->error && target_pump(target, 0, -1))
        continue;
    target_await(target, 1, ATTACH_US);
    if (target->stops->len != 2)
        target_fail(target, "GDB did not stop the program; try another GDB with --gdb PATH");
    /* Only the thread's start is reported, and not the stop for attaching. */
    g_array_set_size(target->stops, 1);
}

static void check_kernel(Target *target)
{
    struct utsname system;
    if (host.oldest_kernel && uname(&system) == 0 &&
        strverscmp(system.release, host.oldest_kernel) < 0)
        target_fail(target, "exact stepping on %s takes Linux %s or later, and this is %s",
                    HOST_ARCH, host.oldest_kernel, system.release);
}

static void start(Target *target, const char *gdb)
{
    target->local = g_new(LocalState, 1);
    *target->local =
        (LocalState){-1,
                     address_tree_new(),
                     address_tree_new(),
                     address_tree_new(),
                     .filters = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                     .setup_signals = g_array_new(FALSE, FALSE, sizeof(int)),
                     .first_masks = g_array_new(FALSE, FALSE, sizeof(FirstMask)),
                     .used_scratch = address_tree_new()};
    target->threads_die_unannounced = true;
    const Launch *launch = target->launch;
    check_kernel(target);
    for (size_t i = 0; i < G_N_ELEMENTS(native_settings); i++)
        target_command(target, 0, "%s", native_settings[i]);
    if (launch->pid) {
        attaching_connect(target);
        return;
    }
    if (!target->error && launch->child.pid)
        target->process = process_adopt(&launch->child, &target->error);
    else if (!target->error)
        target->process = process_fork(launch, mi_session_pid(target->session), &target->error);
    target->pid = target->process ? process_pid(target->process) : 0;
    if (!target->error)
        attach(target);
    target->local->executed = target->local->is_adopted = target->local->is_waking =
        launch->child.pid;
    if (target_learn_registers(target, host.own_register) &&
        (!target->local->is_adopted || launch->child.shares_memory))
        target_continue(target, 1);
    else
        target_repeat_stop(target, &(Stop){STOP_EXEC, 1, .child = launch->child});
    if (!target->error)
        process_release(target->process);
}

/* Only GDB learns which signal has ended an attached process, and says so after the end itself. */
static void let_go(Target *target)
{
    enum { LAST_RECORD_MS = 200 };
    while (target->exited && target->local->was_killed && !target->local->fatal_signal &&
           target_pump(target, LAST_RECORD_MS, -1))
        continue;
    if (target->exited || target->is_detached || target->threads_seen == 0)
        return;
    mi_record_free(mi_session_command(target->session, "-target-detach", NULL));
    g_clear_pointer(&target->session, mi_session_free);
    restoring_rescue(target);
}

static void disconnect(Target *target, bool kills)
{
    if (target->launch->pid)
        let_go(target);
    if (target->process && !target->exited)
        kill(target_pid(target), SIGKILL);
}

static int finish(Target *target, bool kill, int *signal_number)
{
    if (target->launch->pid) {
        *signal_number = target->local->fatal_signal;
        return *signal_number ? 128 + *signal_number : target->local->exit_status;
    }
    const int status = process_reap(target->process, signal_number);
    if (target->local->is_adopted)
        *signal_number = target->local->was_killed ? SIGKILL : 0;
    else if (kill)
        process_kill_orphans(target->process);
    return status;
}

static void free_local(Target *target)
{
    if (target->local->memory >= 0)
        close(target->local->memory);
    g_tree_unref(target->local->patches);
    g_tree_unref(target->local->old_patches);
    g_tree_unref(target->local->old_breakpoints);
    g_ptr_array_unref(target->local->filters);
    g_array_unref(target->local->setup_signals);
    g_array_unref(target->local->first_masks);
    g_tree_unref(target->local->used_scratch);
    g_free(target->local);
}

/* After an exec, GDB may stop the program without saying so. */
static void note_silent_exec(Target *target)
{
    g_autoptr(MiRecord) result = target_query(target, 0, "-thread-info");
    const MiValue *list = result ? mi_member(&result->results, "threads") : NULL;
    if (list && list->first)
        target_note_stop(target, list->first, "id", "exec");
}

static void note_child(Target *target, const char *text)
{
    const Child child = {(GPid)g_ascii_strtoll(strrchr(text, ' '), NULL, 10),
                         strstr(text, "vfork") != NULL};
    if (target->local->take_child)
        target->local->take_child(target->local->take_child_context, child);
    if (child.shares_memory)
        target_end_vfork(target);
}

/* GDB names a new thread's task in the record after the one that announces the thread. Asking for
 * it later would have GDB go through all threads. */
static void note_task(Target *target, const MiRecord *record)
{
    static const char prefix[] = "[New LWP ";
    TargetThread *thread = target_thread(target, (uint32_t)target->local->announced_thread);
    if (thread && record->kind == MI_CONSOLE && g_str_has_prefix(record->text, prefix))
        thread->task = (GPid)g_ascii_strtoll(record->text + strlen(prefix), NULL, 10);
    target->local->announced_thread = 0;
    if (mi_record_is(record, MI_NOTIFY, "thread-created"))
        mi_number(&record->results, "id", &target->local->announced_thread);
}

static bool note_record(Target *target, const MiRecord *record)
{
    note_task(target, record);
    uint64_t id = 0;
    if (mi_record_is(record, MI_NOTIFY, "thread-exited") &&
        mi_number(&record->results, "id", &id)) {
        const TargetThread *thread = target_thread(target, (uint32_t)id);
        target->local->threads_in_place -= thread && thread->in_place;
    } else if (mi_record_is(record, MI_NOTIFY, "thread-group-exited")) {
        ending_note_record(target, record);
    } else if (mi_record_is(record, MI_EXEC, "stopped") &&
               g_strcmp0(mi_text(&record->results, "reason"), "exited-signalled") == 0) {
        target->local->fatal_signal = target_signal_named(mi_text(&record->results, "signal-name"));
    } else if (record->kind == MI_CONSOLE && strstr(record->text, "is executing new program")) {
        target->local->is_executing = true;
    } else if (record->kind == MI_CONSOLE && strstr(record->text, "fork from child process")) {
        note_child(target, record->text);
    } else if (record->kind == MI_LOG && strstr(record->text, "Cannot insert breakpoint") &&
               target->local->is_executing) {
        note_silent_exec(target); /* GDB has tried the old program's breakpoints on the new one. */
    }
    return false;
}

/* GDB cannot always tell its own traps from a SIGTRAP of the program's. */
static void correct_trap(Target *target, TargetThread *thread, Stop *stop)
{
    const uint64_t trap = thread->stop_pc - host.breakpoint.size;
    if (stop->kind == STOP_REACHED && target->local->checks_steps && thread->steps &&
        target_signal_code(target, stop->thread) <= SI_USER) {
        *stop = (Stop){STOP_SIGNAL, stop->thread, SIGTRAP};
        thread->takes_trap = true;
    } else if (stop->signal == SIGTRAP && !thread->steps && host.trap_completes &&
               target_has_trap_byte(target, trap) &&
               target_set_register(target, stop->thread, TARGET_PC, trap)) {
        /* Only one SIGTRAP can be pending, so the breakpoint's has merged with a blocked one. */
        *stop = (Stop){STOP_REACHED, stop->thread, .took_trap = true};
        thread->takes_trap = false;
    }
}

static bool is_own_trap(Target *target, const TargetThread *thread, uint32_t id)
{
    const int code = target_signal_code(target, id);
    if (code <= SI_USER)
        return false;
    return target_has_breakpoint(target, thread->stop_pc) || (thread->steps && code != SI_KERNEL);
}

static bool is_at_event(Target *target, uint32_t id, int event)
{
    return target_signal_code(target, id) == (SIGTRAP | event << 8);
}

/* Once GDB has been asked to stop a thread, it reports the trap of its own step or breakpoint as a
 * signal, and a fork or an exec as the stop that it was asked for. */
static void find_cause(Target *target, TargetThread *thread, Stop *stop)
{
    const uint32_t id = stop->thread;
    if (stop->signal == SIGTRAP && is_own_trap(target, thread, id)) {
        *stop = (Stop){STOP_INTERRUPT, id};
        thread->signal = 0;
        thread->takes_trap = false;
    } else if (stop->kind == STOP_INTERRUPT && target->local->is_executing &&
               is_at_event(target, id, PTRACE_EVENT_EXEC)) {
        stop->kind = STOP_EXEC;
    } else if (stop->kind == STOP_INTERRUPT && target->local->watches_forks &&
               is_at_event(target, id, PTRACE_EVENT_FORK)) {
        const GPid child = procfs_last_child(target_task(target, id));
        *stop = child ? (Stop){STOP_FORK, id, .child.pid = child} : *stop;
    }
}

static bool note_interrupt(Target *target, TargetThread *thread, Stop *stop, bool pauses)
{
    const bool is_alive = host_undo_interruption(target, stop->thread);
    /* GDB would step over a breakpoint that the thread was just about to reach. */
    if (!thread->steps && target_has_breakpoint(target, thread->stop_pc)) {
        stop->kind = STOP_REACHED;
        return is_alive;
    }
    if (pauses) {
        stop->kind = STOP_PAUSE;
        return is_alive;
    }
    thread->is_held = is_alive;
    target_resume_held(target); /* The interrupt may have come after the hold had ended. */
    return false;
}

static bool note_stop(Target *target, Stop *stop)
{
    TargetThread *thread = target_thread(target, stop->thread);
    if (thread->is_interrupted || stop->kind == STOP_INTERRUPT)
        find_cause(target, thread, stop);
    const bool pauses = thread->is_pausing;
    thread->is_interrupted = thread->is_pausing = false;
    if (stop->kind == STOP_EXEC) {
        thread->task = 0;
        target->local->is_executing = false;
    }
    if (stop->kind == STOP_FORK)
        local_breakpoints_clear_child(target, stop->child.pid);
    if (target->local->is_waking && (stop->signal == SIGSTOP || stop->signal == SIGCONT)) {
        target->local->is_waking = stop->signal != SIGCONT;
        target_drop_signal(target, stop->thread);
        target_resume_again(target, stop->thread);
        return false;
    }
    /* The stop for attaching has no reason. */
    if (target->local->is_attaching && stop->kind == STOP_REACHED && !thread->steps)
        stop->kind = STOP_INTERRUPT;
    correct_trap(target, thread, stop);
    if (thread->in_place && --target->local->threads_in_place == 0)
        target_command(target, 0, "-gdb-set displaced-stepping auto");
    thread->in_place = false;
    return stop->kind != STOP_INTERRUPT || note_interrupt(target, thread, stop, pauses);
}

static void check(Target *target)
{
    if (target->local->holds_until && g_get_monotonic_time() > target->local->holds_until)
        target_end_vfork(target);
    ending_check(target);
}

static void report_stop(Target *target, const Stop *stop)
{
    if (stop->kind == STOP_EXIT && !target->local->executed)
        process_explain_failed_exec(target->process, &target->error);
    if (stop->kind != STOP_EXEC)
        return;
    target->local->executed = true;
    target_clear_breakpoints(target, 0, UINT64_MAX);
    /* GDB 18 would go on stepping over breakpoints in a buffer at the old program's entry point. */
    target_command(target, 0, "-file-symbol-file");
    target->local->scratch = 0;
    local_memory_open(target);
    const GArray *inherited = stop->child.patches;
    for (uint32_t i = 0; inherited && i < inherited->len; i++) {
        const Patch *patch = &g_array_index(inherited, Patch, i);
        target_write(target, patch->address, patch->original, patch->size);
    }
}

/* GDB makes no displaced step while it delivers a signal, but leaves the breakpoint in place.
 * After a signal that has no handler and does not kill, such as SIGSTOP, the thread therefore hits
 * the breakpoint without having moved. */
static bool signal_causes_rehit(Target *target, uint32_t id)
{
    const int signal = target_thread(target, id)->signal;
    return signal && signal != SIGTRAP && target_has_breakpoint(target, target_pc(target, id)) &&
           !procfs_catches_signal(target_task(target, id), signal);
}

static uint32_t prepare_resume(Target *target, uint32_t id, uint32_t steps,
                               const uint64_t *addresses, size_t count)
{
    TargetThread *thread = target_thread(target, id);
    const uint64_t pc = target_pc(target, id);
    const bool on_breakpoint = target_has_breakpoint(target, pc);
    thread->will_rehit = on_breakpoint && pc != thread->stop_pc;
    if (!on_breakpoint || !host_copy_would_be_wrong(target, pc)) {
        /* GDB's first step from a hardware breakpoint sometimes ends without having moved. */
        const Breakpoint *breakpoint = g_tree_lookup(target->breakpoints, GSIZE_TO_POINTER(pc));
        const bool rehits = (steps && breakpoint && breakpoint->is_hardware) ||
                            ((steps || count) && signal_causes_rehit(target, id));
        thread->will_rehit |= rehits;
        /* Only after a single step does the same pc show that the thread has not moved. */
        return target->local->checks_steps || rehits ? MIN(steps, 1) : steps;
    }
    /* With displaced stepping off, GDB interrupts the other threads' system calls, so it is only
     * off for this one step. */
    target_command(target, 0, "-gdb-set displaced-stepping off");
    thread->in_place = true;
    target->local->threads_in_place++;
    return 1;
}

static bool pass_over_signal(Target *target, const Stop *stop)
{
    if (target_drop_ignored(target, stop->thread, stop->signal))
        return true;
    /* A signal that comes again after it was deferred may be a fault of the instruction itself. */
    for (uint32_t i = 0; target->local->deferred && i < target->local->deferred->len; i++)
        if (g_array_index(target->local->deferred, int, i) == stop->signal &&
            target_signal_code(target, stop->thread) > 0)
            return false;
    if (target->local->deferred) {
        g_array_append_val(target->local->deferred, stop->signal);
        target_drop_signal(target, stop->thread);
    }
    return target->local->deferred != NULL;
}

static uint64_t auxv(Target *target, uint32_t thread, uint64_t type)
{
    return procfs_auxv(thread ? target_task(target, thread) : target_pid(target), type);
}

const Backend local_backend = {
    .connect = start,
    .disconnect = disconnect,
    .finish = finish,
    .free = free_local,
    .note_record = note_record,
    .note_stop = note_stop,
    .check = check,
    .report_stop = report_stop,
    .prepare_resume = prepare_resume,
    .pass_over_signal = pass_over_signal,
    .read = local_memory_read,
    .write = local_memory_write,
    .insert_breakpoint = local_breakpoint_insert,
    .delete_breakpoint = local_breakpoint_delete,
    .auxv = auxv,
};
