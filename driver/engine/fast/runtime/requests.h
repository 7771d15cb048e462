/* How the runtime asks stepcount for something, and waits for it. This header is a part of
 * runtime.c. */
#pragma once

#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>

#include "driver/engine/fast/runtime/shared.h"

_Static_assert(HOST_HAS_DIED == FUTEX_OWNER_DIED, "");

/* Functions are not inlined, so that rare paths cost the frequent ones no registers. */
#define RUNTIME __attribute__((section("stepcount_runtime"), noinline))
#define POINTER(address) ((void *)(uintptr_t)(address)) // NOLINT(performance-no-int-to-ptr)
#define SHARED ((SharedState *)POINTER(ARENA_SHARED))

SHARED_INLINE uint64_t word_at(uint64_t address)
{
    return *(const volatile uint64_t *)POINTER(address);
}

SHARED_INLINE void system_call(int64_t number, int64_t first, int64_t second, int64_t third,
                               const void *pointer)
{
    register const void *fourth __asm__("r10") = pointer;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(fourth)
                     : "rcx", "r11", "memory");
}

/* Under a seccomp filter the runtime avoids futex calls: stepcount polls for work, and the runtime
 * spins where it would sleep. */
SHARED_INLINE bool has_seccomp(void)
{
    return *(const volatile bool *)POINTER(ARENA_PRIVATE + PRIVATE_HAS_SECCOMP);
}

static RUNTIME void wake_host(void)
{
    if (has_seccomp() || !SHARED_SWAP(SHARED->is_asleep, 0))
        return;
    SHARED_STORE(SHARED->wakeups, 1);
    system_call(SYS_futex, (intptr_t)&SHARED->wakeups, FUTEX_WAKE, 1, NULL);
}

/* If stepcount has died, a program that it started ends too. One that it attached to runs on, and
 * passes through its hooks. */
static RUNTIME bool has_lost_host(void)
{
    if (!(SHARED_LOAD(SHARED->host_lock[0]) & HOST_HAS_DIED))
        return false;
    if (!SHARED->outlives_host)
        system_call(SYS_exit_group, 128 + SIGKILL, 0, 0, NULL);
    *(volatile int32_t *)POINTER(ARENA_PRIVATE + PRIVATE_PID) = 0;
    SHARED_STORE(SHARED->is_released, true);
    return true;
}

/* The wait has a timeout, because a child of the program does not die with stepcount and must not
 * wait for it for ever. */
static RUNTIME void sleep_until_woken(ThreadContext *context)
{
    volatile int64_t timeout[2];
    timeout[0] = 1;
    timeout[1] = 0;
    wake_host();
    if (has_seccomp())
        __builtin_ia32_pause();
    else
        system_call(SYS_futex, (intptr_t)&context->waiting, FUTEX_WAIT, 1, (void *)timeout);
    has_lost_host();
}

#define WAIT_UNTIL(context, condition)                                                             \
    while (SHARED_SWAP((context)->waiting, 1), !(condition) && !SHARED_LOAD(SHARED->is_released))  \
        sleep_until_woken(context);                                                                \
    SHARED_STORE((context)->waiting, 0)

SHARED_INLINE DirectoryValue look_up(uint32_t topic, uint64_t address)
{
    const DirectoryNode *node = directory_node(SHARED, POINTER(ARENA_CODE), topic, address);
    return (DirectoryValue){node ? SHARED_LOAD(node->value) : 0};
}

/* If stepcount is awake, it will probably answer sooner than this thread could sleep and wake. */
SHARED_INLINE void spin_for_answer(ThreadContext *context)
{
    enum { PAUSES = 2000 }; /* These take some tens of microseconds. */
    if (SHARED_LOAD(SHARED->is_asleep) || !spin_is_worthwhile(&context->spins))
        return;
    for (uint32_t i = 0; i < PAUSES && SHARED_LOAD(context->request); i++)
        __builtin_ia32_pause();
    if (SHARED_LOAD(context->request))
        spin_failed(&context->spins);
    else
        spin_succeeded(&context->spins);
}

static RUNTIME DirectoryValue request(ThreadContext *context, uint32_t topic, uint64_t address)
{
    DirectoryValue value;
    while (!(value = look_up(topic, address)).bits && !SHARED_LOAD(SHARED->is_released)) {
        context->request_address = address;
        SHARED_STORE(context->request, topic + 1);
        spin_for_answer(context);
        WAIT_UNTIL(context, !SHARED_LOAD(context->request));
    }
    return value;
}

/* Looks a value up, and asks stepcount for it if it is missing. The result is 0 only once the
 * program has been released. */
SHARED_INLINE DirectoryValue demand(ThreadContext *context, uint32_t topic, uint64_t address)
{
    const DirectoryValue value = look_up(topic, address);
    return value.bits ? value : request(context, topic, address);
}
