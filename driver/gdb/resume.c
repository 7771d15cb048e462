#include "driver/gdb/resume.h"

#include "driver/gdb/backend.h"
#include "driver/gdb/stops.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

enum { ONE_STEP_US = 60 * G_USEC_PER_SEC };

/* Returns the index of a stop of the thread that target_wait() has not reported yet, or -1. */
static int find_stop(const Target *target, uint32_t thread)
{
    for (int i = (int)target->stops->len; i-- > 0;) {
        const Stop *stop = &g_array_index(target->stops, Stop, i);
        if (stop->thread == thread && stop->kind != STOP_THREAD_START)
            return i;
    }
    return -1;
}

static uint32_t resume(Target *target, uint32_t id, uint32_t steps, const uint64_t *addresses,
                       size_t count)
{
    TargetThread *thread = target_thread(target, id);
    /* If injected code has left a stop waiting, the thread is only resumed once that has been
     * handled. */
    if (!thread || find_stop(target, id) >= 0)
        return steps;
    thread->steps = target->backend->prepare_resume(target, id, steps, addresses, count);
    if (thread->takes_trap) {
        /* GDB only queues a signal that it is set to pass, and must not pass its own traps. */
        target_command(target, 0, "-interpreter-exec console \"handle SIGTRAP pass\"");
        target_command(target, id, "-interpreter-exec --thread %u console \"queue-signal SIGTRAP\"",
                       id);
    }
    target_resume_again(target, id);
    if (thread->takes_trap)
        target_command(target, 0, "-interpreter-exec console \"handle SIGTRAP nopass\"");
    thread->takes_trap = false;
    return thread->steps;
}

void target_continue(Target *target, uint32_t thread)
{
    resume(target, thread, 0, NULL, 0);
}

void target_continue_to(Target *target, uint32_t thread, const uint64_t *addresses, size_t count)
{
    resume(target, thread, 0, addresses, count);
}

uint32_t target_step(Target *target, uint32_t thread, uint32_t count)
{
    return resume(target, thread, count, NULL, 0);
}

bool target_step_now(Target *target, uint32_t thread)
{
    if (target->backend->step_now)
        return target->backend->step_now(target, thread);
    while (find_stop(target, thread) < 0) {
        target_step(target, thread, 1);
        target_await(target, thread, ONE_STEP_US);
        const int index = find_stop(target, thread);
        if (index < 0)
            return false;
        const Stop stop = g_array_index(target->stops, Stop, index);
        if (stop.kind != STOP_REACHED &&
            (stop.kind != STOP_SIGNAL || !target->backend->pass_over_signal(target, &stop)))
            return false;
        g_array_remove_index(target->stops, (guint)index);
        if (stop.kind == STOP_REACHED)
            return true;
    }
    return false;
}
