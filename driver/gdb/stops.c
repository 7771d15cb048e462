#include "driver/gdb/stops.h"

#include <string.h>
#include <sys/syscall.h>

#include "driver/gdb/backend.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

enum { DETACHED_POLL_US = 5000 };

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
        g_hash_table_remove(target->threads, GSIZE_TO_POINTER(id));
    }
    const Stop stop = {.kind = kind, .thread = (uint32_t)id};
    g_array_append_val(target->stops, stop);
}

static Stop describe_stop(const MiValue *results, uint32_t thread, const char *reason)
{
    uint64_t number = 0;
    if (g_strcmp0(reason, "signal-received") == 0) {
        const char *name = mi_text(results, "signal-name");
        return g_strcmp0(name, "0") == 0 ? (Stop){STOP_INTERRUPT, thread}
                                         : (Stop){STOP_SIGNAL, thread, target_signal_named(name)};
    }
    if (g_strcmp0(reason, "exec") == 0)
        return (Stop){STOP_EXEC, thread};
    if (g_strcmp0(reason, "fork") == 0) {
        mi_number(results, "newpid", &number);
        return (Stop){STOP_FORK, thread, .child.pid = (GPid)number};
    }
    if (!reason || !g_str_has_prefix(reason, "syscall-"))
        return (Stop){STOP_REACHED, thread};
    mi_number(results, "syscall-number", &number);
    return (Stop){number == SYS_getrandom ? STOP_RANDOM : STOP_LINKING, thread,
                  .is_return = strcmp(reason, "syscall-return") == 0};
}

void target_note_stop(Target *target, const MiValue *results, const char *id_key,
                      const char *reason)
{
    uint64_t id = 0;
    uint64_t pc = 0;
    mi_number(results, id_key, &id);
    TargetThread *thread = target_thread(target, (uint32_t)id);
    if (!thread || !mi_number(mi_member(results, "frame"), "addr", &pc))
        return; /* The end of the program has a record of its own. */

    Stop stop = describe_stop(results, (uint32_t)id, reason);
    thread->signal = stop.signal;
    if (stop.kind == STOP_SIGNAL)
        thread->takes_trap = stop.signal == SIGTRAP;
    const bool unmoved = thread->will_rehit && stop.kind == STOP_REACHED &&
                         pc == thread->registers.general[TARGET_PC];
    thread->will_rehit = thread->running = false;
    thread->stop_pc = thread->registers.general[TARGET_PC] = pc;
    thread->known = REGISTER_BIT(TARGET_PC);
    if (unmoved)
        target_resume_again(target, stop.thread);
    else if (target->backend->note_stop(target, &stop))
        g_array_append_val(target->stops, stop);
}

void target_note_record(Target *target, const MiRecord *record)
{
    if (target->backend->note_record(target, record))
        return;
    if (mi_record_is(record, MI_EXEC, "stopped"))
        target_note_stop(target, &record->results, "thread-id",
                         mi_text(&record->results, "reason"));
    else if (mi_record_is(record, MI_NOTIFY, "thread-created"))
        note_thread(target, record, STOP_THREAD_START);
    else if (mi_record_is(record, MI_NOTIFY, "thread-exited"))
        note_thread(target, record, STOP_THREAD_EXIT);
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
    while (target->session && !target->error && !target->failure && target->stops->len == 0 &&
           target_pump(target, timeout_ms, wake_fd))
        continue;
    target->backend->check(target);
    *stop = (Stop){.kind = STOP_NONE};
    if (!target->error && !target->failure && target->stops->len > 0) {
        *stop = g_array_index(target->stops, Stop, 0);
        g_array_remove_index(target->stops, 0);
        target->backend->report_stop(target, stop);
    }
    const GError *cause = target->failure && !stop->kind ? target->failure : target->error;
    if (cause)
        g_propagate_error(error, g_error_copy(cause));
    return !cause;
}

/* Commands were skipped while the error lasted, so a thread may not be as it is thought to be. */
static void learn_state(Target *target, const MiValue *description)
{
    uint64_t id = 0;
    mi_number(description, "id", &id);
    TargetThread *thread = target_thread(target, (uint32_t)id);
    if (!thread)
        return;
    thread->known &= REGISTER_BIT(TARGET_PC);
    if (mi_number(mi_member(description, "frame"), "addr", &thread->registers.general[TARGET_PC]))
        thread->running = false;
}

bool target_recover(Target *target)
{
    if (!target->outlasts_failures || (target->error && !target->is_refused))
        return false;
    g_clear_error(&target->failure);
    if (!target->error)
        return true;
    g_clear_error(&target->error);
    target->is_refused = false;
    g_autoptr(MiRecord) result = target_query(target, 0, "-thread-info");
    const MiValue *list = result ? mi_member(&result->results, "threads") : NULL;
    for (const MiValue *item = list ? list->first : NULL; item; item = item->next)
        learn_state(target, item);
    return result != NULL;
}
