/* storm SOURCE MICROSECONDS TURNS SIGNALS calls each loop of storm.s again and again, with TURNS,
 * until SIGNALS have come. The facts say how often each was called, and how often the handler ran.
 */
#include "scenario.h"

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

enum { WORDS = 512, MAX_SEGMENTS = 16 };

long hot_loop(long turns), calling(long turns), allocating(long turns), asking(long turns);
long outside(long turns);
void copying(long turns, long *to, const long *from, long words);

long source[WORDS], copy[WORDS];
static struct {
    uintptr_t start, size;
} code[MAX_SEGMENTS];
static atomic_long handled, progress;
static volatile bool is_over;
static long period;
static void (*rearm)(void);
static timer_t timer;

static int note_code(struct dl_phdr_info *module, size_t size, void *count)
{
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD && part->p_flags & PF_X) {
            code[*(int *)count].start = module->dlpi_addr + part->p_vaddr;
            code[(*(int *)count)++].size = part->p_memsz;
        }
    }
    return 0;
}

static bool is_code(uintptr_t address)
{
    for (int i = 0; i < MAX_SEGMENTS; i++)
        if (address - code[i].start < code[i].size)
            return true;
    return false;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    const uintptr_t pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    if (!is_code(pc))
        dprintf(STDERR_FILENO, "interrupted at %#lx\n", pc);
    CHECK(is_code(pc));
    handled += spin(1);
    if (rearm && !is_over)
        rearm();
}

#define REPEAT(name, statement)                                                                    \
    do {                                                                                           \
        long calls = 0;                                                                            \
        for (const long enough = handled + signals; !calls || handled < enough;                    \
             calls++, progress++)                                                                  \
            statement;                                                                             \
        fact(name, calls);                                                                         \
    } while (0)

static void copy_and_compare(long turns)
{
    memset(copy, 0, sizeof copy);
    copying(turns, copy, source, WORDS);
    CHECK(memcmp(copy, source, sizeof copy) == 0);
}

static void block_alarm(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
}

static void weather(void (*begin)(void), long microseconds, long turns, long signals)
{
    const long sum = turns * (turns + 1) / 2, few = turns / 100 + 1;
    dl_iterate_phdr(note_code, &(int){0});
    for (int i = 0; i < WORDS; i++)
        source[i] = i + 1;
    free(malloc(24)); /* so that every later one is served from the cache */
    period = microseconds;
    handle(SIGALRM, on_signal, SA_RESTART);
    begin();
    REPEAT("hot_loop", CHECK(hot_loop(turns) == 3 * turns + sum));
    REPEAT("calling", CHECK(calling(turns) == 3 * turns));
    REPEAT("copying", copy_and_compare(few));
    REPEAT("allocating", CHECK(allocating(few) == few * (few + 1) / 2));
    REPEAT("asking", CHECK(asking(few) == few * getpid()));
    REPEAT("outside", CHECK(outside(turns) == 3 * turns));
    is_over = true;
    block_alarm();
    fact("handled", handled);
}

static void set_itimer(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, rearm ? 0 : period}, {0, period}}, NULL);
}

static void set_timer(void)
{
    const struct itimerspec times = {{0, rearm ? 0 : period * 1000}, {0, period * 1000}};
    timer_settime(timer, 0, &times, NULL);
}

/* Lets each signal be handled, and a call be finished, before it sends the next. */
static void *pester(void *victim)
{
    while (!is_over) {
        const long before = handled;
        pthread_kill((pthread_t)victim, SIGALRM);
        while (handled == before && !is_over)
            usleep(period);
        for (const long then = progress; progress == then && !is_over;)
            usleep(period);
    }
    return NULL;
}

static void start_pestering(void)
{
    start_thread(pester, pthread_self());
}

SCENARIO(itimer)
{
    weather(set_itimer, first, second, third);
}

SCENARIO(itimer_rearmed)
{
    weather(rearm = set_itimer, first, second, third);
}

SCENARIO(timer)
{
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    weather(set_timer, first, second, third);
}

SCENARIO(timer_rearmed)
{
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    weather(rearm = set_timer, first, second, third);
}

SCENARIO(pthread_kill)
{
    weather(start_pestering, first, second, third);
}

static long goal;

static void *work_until_goal(void *argument)
{
    const long turns = (long)argument;
    long rounds = 0;
    pthread_sigmask(SIG_SETMASK, &(sigset_t){0}, NULL);
    for (; !rounds || handled < goal; rounds++)
        CHECK(calling(turns) == 3 * turns && allocating(turns) == turns * (turns + 1) / 2);
    block_alarm();
    return (void *)rounds;
}

/* The timer's signal goes to any of three threads, which run two of the loops by turns. */
SCENARIO(threads)
{
    pthread_t threads[3];
    long rounds = 0;
    dl_iterate_phdr(note_code, &(int){0});
    period = first;
    goal = third;
    handle(SIGALRM, on_signal, SA_RESTART);
    block_alarm();
    set_itimer();
    for (int i = 0; i < 3; i++)
        threads[i] = start_thread(work_until_goal, second);
    for (int i = 0; i < 3; i++)
        rounds += (long)join_thread(threads[i]);
    fact("rounds", rounds);
    fact("handled", handled);
}
