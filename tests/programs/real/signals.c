#include "scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

enum { PAGE = 4096, STACK = 64 * 1024 };

/* traps.s */
long poke(void *page), call_through(long argument, void *pointer), stumble(void);
void wipe(void *start, long bytes), descend(void), kill_at_entry(long pid, long signal);
extern char *poke_fault, *call_through_fault, *wipe_fault, *divide_fault, *illegal_fault;
extern char *descend_fault;
extern long depth;

static volatile long handled;
static sigjmp_buf escape;
static int channel[2];

static greg_t *registers(void *context)
{
    return ((ucontext_t *)context)->uc_mcontext.gregs;
}

static void send_to_self(long number)
{
    CHECK(system_call(getpid(), gettid(), number, 0, SYS_tgkill) == 0);
}

static void use_stack(void *stack)
{
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK}, NULL) == 0);
}

static void work(int number, siginfo_t *info, void *context)
{
    unchosen(5);
    handled += spin(1);
}

static void nest(int number, siginfo_t *info, void *context)
{
    around(send_to_self, SIGUSR2);
    unchosen(5);
}

/* One alternate stack lies above the region's frames, and one below. */
SCENARIO(nested)
{
    static char below[STACK];
    char above[STACK];
    handle(SIGUSR1, nest, SA_ONSTACK);
    handle(SIGUSR2, work, SA_ONSTACK);
    around(send_to_self, SIGUSR1);
    use_stack(below);
    around(send_to_self, SIGUSR1);
    use_stack(above);
    around(send_to_self, SIGUSR1);
    CHECK(handled == 3);
}

static void jump_out(int number, siginfo_t *info, void *context)
{
    unchosen(5);
    siglongjmp(escape, 1);
}

static void catch_inside(long number)
{
    if (!sigsetjmp(escape, 1))
        send_to_self(number);
    spin(10);
}

SCENARIO(jump)
{
    char above[STACK];
    handle(SIGUSR1, jump_out, SA_ONSTACK);
    for (volatile int round = 0; round < 2; round++) {
        if (!sigsetjmp(escape, 1))
            around(send_to_self, SIGUSR1);
        unchosen(5);
        around(catch_inside, SIGUSR1);
        use_stack(above);
    }
}

static volatile long turns;

static void jump_if_inside(int number, siginfo_t *info, void *context)
{
    if (turns >= 5)
        siglongjmp(escape, 1);
    ualarm(2000, 0);
}

NOINLINE void turn_forever(void)
{
    for (;;)
        turns++;
}

SCENARIO(time_out)
{
    static long total;
    handle(SIGALRM, jump_if_inside, 0);
    for (volatile long round = 0; round < first; round++) {
        if (!sigsetjmp(escape, 1)) {
            ualarm(2000, 0);
            turn_forever();
        }
        total += turns;
        turns = 0;
    }
    fact("turns", total);
}

static void *expected_pc, *expected_address;

static void unprotect(int number, siginfo_t *info, void *context)
{
    CHECK(registers(context)[REG_RIP] == (greg_t)expected_pc);
    CHECK(info->si_addr == expected_address && info->si_code == SEGV_ACCERR);
    CHECK(mprotect(info->si_addr, PAGE, PROT_READ | PROT_WRITE) == 0);
    handled++;
}

static void protect(void *page, void *pc)
{
    CHECK(mprotect(page, PAGE, PROT_NONE) == 0);
    expected_address = page;
    expected_pc = pc;
}

char pages[3][PAGE] __attribute__((aligned(PAGE)));

SCENARIO(retry)
{
    handle(SIGSEGV, unprotect, 0);
    for (long round = 0; round < first; round++) {
        protect(pages[0], poke_fault);
        CHECK(poke(pages[0]) == 42 && pages[0][0] == 41);
        memcpy(pages[0], &(void *){tiny}, sizeof(void *));
        protect(pages[0], call_through_fault);
        CHECK(call_through(6, pages[0]) == 7);
        protect(pages[1], wipe_fault);
        wipe(pages, sizeof pages);
        CHECK(pages[1][0] == 1 && pages[2][PAGE - 1] == 1);
    }
    CHECK(handled == 3 * first);
}

static void step_over(int number, siginfo_t *info, void *context)
{
    const char *fault = number == SIGFPE ? divide_fault : illegal_fault;
    CHECK(registers(context)[REG_RIP] == (greg_t)fault);
    CHECK(info->si_addr == fault);
    registers(context)[REG_RIP] += 2;
    registers(context)[REG_RAX] = number;
}

SCENARIO(emulate)
{
    handle(SIGFPE, step_over, 0);
    handle(SIGILL, step_over, 0);
    CHECK(stumble() == SIGFPE + SIGILL);
}

static void look_back(int number, siginfo_t *info, void *context)
{
    void *frames[5]; /* The handler, its trampoline, system_call, send_to_self and around. */
    const int count = backtrace(frames, 5);
    bool found = false;
    for (int i = 0; i < count; i++)
        found |= (uintptr_t)frames[i] - (uintptr_t)around < 16;
    CHECK(found);
    handled++;
}

SCENARIO(backtrace)
{
    backtrace(&(void *){NULL}, 1); /* loads the unwinder */
    handle(SIGUSR1, look_back, 0);
    around(send_to_self, SIGUSR1);
    CHECK(handled == 1);
}

static void leave_overflow(int number, siginfo_t *info, void *context)
{
    CHECK(registers(context)[REG_RIP] == (greg_t)descend_fault);
    siglongjmp(escape, 1);
}

static void *overflow(void *unused)
{
    static char stack[STACK];
    use_stack(stack);
    if (!sigsetjmp(escape, 1))
        descend();
    unchosen(5);
    return (void *)spin(10);
}

SCENARIO(overflow)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, first * 1024);
    handle(SIGSEGV, leave_overflow, SA_ONSTACK);
    CHECK(pthread_create(&thread, &attributes, overflow, NULL) == 0);
    join_thread(thread);
    fact("depth", depth);
}

static void check_order(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_code == SI_QUEUE && info->si_pid == getpid());
    CHECK(info->si_value.sival_int == handled++);
}

static long to_queue;

static void *queue_signals(void *victim)
{
    for (int i = 0; i < to_queue; i++)
        CHECK(pthread_sigqueue((pthread_t)victim, SIGRTMIN, (union sigval){i}) == 0);
    return NULL;
}

SCENARIO(queued)
{
    long calls = 0;
    to_queue = first;
    handle(SIGRTMIN, check_order, 0);
    const pthread_t sender = start_thread(queue_signals, pthread_self());
    for (; !calls || handled < to_queue; calls++)
        CHECK(spin(10) == 55);
    join_thread(sender);
    fact("calls", calls);
}

static void *spin_masked(void *unused)
{
    sigset_t all, after;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    free(malloc(spin(10)));
    pthread_sigmask(SIG_SETMASK, NULL, &after);
    CHECK(sigismember(&after, SIGUSR1) && sigismember(&after, SIGSEGV));
    return NULL;
}

SCENARIO(masked)
{
    join_thread(start_thread(spin_masked, 0));
}

static int interruption;

/* Signals the main thread three times as it sleeps in a system call, and then wakes it. */
static void *interrupt(void *number)
{
    for (int i = 0; i < 3; i++) {
        const long before = handled;
        await_system_call(getpid(), (long)number);
        tgkill(getpid(), getpid(), interruption);
        do
            usleep(5000);
        while (interruption == SIGUSR1 && handled == before);
    }
    CHECK(write(channel[1], "x", 1) == 1);
    return NULL;
}

static void count(int number, siginfo_t *info, void *context)
{
    CHECK((uintptr_t)registers(context)[REG_RIP] - (uintptr_t)system_call <= 8);
    handled++;
}

SCENARIO(read)
{
    char byte;
    long failures = 0, result;
    CHECK(pipe(channel) == 0);
    handle(interruption = SIGUSR1, count, first ? SA_RESTART : 0);
    start_thread(interrupt, SYS_read);
    while ((result = system_call(channel[0], (long)&byte, 1, 0, SYS_read)) == -EINTR)
        failures++;
    CHECK(result == 1 && byte == 'x' && handled == 3 && failures == (first ? 0 : 3));
}

static int watch_channel(void)
{
    const int poller = epoll_create1(0);
    CHECK(pipe(channel) == 0);
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, channel[0], &(struct epoll_event){EPOLLIN}) == 0);
    return poller;
}

SCENARIO(ignored)
{
    const int signals[] = {SIGUSR2, SIGCHLD};
    signal(SIGUSR2, SIG_IGN);
    for (int i = 0; i < 4; i++) {
        struct epoll_event event;
        const int poller = watch_channel();
        interruption = signals[i % 2];
        const pthread_t thread = start_thread(interrupt, SYS_epoll_wait);
        CHECK((i < 2 ? system_call(poller, (long)&event, 1, -1, SYS_epoll_wait)
                     : syscall(SYS_epoll_wait, poller, &event, 1, -1)) == 1);
        join_thread(thread);
    }
}

/* A sleep that began again with each signal would never end. */
SCENARIO(timeouts)
{
    struct epoll_event event;
    const int poller = watch_channel();
    timer_t timer;
    struct sigevent how = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGWINCH};
    CHECK(timer_create(CLOCK_MONOTONIC, &how, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 20000000}, {0, 20000000}}, NULL);
    if (first)
        CHECK(system_call(poller, (long)&event, 1, 100, SYS_epoll_wait) == 0);
    else
        CHECK(system_call((long)&(struct timespec){0, 100000000}, 0, 0, 0, SYS_nanosleep) == 0);
}

static volatile pid_t sleeper;

static void *sleep_until_woken(void *poller)
{
    struct epoll_event event;
    /* Else the kernel may wake it for a SIGCHLD that another thread then takes: see docs/limits.md.
     */
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child, NULL);
    sleeper = gettid();
    CHECK(system_call((long)poller, (long)&event, 1, -1, SYS_epoll_wait) == 1);
    return NULL;
}

/* Does all that makes a tracer stop one thread, while another sleeps in a call that cannot restart.
 * `first` adds a vfork, for which GDB stops them all. */
SCENARIO(bystander)
{
    const pthread_t thread = start_thread(sleep_until_woken, watch_channel());
    while (!sleeper)
        usleep(1000);
    await_system_call(sleeper, SYS_epoll_wait);
    for (int i = 0; i < 3; i++) {
        free(malloc(spin(10)));
        CHECK(dlclose(dlopen("libm.so.6", RTLD_NOW)) == 0);
        join_thread(start_thread(spin_masked, 0));
        CHECK(!first || system("exit 0") == 0);
    }
    CHECK(write(channel[1], "x", 1) == 1);
    join_thread(thread);
}

static void *exit_soon(void *unused)
{
    usleep(50000);
    _exit(3);
}

SCENARIO(exit_during_vfork)
{
    spin(10);
    start_thread(exit_soon, 0);
    if (vfork() == 0) {
        syscall(SYS_nanosleep, &(struct timespec){0, 200000000}, NULL);
        _exit(0);
    }
    pause();
}

NOINLINE void crash(volatile long *nowhere)
{
    *nowhere = spin(10); /* the crash */
}

static void *crash_in_thread(void *nowhere)
{
    crash(nowhere);
    return NULL;
}

SCENARIO(crash)
{
    puts("before");
    fflush(stdout);
    if (first)
        join_thread(start_thread(crash_in_thread, second));
    crash((long *)second);
}

SCENARIO(wild_call)
{
    around((void (*)(long))first, 0);
}

SCENARIO(raise)
{
    around(send_to_self, first);
}

/* GDB lets a stopped program go on, so no SIGCONT is needed. */
SCENARIO(stop_at_entry)
{
    kill_at_entry(getpid(), SIGSTOP);
}
