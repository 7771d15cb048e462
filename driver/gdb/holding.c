/* Spares sleeping threads an EINTR that only tracing causes.
 *
 * The kernel wakes a traced thread even for a signal that it ignores, and GDB stops all threads at
 * a vfork. Most calls then start again by themselves, but epoll_wait and a few others fail. */
#include "driver/gdb/target_private.h"

#include "driver/gdb/procfs.h"

enum { INTERRUPT_US = G_USEC_PER_SEC };

bool target_has_failed_call(const Target *target)
{
    return target->has_failed_call;
}

void target_spare_code(Target *target, uint64_t start, uint64_t end)
{
    target->spared_start = start;
    target->spared_end = end;
}

static bool is_spared(Target *target, uint32_t id)
{
    const uint64_t pc = target_pc(target, id);
    return target_is_held(target, id) && pc >= target->spared_start && pc < target->spared_end &&
           procfs_system_call(target_task(target, id)) < 0;
}

void target_hold_threads(Target *target, bool all)
{
    target->holds++;
    g_autoptr(GList) ids = g_hash_table_get_keys(target->threads);
    for (const GList *item = ids; item; item = item->next) {
        const uint32_t id = GPOINTER_TO_UINT(item->data);
        const TargetThread *thread = target_thread(target, id);
        /* One that is stepping stops anyway when its call fails. */
        if (!thread || !thread->running || (thread->steps && !all))
            continue;
        target_command(target, id, "-exec-interrupt --thread %u", id);
        target_await(target, id, INTERRUPT_US);
        if (!all && is_spared(target, id)) {
            target_thread(target, id)->is_held = false;
            target_carry_on(target, id);
        }
    }
}

static void resume_if_held(void *id, void *value, void *target)
{
    if (((TargetThread *)value)->is_held)
        target_carry_on(target, GPOINTER_TO_UINT(id));
    ((TargetThread *)value)->is_held = false;
}

void target_resume_held(Target *target)
{
    if (target->holds == 0)
        g_hash_table_foreach(target->threads, resume_if_held, target);
}

void target_release_threads(Target *target)
{
    target->holds--;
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
    target->holds -= target->holds_until != 0;
    target->vfork_at = g_get_monotonic_time();
    target->holds_until = target->vfork_at + INTERRUPT_US;
}

void target_end_vfork(Target *target)
{
    if (target->holds_until) {
        target->holds_until = 0;
        target_release_threads(target);
    }
}

static gboolean is_running(void *id, void *thread, void *unused)
{
    return ((const TargetThread *)thread)->running;
}

bool target_is_still(const Target *target)
{
    return target->stops->len == 0 && !g_hash_table_find(target->threads, is_running, NULL);
}
