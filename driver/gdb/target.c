#include "driver/gdb/target.h"

#include <string.h>

#include "driver/gdb/errors.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/machines.h"
#include "driver/gdb/target_private.h"

TargetThread *target_thread(Target *target, uint32_t thread)
{
    return g_hash_table_lookup(target->threads, GUINT_TO_POINTER(thread));
}

void target_fail(Target *target, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GError **slot = target->outlasts_failures ? &target->failure : &target->error;
    if (!*slot)
        *slot = g_error_new_valist(TARGET_ERROR, TARGET_ERROR_FAILED, format, arguments);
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
    if (!target->error)
        g_set_error(&target->error, TARGET_ERROR, TARGET_ERROR_FAILED, "%s%s", cause->message,
                    remedies[cause->code]);
}

MiRecord *target_query(Target *target, uint32_t thread, const char *format, ...)
{
    TargetThread *subject = target_thread(target, thread);
    if (!target->session || target->error || target->exited ||
        (thread && (!subject || subject->refusal)))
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
    if (cause->code == MI_ERROR_COMMAND && subject && target->threads_die_unannounced) {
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

void target_repeat_stop(Target *target, const Stop *stop)
{
    g_array_append_vals(target->stops, stop, 1);
}

bool target_has_stop(const Target *target, uint32_t thread, StopKind kind)
{
    for (uint32_t i = 0; i < target->stops->len; i++) {
        const Stop *stop = &g_array_index(target->stops, Stop, i);
        if (stop->thread == thread && stop->kind == kind)
            return true;
    }
    return false;
}

bool target_has_stops(const Target *target)
{
    return target->stops->len > 0;
}

bool target_is_detached(const Target *target)
{
    return target->is_detached;
}

bool target_has_exited(const Target *target)
{
    return target->exited;
}

GPid target_task(Target *target, uint32_t thread)
{
    TargetThread *subject = target_thread(target, thread);
    if (!subject || subject->task)
        return subject ? subject->task : 0;
    g_autoptr(MiRecord) result = target_query(target, thread, "-thread-info %u", thread);
    const MiValue *list = result ? mi_member(&result->results, "threads") : NULL;
    /* The name is of the form "process 12" or "LWP 13". */
    const char *name = list ? mi_text(list->first, "target-id") : NULL;
    if (name && strrchr(name, ' '))
        subject->task = (GPid)g_ascii_strtoll(strrchr(name, ' '), NULL, 10);
    return subject->task;
}

const Launch *target_launch(const Target *target)
{
    return target->launch;
}

const Machine *target_machine(const Target *target)
{
    return target->machine;
}

bool target_is_bare(const Target *target)
{
    return target->is_bare;
}

bool target_has_threads(const Target *target)
{
    return target->threads_seen > 1;
}

GPid target_pid(const Target *target)
{
    return target->pid;
}

void target_resume_again(Target *target, uint32_t thread)
{
    TargetThread *subject = target_thread(target, thread);
    if (!subject)
        return;
    subject->running = true;
    subject->known = 0;
    if (target->note_resume)
        target->note_resume(target, subject->steps > 0);
    if (subject->steps)
        target_command(target, thread, "-exec-step-instruction --thread %u %u", thread,
                       subject->steps);
    else
        target_command(target, thread, "-exec-continue --thread %u", thread);
}

bool target_was_stepped(Target *target, uint32_t thread)
{
    const TargetThread *subject = target_thread(target, thread);
    return subject && subject->steps;
}

static gboolean is_running(void *id, void *thread, void *unused)
{
    return ((const TargetThread *)thread)->running;
}

bool target_is_still(const Target *target)
{
    return target->stops->len == 0 && !g_hash_table_find(target->threads, is_running, NULL);
}

bool target_has_failed_call(const Target *target)
{
    return target->has_failed_call;
}
