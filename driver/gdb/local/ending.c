#include "driver/gdb/local/ending.h"

#include <errno.h>
#include <string.h>

#include "driver/gdb/errors.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

enum {
    DYING_THREAD_US = 5 * G_USEC_PER_SEC,
    UNREPORTED_END_US = G_USEC_PER_SEC / 2,
    LOOK_US = UNREPORTED_END_US / 5,
};

/* GDB sends the same record if it is told to quit, and lets the program go. */
void ending_note_record(Target *target, const MiRecord *record)
{
    target->local->was_killed = !mi_member(&record->results, "exit-code");
    const char *code = mi_text(&record->results, "exit-code");
    target->local->exit_status = code ? (int)g_ascii_strtoll(code, NULL, 8) : 0;
    target->exited = !procfs_is_alive(target_pid(target));
    if (target->exited)
        target_repeat_stop(target, &(Stop){.kind = STOP_EXIT});
    else if (!target->error)
        g_set_error_literal(&target->error, TARGET_ERROR, TARGET_ERROR_FAILED,
                            "GDB let go of the program unexpectedly; run again");
}

static void check_refusal(void *id, void *value, void *target)
{
    const TargetThread *thread = value;
    if (thread->refusal && g_get_monotonic_time() - thread->refused_at > DYING_THREAD_US)
        target_fail_with(target, thread->refusal);
}

/* Returns whether GDB has failed only because the program was ending. */
static bool failed_by_exit(Target *target)
{
    const int64_t now = g_get_monotonic_time();
    const bool has_crashed = strstr(target->error->message, "internal-error");
    if (!target->is_refused && !has_crashed && now - target->local->vfork_at >= UNREPORTED_END_US)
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

/* The program has to look dead for some time, because an exec can briefly hide the thread that
 * makes it. */
static bool is_long_dead(Target *target)
{
    const int64_t now = g_get_monotonic_time();
    if (now - target->local->looked_at < LOOK_US)
        return false;
    target->local->looked_at = now;
    if (procfs_is_alive(target_pid(target)))
        target->local->dead_at = 0;
    else if (!target->local->dead_at)
        target->local->dead_at = now;
    return target->local->dead_at && now - target->local->dead_at >= UNREPORTED_END_US;
}

/* If the program ends during a vfork, or just as one of its threads stops, GDB may fail, die, or
 * never report the end. */
void ending_check(Target *target)
{
    if (target->threads_refused && target->stops->len == 0)
        g_hash_table_foreach(target->threads, check_refusal, target);
    if (target->exited ||
        !(target->error ? failed_by_exit(target) : target->stops->len == 0 && is_long_dead(target)))
        return;
    g_clear_error(&target->error);
    target->exited = true;
    target_repeat_stop(target, &(Stop){.kind = STOP_EXIT});
}
