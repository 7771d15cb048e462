/* Starts GDB and the program, runs commands, and turns GDB's records into a queue of stops. */
#include "driver/gdb/target_private.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "driver/gdb/host_facts.h"
#include "driver/gdb/procfs.h"
#include "driver/gdb/remote/remote.h"

enum {
    DYING_THREAD_US = 5 * G_USEC_PER_SEC,
    ATTACH_US = 30 * G_USEC_PER_SEC,
    UNREPORTED_END_US = G_USEC_PER_SEC / 2,
    DETACHED_POLL_US = 5000,
    LOOK_US = UNREPORTED_END_US / 5,
};

static const char *const gdb_arguments[] = {"--readnever", "-iex", "set auto-load off", NULL};

static const char *const gdb_settings[] = {
    "-gdb-set mi-async on",
    "-gdb-set confirm off",
    "-gdb-set breakpoint always-inserted on",
};

static const char *const native_settings[] = {
    "-gdb-set non-stop on",       /* all-stop loses steps when another thread hits a breakpoint */
    "-gdb-set sysroot /dev/null", /* no file can be found under it */
    "-gdb-set auto-solib-add off",
    "-interpreter-exec console \"handle all stop pass\"",
    "-interpreter-exec console \"handle SIGINT stop pass\"",
    "-interpreter-exec console \"catch exec\"",
};

TargetThread *target_thread(Target *target, uint32_t thread)
{
    return g_hash_table_lookup(target->threads, GUINT_TO_POINTER(thread));
}

void target_fail(Target *target, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!target->error)
        target->error = g_error_new_valist(TARGET_ERROR, TARGET_ERROR_FAILED, format, arguments);
    va_end(arguments);
}

void target_fail_with(Target *target, const GError *cause)
{
    static const char *const remedies[] = {
        [MI_ERROR_START] = "; install GDB (apt install gdb), or name one with --gdb PATH",
        [MI_ERROR_LOST] = "; run again, or try another GDB with --gdb PATH",
        [MI_ERROR_COMMAND] = "",
    };
    target->is_refused |= !target->error && cause->code == MI_ERROR_COMMAND;
    target_fail(target, "%s%s", cause->message, remedies[cause->code]);
}

MiRecord *target_query(Target *target, uint32_t thread, const char *format, ...)
{
    TargetThread *subject = target_thread(target, thread);
    if (target->error || target->exited || (thread && (!subject || subject->refusal)))
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GError) cause = NULL;
    MiRecord *result = mi_session_command(target->session, command, &cause);
    if (result)
        return result;
    if (cause->code == MI_ERROR_COMMAND)
        g_prefix_error(&cause, "GDB refused '%s': ", command);
    if (cause->code == MI_ERROR_COMMAND && subject && !target->remote) {
        subject->refusal = g_steal_pointer(&cause);
        subject->refused_at = g_get_monotonic_time();
        target->threads_refused++;
    } else {
        target_fail_with(target, cause);
    }
    return NULL;
}

bool target_succeeded(MiRecord *result)
{
    const bool succeeded = result != NULL;
    mi_record_free(result);
    return succeeded;
}

static void free_thread(void *data)
{
    TargetThread *thread = data;
    g_clear_error(&thread->refusal);
    g_free(thread);
}

static void note_thread(Target *target, const MiRecord *record, StopKind kind)
{
    uint64_t id = 0;
    mi_number(&record->results, "id", &id);
    if (kind == STOP_THREAD_START) {
        TargetThread *thread = g_new(TargetThread, 1);
        *thread = (TargetThread){.running = true};
        g_hash_table_insert(target->threads, GSIZE_TO_POINTER(id), thread);
        target->threads_seen++;
    } else {
        const TargetThread *thread = target_thread(target, (uint32_t)id);
        if (!thread)
            return;
        target->threads_refused -= thread->refusal != NULL;
        target->threads_in_place -= thread->in_place;
        g_hash_table_remove(target->threads, GSIZE_TO_POINTER(id));
    }
    const Stop stop = {.kind = kind, .thread = (uint32_t)id};
    g_array_append_val(target->stops, stop);
}

/* A GDB that is told to quit lets the program go, and reports that in the same way. */
static void note_end(Target *target, const MiRecord *record)
{
    target->was_killed = !mi_member(&record->results, "exit-code");
    target->exited = !procfs_is_alive(target_pid(target));
    if (target->exited)
        target_repeat_stop(target, &(Stop){.kind = STOP_EXIT});
    else
        target_fail(target, "GDB let go of the program unexpectedly; run again");
}

void target_note_record(Target *target, const MiRecord *record)
{
    if (target->remote && remote_note_record(target, record))
        return;
    if (mi_record_is(record, MI_EXEC, "stopped")) {
        target_note_stop(target, record);
    } else if (mi_record_is(record, MI_NOTIFY, "thread-created")) {
        note_thread(target, record, STOP_THREAD_START);
    } else if (mi_record_is(record, MI_NOTIFY, "thread-exited")) {
        note_thread(target, record, STOP_THREAD_EXIT);
    } else if (mi_record_is(record, MI_NOTIFY, "thread-group-exited")) {
        note_end(target, record);
    } else if (record->kind == MI_CONSOLE && strstr(record->text, "is executing new program")) {
        target->is_executing = true;
    } else if (record->kind == MI_CONSOLE && strstr(record->text, "fork from child process")) {
        const Child child = {(GPid)g_ascii_strtoll(strrchr(record->text, ' '), NULL, 10),
                             strstr(record->text, "vfork") != NULL};
        if (target->take_child)
            target->take_child(target->take_child_context, child);
        if (child.shares_memory)
            target_end_vfork(target);
    } else if (record->kind == MI_LOG && strstr(record->text, "Cannot insert breakpoint") &&
               target->is_executing) {
        target_note_exec(target); /* it has tried the old program's breakpoints on the new */
    }
}

bool target_pump(Target *target, int timeout_ms, int wake_fd)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(MiRecord) record = mi_session_next(target->session, timeout_ms, wake_fd, &cause);
    if (cause)
        target_fail_with(target, cause);
    if (record)
        target_note_record(target, record);
    return record != NULL;
}

void target_await(Target *target, uint32_t thread, int64_t timeout_us)
{
    const int64_t deadline = g_get_monotonic_time() + timeout_us;
    for (const TargetThread *subject; (subject = target_thread(target, thread));) {
        if (!subject->running || subject->refusal || target->error)
            return;
        if (!target_pump(target, 50, -1) && g_get_monotonic_time() > deadline)
            return;
    }
}

static void check_refusal(void *id, void *value, void *target)
{
    const TargetThread *thread = value;
    if (thread->refusal && g_get_monotonic_time() - thread->refused_at > DYING_THREAD_US)
        target_fail_with(target, thread->refusal);
}

/* Whether GDB has failed only because the program was ending. */
static bool failed_of_death(Target *target)
{
    const int64_t now = g_get_monotonic_time();
    const bool has_crashed = strstr(target->error->message, "internal-error");
    if (!target->is_refused && !has_crashed && now - target->vfork_at >= UNREPORTED_END_US)
        return false;
    /* Threads that have been killed take a moment to go. */
    const bool is_dying = strstr(target->error->message, strerrordesc_np(ESRCH));
    while (procfs_is_alive(target_pid(target))) {
        if (!is_dying || g_get_monotonic_time() - now > DYING_THREAD_US)
            return false;
        g_usleep(1000);
    }
    return true;
}

/* One look would not do: an exec can hide the thread that makes it for a moment. */
static bool is_long_dead(Target *target)
{
    const int64_t now = g_get_monotonic_time();
    if (now - target->looked_at < LOOK_US)
        return false;
    target->looked_at = now;
    if (procfs_is_alive(target_pid(target)))
        target->dead_at = 0;
    else if (!target->dead_at)
        target->dead_at = now;
    return target->dead_at && now - target->dead_at >= UNREPORTED_END_US;
}

/* If the program ends during a vfork, or just as one of its threads stops, GDB may fail, die, or
 * never say so. */
static void notice_unreported_end(Target *target)
{
    if (target->exited || !(target->error ? failed_of_death(target)
                                          : target->stops->len == 0 && is_long_dead(target)))
        return;
    g_clear_error(&target->error);
    target->exited = true;
    target_repeat_stop(target, &(Stop){.kind = STOP_EXIT});
}

static Stop wait_detached(Target *target)
{
    g_usleep(DETACHED_POLL_US);
    target->exited = !procfs_is_alive(target_pid(target));
    return (Stop){.kind = target->exited ? STOP_EXIT : STOP_NONE};
}

bool target_wait(Target *target, int timeout_ms, int wake_fd, Stop *stop, GError **error)
{
    if (target->is_detached) {
        *stop = wait_detached(target);
        return true;
    }
    while (!target->error && target->stops->len == 0 && target_pump(target, timeout_ms, wake_fd))
        continue;
    if (target->holds_until && g_get_monotonic_time() > target->holds_until)
        target_end_vfork(target);
    if (target->threads_refused && target->stops->len == 0)
        g_hash_table_foreach(target->threads, check_refusal, target);
    if (target->remote)
        remote_check(target);
    else
        notice_unreported_end(target);
    if (target->error) {
        g_propagate_error(error, g_error_copy(target->error));
        return false;
    }
    *stop = (Stop){.kind = STOP_NONE};
    if (target->stops->len > 0) {
        *stop = g_array_index(target->stops, Stop, 0);
        g_array_remove_index(target->stops, 0);
    }
    if (stop->kind == STOP_EXIT && !target->executed) {
        process_explain_failed_exec(target->process, error);
        return false;
    }
    if (stop->kind == STOP_EXEC && !target->remote) {
        target->executed = true;
        target_reset_memory(target, stop->thread);
        const GArray *inherited = stop->child.patches;
        for (uint32_t i = 0; inherited && i < inherited->len; i++) {
            const Patch *patch = &g_array_index(inherited, Patch, i);
            target_write(target, patch->address, patch->original, patch->size);
        }
    }
    return true;
}

void target_repeat_stop(Target *target, const Stop *stop)
{
    g_array_append_vals(target->stops, stop, 1);
}

GPid target_task(Target *target, uint32_t thread)
{
    TargetThread *subject = target_thread(target, thread);
    if (!subject || subject->task || target->remote)
        return subject ? subject->task : 0;
    g_autoptr(MiRecord) result = target_query(target, thread, "-thread-info %u", thread);
    const MiValue *list = result ? mi_member(&result->results, "threads") : NULL;
    /* "process 12" or "LWP 13" */
    const char *name = list ? mi_text(list->first, "target-id") : NULL;
    if (name && strrchr(name, ' '))
        subject->task = (GPid)g_ascii_strtoll(strrchr(name, ' '), NULL, 10);
    return subject->task;
}

void target_watch_linking(Target *target, bool watch)
{
    if (target->linking_catchpoint)
        target_command(target, 0, "-break-delete %" PRIu64, target->linking_catchpoint);
    target->linking_catchpoint = 0;
    if (!watch || target->remote)
        return;
    /* Thread-local storage is laid out when all libraries are known, and ifunc resolvers need it.
     */
    target_command(target, 0, "-interpreter-exec console \"catch syscall %d\"", host.linking_call);
    g_autoptr(MiRecord) result = target_query(target, 0, "-data-evaluate-expression $bpnum");
    if (result)
        mi_number(&result->results, "value", &target->linking_catchpoint);
}

void target_report_children(Target *target, void (*take)(void *context, Child child), void *context)
{
    target->take_child = take;
    target->take_child_context = context;
}

void target_watch_random(Target *target)
{
    target_command(target, 0, "-interpreter-exec console \"catch syscall %d\"", SYS_getrandom);
}

void target_detach(Target *target)
{
    target->is_detached = target_command(target, 0, "-target-detach");
}

void target_watch_forks(Target *target)
{
    target_command(target, 0, "-interpreter-exec console \"catch fork\"");
}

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
    g_array_set_size(target->stops, 1); /* the thread's start */
}

static int compare_addresses(const void *a, const void *b, void *unused)
{
    return (a > b) - (a < b);
}

static void check_kernel(Target *target)
{
    struct utsname system;
    if (host.oldest_kernel && uname(&system) == 0 &&
        strverscmp(system.release, host.oldest_kernel) < 0)
        target_fail(target, "exact stepping on %s takes Linux %s or later, and this is %s",
                    HOST_ARCH, host.oldest_kernel, system.release);
}

static void start_native(Target *target)
{
    const Launch *launch = target->launch;
    check_kernel(target);
    for (size_t i = 0; i < G_N_ELEMENTS(native_settings); i++)
        target_command(target, 0, "%s", native_settings[i]);
    if (!target->error && launch->child.pid)
        target->process = process_adopt(&launch->child, &target->error);
    else if (!target->error)
        target->process = process_fork(launch, mi_session_pid(target->session), &target->error);
    if (!target->error)
        attach(target);
    target->executed = target->is_adopted = target->is_waking = launch->child.pid;
    if (target_learn_registers(target) && (!target->is_adopted || launch->child.shares_memory))
        target_continue(target, 1);
    else
        target_repeat_stop(target, &(Stop){STOP_EXEC, 1, .child = launch->child});
    if (!target->error)
        process_release(target->process);
}

Target *target_start(const char *gdb, const Launch *launch, const Decoder *decoder, GError **error)
{
    g_autoptr(Target) target = g_new(Target, 1);
    *target = (Target){
        .launch = launch,
        .machine = machine_named(decoder_arch(decoder)),
        .convention = decoder_convention(decoder),
        .stops = g_array_new(FALSE, FALSE, sizeof(Stop)),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .breakpoints = g_tree_new_full(compare_addresses, NULL, NULL, g_free),
        .patches = g_tree_new_full(compare_addresses, NULL, NULL, g_free),
        .old_patches = g_tree_new_full(compare_addresses, NULL, NULL, g_free),
        .filters = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .memory = -1,
    };
    g_autoptr(GError) cause = NULL;
    target->session = mi_session_start(gdb, gdb_arguments, &cause);
    if (cause && strcmp(target->machine->arch, HOST_ARCH) != 0)
        target_fail(target, "%s; a program for %s takes gdb-multiarch (apt install gdb-multiarch)",
                    cause->message, target->machine->arch);
    else if (cause)
        target_fail_with(target, cause);
    for (size_t i = 0; i < G_N_ELEMENTS(gdb_settings); i++)
        target_command(target, 0, "%s", gdb_settings[i]);
    target->executed = launch->endpoint || launch->emulator;
    if (target->executed)
        remote_connect(target, gdb);
    else
        start_native(target);
    if (target->error) {
        g_propagate_error(error, g_steal_pointer(&target->error));
        return NULL;
    }
    return g_steal_pointer(&target);
}

const Launch *target_launch(const Target *target)
{
    return target->launch;
}

const Machine *target_machine(const Target *target)
{
    return target->machine;
}

uint64_t target_auxv(Target *target, uint32_t thread, uint64_t type)
{
    if (target->remote)
        return GPOINTER_TO_SIZE(g_hash_table_lookup(target->remote->auxv, GSIZE_TO_POINTER(type)));
    return procfs_auxv(thread ? target_task(target, thread) : target_pid(target), type);
}

GPid target_pid(const Target *target)
{
    return target->process ? process_pid(target->process) : 0;
}

/* The program goes first: let go by GDB, it would run into its breakpoints. GDB goes before the
 * program is reaped, since it may hold on to dead threads. */
static void shut_down(Target *target, bool kills)
{
    if (target->session && target->remote && target->launch->endpoint)
        remote_leave(target, kills);
    if (target->session && target->process && !target->exited)
        kill(target_pid(target), SIGKILL);
    g_clear_pointer(&target->session, mi_session_free);
}

int target_finish(Target *target, bool kill, int *signal_number)
{
    shut_down(target, kill);
    if (target->launch->endpoint) {
        *signal_number = target->remote->signal;
        return *signal_number ? 128 + *signal_number : target->remote->status;
    }
    const int status = process_reap(target->process, signal_number);
    if (target->is_adopted)
        *signal_number = target->was_killed ? SIGKILL : 0;
    else if (kill)
        process_kill_orphans(target->process);
    return status;
}

void target_free(Target *target)
{
    shut_down(target, false);
    g_clear_pointer(&target->remote, remote_free);
    process_free(target->process);
    if (target->memory >= 0)
        close(target->memory);
    g_tree_unref(target->breakpoints);
    g_tree_unref(target->patches);
    g_ptr_array_unref(target->filters);
    g_tree_unref(target->old_patches);
    g_hash_table_unref(target->threads);
    g_array_unref(target->stops);
    g_clear_error(&target->error);
    g_free(target);
}
