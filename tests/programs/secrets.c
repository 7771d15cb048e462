/* Functions that do and do not give away their secret, each called with several. */
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#define KERNEL __attribute__((noinline))

enum { LENGTH = 16 };

static uint8_t secret[LENGTH], guess[LENGTH], table[256], copy[4096];
static volatile uint32_t sink;

KERNEL uint32_t compare_all(void)
{
    volatile uint8_t differences[LENGTH] __attribute__((aligned(64)));
    uint32_t all = 0;
    for (int i = 0; i < LENGTH; i++)
        all |= differences[i] = secret[i] ^ guess[i];
    return all;
}

KERNEL uint32_t compare_early(void)
{
    for (int i = 0; i < LENGTH; i++) {
        if (secret[i] != guess[i]) /* the early exit */
            return 1;
        sink = 0;
    }
    return 0;
}

KERNEL uint32_t look_up(void)
{
    return ((volatile uint8_t *)table)[secret[0]]; /* the lookup */
}

KERNEL uint32_t look_up_on_stack(void)
{
    volatile uint8_t local[256] = {0};
    return local[secret[0]]; /* the local lookup */
}

KERNEL uint32_t divide(void)
{
    return 1000000 / (secret[0] + 1U); /* the division */
}

KERNEL uint32_t zero(void)
{
    return 0;
}

KERNEL uint32_t one(void)
{
    return 1;
}

KERNEL uint32_t dispatch(void)
{
    const uintptr_t mask = -(uintptr_t)(secret[0] & 1);
    uint32_t (*volatile chosen)(void) =
        (uint32_t(*)(void))(((uintptr_t)one & mask) | ((uintptr_t)zero & ~mask));
    return chosen() + 1; /* the indirect call */
}

KERNEL uint32_t clear(void)
{
    uint8_t *to = copy;
    uint64_t count = secret[0];
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(0) : "memory"); /* the repeat */
    return 0;
}

#define SLIDE "lea 1f(%%rip), %%rax; add %%rax, %0; jmp *%0; 1: .fill 8, 1, 0x90"

/* Only the number of instructions depends on the secret, as in Arm's division in software. */
KERNEL uint32_t slide(void)
{
    uint64_t target = secret[0];
    __asm__ volatile(SLIDE : "+r"(target) : : "rax"); /* the slide */
    return 0;
}

/* In the third round, the index grows by as much as the stack has moved down. */
KERNEL uint32_t offset_depth(void)
{
    volatile uint8_t local[256];
    local[(secret[0] & 1) * 32] = 0; /* the offset */
    return 0;
}

KERNEL uint32_t align_page(void)
{
    volatile uint8_t local[LENGTH] __attribute__((aligned(256)));
    local[0] = secret[0];
    __builtin_prefetch(table);
    return 0;
}

static inline __attribute__((always_inline)) void unrolled(void)
{
    sink = secret[0];
}

KERNEL uint32_t once(void)
{
    return sink;
}

/* Each round calls from another depth. */
KERNEL void *run_all(void *round)
{
    volatile uint8_t padding[16 * (uintptr_t)round + 1];
    padding[0] = 0;
    sink = compare_all() + compare_early() + look_up() + look_up_on_stack() + divide() +
           dispatch() + clear() + slide() + offset_depth() + align_page();
    return NULL;
}

/* The first two rounds have the same secret, and the last has a thread of its own. */
int main(void)
{
    for (uintptr_t round = 0; round < 3; round++) {
        secret[0] = round < 2 ? 0 : 7;
        run_all((void *)round);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        unrolled();
    pthread_t thread;
    pthread_create(&thread, NULL, run_all, (void *)3);
    pthread_join(thread, NULL);
    return (int)(once() & 0);
}
