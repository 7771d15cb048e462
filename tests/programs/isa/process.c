/* Uses what Linux gives a process, by the first argument, and prints what it sees. Whatever it
 * prints is the same in every run, and on every processor. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

enum { THREADS = 8, ROUNDS = 2000, CELLS = 100, PAGE = 4096 };

static volatile sig_atomic_t ticks;
static sigjmp_buf out;

/* Each call makes CELLS loads and CELLS stores in the heap block. */
APART void kernel(volatile int *cells)
{
    for (int i = 0; i < CELLS; i++)
        cells[i]++;
}

static void work(int rounds)
{
    int *cells = calloc(CELLS, sizeof *cells);
    for (int i = 0; i < rounds; i++)
        kernel(cells);
    free(cells);
}

static pthread_mutex_t lock;
static pthread_barrier_t start;
static long locked_sum, atomic_sum;
static __thread long own;

static void *contend(void *number)
{
    own = (long)number;
    pthread_barrier_wait(&start);
    work(ROUNDS);
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&lock);
        locked_sum += own;
        if (i % 500 == 0)
            sched_yield();
        pthread_mutex_unlock(&lock);
        __atomic_fetch_add(&atomic_sum, own, __ATOMIC_SEQ_CST);
    }
    return number;
}

static void run_threads(int protocol)
{
    pthread_t threads[THREADS];
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setprotocol(&kind, protocol);
    pthread_mutex_init(&lock, &kind);
    pthread_barrier_init(&start, NULL, THREADS);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, contend, (void *)(i + 1));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %ld\n", locked_sum, atomic_sum);
}

static void threads(void)
{
    run_threads(PTHREAD_PRIO_NONE);
}

static void inheriting(void)
{
    run_threads(PTHREAD_PRIO_INHERIT);
}

/* The kernel writes the middle byte while the other thread keeps changing its neighbours. */
static volatile struct {
    unsigned char before, read, after;
} neighbours;
static int ends[2];

static void *read_bytes(void *unused)
{
    long sum = 0;
    while (read(ends[0], (void *)&neighbours.read, 1) == 1)
        sum += neighbours.read;
    return (void *)sum;
}

static void piping(void)
{
    pthread_t reader;
    void *sum = NULL;
    if (pipe(ends) != 0)
        return;
    pthread_create(&reader, NULL, read_bytes, NULL);
    for (unsigned char byte = 1; byte <= 200 && write(ends[1], &byte, 1) == 1; byte++) {
        work(50);
        neighbours.before++;
        neighbours.after++;
    }
    close(ends[1]);
    pthread_join(reader, &sum);
    printf("%ld %d %d\n", (long)sum, neighbours.before, neighbours.after);
}

static void *use_stacks(void *theirs)
{
    int mine[CELLS] = {0};
    pthread_barrier_wait(&start);
    for (int i = 0; i < ROUNDS; i++) {
        kernel(mine);
        kernel(theirs);
    }
    return NULL;
}

static void stacks(void)
{
    pthread_t threads[THREADS];
    int cells[THREADS][CELLS] = {{0}};
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, use_stacks, cells[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", cells[1][2]);
}

static void *outlive(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    work(10);
    puts(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ? "last" : "");
    return NULL;
}

static void *wait_for_ever(void *unused)
{
    for (;;)
        pause();
}

static void leaving(void)
{
    pthread_t thread;
    void *result = NULL;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    usleep(2000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    printf("cancelled %d\n", result == PTHREAD_CANCELED);
    pthread_create(&thread, NULL, outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

static void tick(int number)
{
    ticks++;
}

static void show_mask(int number, siginfo_t *info, void *context)
{
    sigset_t now;
    stack_t stack;
    sigprocmask(SIG_BLOCK, NULL, &now);
    sigaltstack(NULL, &stack);
    printf("signal %d code %d value %d blocks %d%d%d stack %d\n", number, info->si_code,
           info->si_value.sival_int, sigismember(&now, number), sigismember(&now, SIGHUP),
           sigismember(&now, SIGTERM), stack.ss_flags);
    fesetround(FE_UPWARD);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    static char stack[1 << 16];
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    sigaddset(&action.sa_mask, SIGHUP);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(number, &action, NULL);
}

static void signals(void)
{
    sigset_t set, other;
    struct sigaction old;
    handle(SIGUSR1, show_mask, SA_ONSTACK);
    handle(SIGUSR2, show_mask, SA_NODEFER | SA_RESETHAND);
    handle(SIGILL, show_mask, 0);
    sigqueue(getpid(), SIGUSR1, (union sigval){5});
    sigqueue(getpid(), SIGUSR2, (union sigval){6});
    sigaction(SIGUSR2, NULL, &old);
    printf("reset %d rounding %d\n", old.sa_handler == SIG_DFL, fegetround() == FE_TONEAREST);
    sigfillset(&set);
    sigprocmask(SIG_SETMASK, &set, &other);
    sigqueue(getpid(), SIGUSR1, (union sigval){7});
    puts("blocked");
    sigprocmask(SIG_SETMASK, &other, NULL);
    sigqueue(getpid(), SIGILL, (union sigval){8});
    sigprocmask(SIG_SETMASK, &set, NULL);
    sigqueue(getpid(), SIGUSR1, (union sigval){9});
    sigdelset(&set, SIGUSR1);
    sigdelset(&set, SIGTERM);
    printf("suspended %d\n", sigsuspend(&set));
    sigprocmask(SIG_SETMASK, &other, NULL);
    work(1);
}

static void several(void)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    signal(SIGUSR1, tick);
    signal(SIGUSR2, tick);
    signal(SIGRTMIN, tick);
    for (int way = 0; way < 4; way++) {
        sigprocmask(SIG_SETMASK, &all, NULL);
        raise(SIGUSR1);
        raise(SIGUSR2);
        raise(SIGRTMIN);
        raise(SIGRTMIN);
        if (way == 0)
            sigprocmask(SIG_SETMASK, &none, NULL);
        else if (way == 1)
            printf("%d ", sigsuspend(&none));
        else
            printf("%d ", way == 2 ? ppoll(NULL, 0, NULL, &none)
                                   : pselect(0, NULL, NULL, NULL, NULL, &none));
        printf("%d\n", ticks);
    }
    printf("descriptor %d\n", open("/dev/null", O_RDONLY));
    work(1);
}

static void *sleep_long(void *unused)
{
    return (void *)(long)usleep(300000);
}

/* A signal that is sent to the process goes to the first thread, and leaves the other asleep. */
static void preferring(void)
{
    pthread_t sleeper;
    void *result = NULL;
    signal(SIGALRM, tick);
    pthread_create(&sleeper, NULL, sleep_long, NULL);
    ualarm(100000, 0);
    while (!ticks)
        continue;
    pthread_join(sleeper, &result);
    printf("%ld\n", (long)result);
    work(1);
}

static void write_byte(int number)
{
    ticks += write(ends[1], "x", 1) == 1;
}

static void interrupted(void)
{
    char byte = 0;
    for (int flags = 0; flags <= SA_RESTART && pipe(ends) == 0; flags += SA_RESTART) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = write_byte, .sa_flags = flags}, NULL);
        ualarm(200000, 0);
        const long count = read(ends[0], &byte, 1);
        printf("%ld %d\n", count, count < 0 && errno == EINTR);
    }
    work(1);
}

static void timers(void)
{
    static const int kinds[][2] = {
        {ITIMER_REAL, SIGALRM}, {ITIMER_PROF, SIGPROF}, {ITIMER_VIRTUAL, SIGVTALRM}};
    struct rusage usage = {0};
    struct tms spent = {0};
    /* The work between two looks takes far longer than they do. */
    while (clock() < CLOCKS_PER_SEC / 5 || usage.ru_utime.tv_usec < 100000 ||
           spent.tms_utime < 10) {
        for (volatile int i = 0; i < 1000000; i++)
            continue;
        getrusage(RUSAGE_SELF, &usage);
        times(&spent);
    }
    for (int i = 0; i < 3; i++) {
        signal(kinds[i][1], tick);
        setitimer(kinds[i][0], &(struct itimerval){{0, 200}, {0, 200}}, NULL);
        for (ticks = 0; ticks < 5;)
            continue;
        setitimer(kinds[i][0], &(struct itimerval){0}, NULL);
    }
    work(1);
    puts("timed");
}

static char *page;

static void mend(int number, siginfo_t *info, void *context)
{
    printf("signal %d code %d at %ld\n", number, info->si_code,
           (long)((char *)info->si_addr - page));
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
}

static void escape(int number, siginfo_t *info, void *context)
{
    siglongjmp(out, number);
}

APART static int descend(volatile int *above)
{
    volatile int here[200] = {*above};
    return descend(here) + here[1];
}

static void faults(void)
{
    page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, mend, 0);
    kernel((int *)page + 3);
    mprotect(page, PAGE, PROT_NONE);
    kernel((int *)page + 2);
    printf("%d %d\n", ((int *)page)[2], ((int *)page)[3]);
    handle(SIGSEGV, escape, SA_ONSTACK);
    handle(SIGBUS, escape, 0);
    handle(SIGILL, escape, 0);
    handle(SIGTRAP, escape, 0);
    const int file = memfd_create("empty", 0);
    for (volatile int i = 0; i < 4; i++) {
        const int number = sigsetjmp(out, 1);
        if (number)
            printf("escaped %d\n", number == SIGTRAP ? SIGILL : number);
        else if (i == 0)
            ((void (*)(void))page)();
        else if (i == 1)
            descend(&i);
        else if (i == 2)
            ticks = *(char *)mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
        else
            __builtin_trap();
    }
}

static void children(void)
{
    long *shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int status = 0;
    signal(SIGUSR1, tick);
    fflush(stdout);
    pid_t child = fork();
    __atomic_fetch_add(&shared[1], 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&shared[1], __ATOMIC_SEQ_CST) < 2)
        continue;
    for (int i = 0; i < ROUNDS; i++) {
        for (long seen = *shared; !__atomic_compare_exchange_n(shared, &seen, seen + 1, 1,
                                                               __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);)
            continue;
    }
    raise(SIGUSR1);
    if (child == 0)
        _exit(40 + ticks);
    waitpid(child, &status, 0);
    printf("%ld %d\n", *shared, WEXITSTATUS(status));
    posix_spawn(&child, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", "exit 3", NULL}, environ);
    waitpid(child, &status, 0);
    printf("%d\n", WEXITSTATUS(status));
    work(1);
}

APART static int one(void)
{
    return 1;
}

APART static int two(void)
{
    return 2;
}

/* The same memory is mapped twice, and code that is written to one view runs from the other. */
static void rewriting(void)
{
    const int file = memfd_create("code", 0);
    if (ftruncate(file, PAGE) != 0)
        return;
    char *private =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *views[][2] = {{private, private},
                        {mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0),
                         mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0)}};
    for (int i = 0; i < 4; i++) {
        const uintptr_t function = (uintptr_t)(i % 2 ? two : one);
        /* QEMU does not notice a change through another view, so that code is not run twice. */
        const int offset = i < 2 ? 0 : 64 * i;
        char *code = views[i / 2][1] + offset;
        memcpy(views[i / 2][0] + offset, (void *)(function & ~1UL), 16);
        __builtin___clear_cache(code, code + 16);
        printf("%d\n", ((int (*)(void))(code + function % 2))());
    }
    work(1);
}

/* After the first call, a handler has to return, and another has to run. */
static void count_in_handler(int number)
{
    work(1);
}

static void released(void)
{
    signal(SIGUSR2, count_in_handler);
    raise(SIGUSR2);
    signals();
    faults();
    threads();
}

int main(int argc, char **argv)
{
#define USE(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*use)(void);
    } uses[] = {USE(threads), USE(inheriting), USE(piping),     USE(stacks),      USE(leaving),
                USE(signals), USE(several),    USE(preferring), USE(interrupted), USE(timers),
                USE(faults),  USE(children),   USE(rewriting),  USE(released)};
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        if (strcmp(argv[1], uses[i].name) == 0)
            uses[i].use();
    return 0;
}
