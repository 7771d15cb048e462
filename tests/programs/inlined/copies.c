/* Each function does its own power of ten of multiplications, so that the digits of the FLOPs tell
 * what was counted. An argument picks what runs. */
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../finding/work.h"

#define INLINE static inline __attribute__((always_inline))

static volatile int depth = 2, rounds = 5, never;
static jmp_buf escape;

FUNCTION void leaf(void)
{
    MULTIPLY(10);
}

INLINE void helper(void)
{
    MULTIPLY(1);
    leaf();
    MULTIPLY(1);
}

/* Through this, its code of its own runs. */
static void (*volatile called_helper)(void) = helper;

INLINE void outer(void)
{
    MULTIPLY(100);
    helper();
    MULTIPLY(100);
}

FUNCTION void twice(void)
{
    helper();
    helper();
    leaf();
    MULTIPLY(100);
}

FUNCTION void mixed(void)
{
    outer();
    called_helper();
    twice();
    MULTIPLY(100);
}

/* Exactly 1 + 2 * 4 instructions, which begin where the copy before them ends. */
INLINE void spin(void)
{
    __asm__ volatile("mov $4, %%ecx; 1: dec %%ecx; jnz 1b" ::: "ecx", "cc");
}

FUNCTION void spins(void)
{
    for (int i = 0; i < rounds; i++) {
        spin();
        spin();
    }
}

void descend(void);

INLINE void again(void)
{
    MULTIPLY(1);
    if (depth-- > 0)
        descend();
    MULTIPLY(1);
}

FUNCTION void descend(void)
{
    MULTIPLY(10);
    again();
    MULTIPLY(10);
}

FUNCTION __attribute__((cold)) void complain(void)
{
    MULTIPLY(10);
}

INLINE void rarely(void)
{
    complain();
    MULTIPLY(1);
}

FUNCTION void split(void)
{
    if (__builtin_expect(!never, 0))
        rarely();
    MULTIPLY(100);
}

FUNCTION void leap(void)
{
    longjmp(escape, 1);
}

INLINE void bail(void)
{
    MULTIPLY(1);
    leap();
    MULTIPLY(10);
}

FUNCTION void catcher(void)
{
    if (!setjmp(escape))
        bail();
    MULTIPLY(100);
}

static void *volatile kept;

INLINE void make(volatile uint64_t *older)
{
    kept = malloc(24);
    *older = 1;
}

FUNCTION void maker(void)
{
    volatile uint64_t *older = malloc(40);
    *older = 2;
    make(older);
    kept = malloc(56);
}

static void *worker(void *unused)
{
    twice();
    return NULL;
}

FUNCTION void threads(void)
{
    pthread_t ids[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&ids[i], NULL, worker, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(ids[i], NULL);
}

INLINE void unreached(void)
{
    MULTIPLY(1);
}

FUNCTION void passer(void)
{
    if (never)
        unreached();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"twice", twice},     {"mixed", mixed},     {"spins", spins},
                 {"descend", descend}, {"split", split},     {"catcher", catcher},
                 {"maker", maker},     {"threads", threads}, {"passer", passer}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
