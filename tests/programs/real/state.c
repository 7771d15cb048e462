/* Programs that use what stepcount itself needs: gs, the flags, SIGTRAP and their own addresses. */
#include "scenario.h"

#include <asm/prctl.h>
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* state.s */
long add_through_gs(long turns);
long check_alignment(long misaligns);
extern const char check_alignment_end[];
long interpret(const unsigned char *program);
long choose(const unsigned char *program);
void bump(struct rseq *area, long *counters);
void await_abort(struct rseq *area);

static long first_area[2], second_area[2];

static uintptr_t gs_base(void)
{
    uintptr_t base = 1;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0);
    return base;
}

static void use_gs(long area)
{
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, area) == 0);
    for (int i = 0; i < 3; i++) {
        add_through_gs(10);
        free(malloc(1));
        CHECK(gs_base() == (uintptr_t)area);
    }
    CHECK(((long *)area)[1] == 3 * 10);
}

static void *use_second_area(void *unused)
{
    CHECK(gs_base() == (uintptr_t)first_area);
    around(use_gs, (long)second_area);
    return NULL;
}

SCENARIO(gs)
{
    spin(1);
    CHECK(gs_base() == 0);
    use_gs((long)first_area);
    join_thread(start_thread(use_second_area, 0));
    CHECK(gs_base() == (uintptr_t)first_area);
}

static void succeed_at_signal(int number, siginfo_t *info, void *context)
{
    __asm__ volatile("pushf; andl $~(1 << 18), (%rsp); popf");
    succeed();
}

/* Runs a copy at an odd address, in memory that stays writable. */
SCENARIO(alignment)
{
    const int anything = PROT_READ | PROT_WRITE | PROT_EXEC;
    char *copy = (char *)mmap(NULL, 4096, anything, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 1;
    memcpy(copy, check_alignment, check_alignment_end - (const char *)check_alignment);
    if (first)
        handle(SIGBUS, succeed_at_signal, 0);
    CHECK(around((void (*)(long))copy, first) == 7 && !first);
}

SCENARIO(labels)
{
    static const unsigned char program[] = {0, 0, 1};
    int status = 0;
    if (fork() == 0)
        _exit(interpret(program) + choose(program));
    CHECK(wait(&status) > 0 && status == (3 + 3) << 8);
    CHECK(interpret(program) == 3 && choose(program) == 3);
}

static struct rseq *own_area(void)
{
    return (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
}

static void stay_on_one_processor(void)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
}

static long counters[CPU_SETSIZE];
static long turns;

static void bump_often(long unused)
{
    for (long i = 0; i < turns; i++)
        bump(own_area(), counters);
}

static void *bump_in_thread(void *is_followed)
{
    if (is_followed)
        around(bump_often, 0);
    else
        bump_often(0);
    return NULL;
}

SCENARIO(has_rseq)
{
    CHECK(__rseq_size > 0);
}

/* `second` threads that go through around(), and one that does not, take turns on a processor. */
SCENARIO(counters)
{
    pthread_t threads[8];
    turns = first;
    stay_on_one_processor();
    for (long i = 0; i <= second; i++)
        threads[i] = start_thread(bump_in_thread, i);
    for (long i = 0; i <= second; i++)
        join_thread(threads[i]);
    CHECK(counters[sched_getcpu()] == (second + 1) * turns);
}

static volatile int signals_seen;

static void count_signal(int number, siginfo_t *info, void *context)
{
    signals_seen++;
    spin(1);
}

/* Only an abort ends the loop. */
SCENARIO(abort)
{
    handle(SIGALRM, count_signal, 0);
    ualarm(200000, 200000);
    await_abort(own_area());
}

static void set_trap_blocked(int how)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTRAP);
    CHECK(sigprocmask(how, &set, NULL) == 0);
}

static int is_trap_blocked(void)
{
    sigset_t set;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0);
    return sigismember(&set, SIGTRAP);
}

static void raise_while_blocked(long unblocks)
{
    CHECK(is_trap_blocked());
    raise(SIGTRAP);
    CHECK(signals_seen == 0);
    if (unblocks)
        set_trap_blocked(SIG_UNBLOCK);
}

/* The signal is unblocked in the region if `first` is set, and else after it. */
SCENARIO(blocked_trap)
{
    handle(SIGTRAP, count_signal, 0);
    set_trap_blocked(SIG_BLOCK);
    spin(1);
    CHECK(is_trap_blocked());
    around(raise_while_blocked, first);
    CHECK(is_trap_blocked() == !first && signals_seen == first);
    set_trap_blocked(SIG_UNBLOCK);
    CHECK(signals_seen == 1);
    raise(SIGTRAP);
    raise(SIGTRAP);
    CHECK(signals_seen == 3);
}

SCENARIO(pending_trap)
{
    handle(SIGTRAP, count_signal, 0);
    set_trap_blocked(SIG_BLOCK);
    raise(SIGTRAP);
    spin(1);
    CHECK(signals_seen == 0);
    set_trap_blocked(SIG_UNBLOCK);
    CHECK(signals_seen == 1);
}

/* Each instruction after the first popf traps. */
static void step_five(long unused)
{
    __asm__ volatile("pushf; orl $0x100, (%%rsp); popf; nop; nop;"
                     "pushf; andl $~0x100, (%%rsp); popf" ::
                         : "memory", "cc");
}

SCENARIO(trap_flag)
{
    handle(SIGTRAP, count_signal, 0);
    around(step_five, 0);
    CHECK(signals_seen == 5);
}

SCENARIO(ignored_trap)
{
    signal(SIGTRAP, SIG_IGN);
    spin(1);
    raise(SIGTRAP);
    CHECK(signal(SIGTRAP, SIG_DFL) == SIG_IGN);
}

static void wait_for_trap(long descriptor)
{
    CHECK(write((int)descriptor, "", 1) == 1);
    while (!signals_seen)
        tiny(0);
}

SCENARIO(sent_trap)
{
    int ends[2];
    char byte;
    handle(SIGTRAP, count_signal, 0);
    CHECK(pipe(ends) == 0);
    if (fork() == 0)
        _exit(read(ends[0], &byte, 1) != 1 || usleep(20000) || kill(getppid(), SIGTRAP));
    around(wait_for_trap, ends[1]);
}

static pthread_t flooded;
static volatile int is_flooded = 1, chain;

static void check_sender(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_pid == getpid() && info->si_code == SI_TKILL);
    if (chain > 0 && --chain > 0)
        raise(number);
    signals_seen++;
}

static void *send_without_pause(void *unused)
{
    while (is_flooded)
        pthread_kill(flooded, SIGUSR1);
    return NULL;
}

static void work_in_flood(long turns)
{
    /* Each of these signals is sent by the handler of the last, and none may be late. */
    chain = 10;
    raise(SIGUSR1);
    CHECK(signals_seen == 10);
    is_flooded = 1;
    flooded = pthread_self();
    const pthread_t sender = start_thread(send_without_pause, 0);
    while (signals_seen < 20)
        continue;
    spin(turns);
    is_flooded = 0;
    join_thread(sender);
}

SCENARIO(flood)
{
    handle(SIGUSR1, check_sender, 0);
    around(work_in_flood, first);
}

SCENARIO(timed_wait)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGALRM, SIG_IGN);
    ualarm(20000, 20000);
    CHECK(sigtimedwait(&none, NULL, &(struct timespec){0, 100000000}) == -1 && errno == EAGAIN);
    spin(1);
}
