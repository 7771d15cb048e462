#include "driver/gdb/local/holding.h"

#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/stops.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

enum { INTERRUPT_US = G_USEC_PER_SEC };

void target_exempt_code(Target *target, uint64_t start, uint64_t end)
{
    target->local->exempt_start = start;
    target->local->exempt_end = end;
}

static bool is_exempt(Target *target, uint32_t id)
{
    const uint64_t pc = target_pc(target, id);
    return target_is_held(target, id) && pc >= target->local->exempt_start &&
           pc < target->local->exempt_end && procfs_system_call(target_task(target, id)) < 0;
}

void target_hold_threads(Target *target, bool all)
{
    target->local->holds++;
    g_autoptr(GList) ids = g_hash_table_get_keys(target->threads);
    for (const GList *item = ids; item; item = item->next) {
        const uint32_t id = GPOINTER_TO_UINT(item->data);
        TargetThread *thread = target_thread(target, id);
        /* A thread that is being stepped stops anyway when its system call fails. */
        if (!thread || !thread->running || (thread->steps && !all))
            continue;
        thread->is_interrupted = true;
        target_command(target, id, "-exec-interrupt --thread %u", id);
        target_await(target, id, INTERRUPT_US);
        if (!all && is_exempt(target, id)) {
            target_thread(target, id)->is_held = false;
            target_resume_again(target, id);
        }
    }
}

void target_pause(Target *target, uint32_t thread)
{
    TargetThread *subject = target_thread(target, thread);
    if (!subject || !subject->running || subject->is_pausing)
        return;
    subject->is_interrupted = subject->is_pausing = true;
    target_command(target, thread, "-exec-interrupt --thread %u", thread);
}

static void resume_if_held(void *id, void *value, void *target)
{
    if (((TargetThread *)value)->is_held)
        target_resume_again(target, GPOINTER_TO_UINT(id));
    ((TargetThread *)value)->is_held = false;
}

void target_resume_held(Target *target)
{
    if (target->local->holds == 0)
        g_hash_table_foreach(target->threads, resume_if_held, target);
}

void target_release_threads(Target *target)
{
    target->local->holds--;
    target_resume_held(target);
}

bool target_is_held(Target *target, uint32_t thread)
{
    const TargetThread *subject = target_thread(target, thread);
    return subject && subject->is_held;
}

void target_expect_vfork(Target *target)
{
    target_hold_threads(target, false);
    target->local->holds -= target->local->holds_until != 0;
    target->local->vfork_at = g_get_monotonic_time();
    target->local->holds_until = target->local->vfork_at + INTERRUPT_US;
}

void target_end_vfork(Target *target)
{
    if (target->local->holds_until) {
        target->local->holds_until = 0;
        target_release_threads(target);
    }
}
