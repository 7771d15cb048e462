/* Work that is handed to a pool of threads between two marks, for phases.bats: phases [MODE] */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

enum { WORKERS = 3, ROUNDS = 4 };

/* spin(n) is 1 + 2n + 1 instructions. `inside` runs only in windows, and `outside` never does. */
void inside(uint64_t turns), outside(uint64_t turns);
/* `begin` is 2 instructions, and `end` 1. Each turn of `again` comes back to its entry. */
void begin(void), end(void), again(uint64_t turns);
/* Calls tick() n times from two frames down. From one entry of tick to the next there are 2 (tick)
 * + 1 (leaf's ret) + 2 (dec, jnz) + 2 (the calls) = 7 instructions. */
void ticks(uint64_t count);
#define FUNCTION(name, code)                                                                       \
    ".globl " #name "; .type " #name ", @function; " #name ": " code "; .size " #name              \
    ", . - " #name "\n"
#define SPIN "mov %rdi, %rcx; 1: dec %rcx; jnz 1b; ret"
__asm__(FUNCTION(inside, SPIN) FUNCTION(outside, SPIN) FUNCTION(begin, "nop; ret"));
__asm__(FUNCTION(end, "ret") FUNCTION(again, "dec %rdi; jnz again; ret"));
__asm__(FUNCTION(tick, "nop; ret") FUNCTION(leaf, "call tick; ret"));
__asm__(FUNCTION(ticks, "nop; 1: call leaf; dec %rdi; jnz 1b; ret"));

static sem_t jobs[WORKERS], done;
static void (*volatile job)(uint64_t);
static volatile uint64_t turns;
static atomic_bool is_over;

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *work(void *own)
{
    for (;;) {
        take(own);
        job(turns);
        sem_post(&done);
    }
}

static void run_on_pool(void (*function)(uint64_t), uint64_t count)
{
    job = function;
    turns = count;
    for (int i = 0; i < WORKERS; i++)
        sem_post(&jobs[i]);
    for (int i = 0; i < WORKERS; i++)
        take(&done);
}

static void *run_inside(void *unused)
{
    inside(1);
    return NULL;
}

/* This thread is in an allocator, an entry stub or the vDSO at most boundaries. */
static void *churn(void *unused)
{
    while (!is_over) {
        void *volatile block = malloc(24);
        free(block);
        clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
    }
    return NULL;
}

static void ignore(int number)
{
}

/* The window returns above this frame. */
static __attribute__((noinline)) void open_from_below(void)
{
    begin();
    __asm__ volatile("");
}

static inline __attribute__((always_inline)) void mark(void)
{
    turns = 0;
}

int main(int argc, char **argv)
{
    const int is_noisy = argc > 1 && strcmp(argv[1], "noisy") == 0;
    const int rounds = argc > 2 ? atoi(argv[2]) : ROUNDS;
    pthread_t thread;
    ticks(5);
    mark();
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&thread, NULL, work, &jobs[i]);
    if (is_noisy) {
        pthread_create(&thread, NULL, churn, NULL);
        signal(SIGALRM, ignore);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    }
    for (int round = 1; round <= rounds; round++) {
        run_on_pool(outside, 1000);
        open_from_below();
        run_on_pool(inside, (uint64_t)round);
        if (round == 2) {
            pthread_create(&thread, NULL, run_inside, NULL);
            pthread_join(thread, NULL);
        }
        begin(); /* An entry in an open window does nothing. */
        end();
        end();
        outside(7);
    }
    is_over = 1;
    return 0;
}
