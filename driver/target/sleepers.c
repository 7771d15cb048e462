/* Spares sleeping threads an EINTR that only tracing causes.
 *
 * The kernel wakes a traced thread even for a signal that it ignores, and GDB stops all threads at
 * a vfork. Most calls then start again by themselves, but epoll_wait and a few others fail. */
#include "driver/target/target_private.h"

#include <errno.h>
#include <sys/syscall.h>

#include "driver/target/procfs.h"

enum {
    RESTART_UNLESS_HANDLED = -514, /* the kernel's ERESTARTNOHAND */
    SWITCHES_PER_SLEEP = 2,        /* into the sleep, and into the stop that ends it */
    INTERRUPT_US = G_USEC_PER_SEC,
};

/* A call that starts again waits for its whole timeout again, so a signal that keeps coming would
 * put it off for ever. The count of context switches tells whether it is still the same call. */
static bool has_timed_out(Target *target, uint32_t id, TargetThread *thread)
{
    const uint64_t number = thread->registers.general[TARGET_ORIG_RAX];
    const Registers *registers = number == SYS_epoll_wait || number == SYS_epoll_pwait
                                     ? target_registers(target, id, REGISTER_BIT(X86_R10))
                                     : NULL;
    const int32_t timeout_ms = registers ? (int32_t)registers->general[X86_R10] : -1;
    if (timeout_ms < 0)
        return false;
    const uint64_t switches = procfs_voluntary_switches(target_task(target, id));
    const int64_t now = g_get_monotonic_time();
    if (!thread->sleep_ends || switches - thread->switches > SWITCHES_PER_SLEEP)
        thread->sleep_ends = now + (int64_t)timeout_ms * 1000;
    thread->switches = switches;
    if (now < thread->sleep_ends)
        return false;
    thread->sleep_ends = 0;
    return true;
}

bool target_undo_interruption(Target *target, uint32_t thread)
{
    const Registers *registers =
        target_registers(target, thread, REGISTER_BIT(X86_RAX) | REGISTER_BIT(TARGET_ORIG_RAX));
    if (!registers)
        return false;
    const int64_t result = (int64_t)registers->general[X86_RAX];
    if ((int64_t)registers->general[TARGET_ORIG_RAX] < 0 ||
        (result != -EINTR && result != RESTART_UNLESS_HANDLED))
        return true;
    const bool is_over = has_timed_out(target, thread, target_thread(target, thread));
    return target_set_register(target, thread, X86_RAX,
                               is_over ? 0 : (uint64_t)RESTART_UNLESS_HANDLED);
}

static bool would_fail(int64_t number)
{
    static const int64_t fragile[] = {
        SYS_epoll_wait,
        SYS_epoll_pwait,
        SYS_epoll_pwait2,
        SYS_rt_sigtimedwait,
        SYS_semop,
        SYS_semtimedop,
        SYS_io_getevents,
        SYS_io_uring_enter,
        /* These only on a socket with a timeout. */
        SYS_accept,
        SYS_accept4,
        SYS_connect,
        SYS_recvfrom,
        SYS_recvmsg,
        SYS_sendto,
        SYS_sendmsg,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fragile); i++)
        if (fragile[i] == number)
            return true;
    return false;
}

void target_hold_sleepers(Target *target)
{
    g_autoptr(GList) ids = g_hash_table_get_keys(target->threads);
    for (const GList *item = ids; item; item = item->next) {
        const uint32_t id = GPOINTER_TO_UINT(item->data);
        TargetThread *thread = target_thread(target, id);
        /* One that is stepping stops anyway when its call fails. */
        if (!thread || !thread->running || thread->steps ||
            !(thread->was_held || would_fail(procfs_system_call(target_task(target, id)))))
            continue;
        thread->was_held = true;
        target_command(target, id, "-exec-interrupt --thread %u", id);
        target_await(target, id, INTERRUPT_US);
    }
    target->vfork_at = g_get_monotonic_time();
    target->holds_until = target->vfork_at + INTERRUPT_US;
}

static void wake(void *id, void *value, void *target)
{
    if (((TargetThread *)value)->is_held)
        target_carry_on(target, GPOINTER_TO_UINT(id));
    ((TargetThread *)value)->is_held = false;
}

void target_wake_sleepers(Target *target)
{
    target->holds_until = 0;
    g_hash_table_foreach(target->threads, wake, target);
}
