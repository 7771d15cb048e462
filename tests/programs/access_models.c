/* Strided loops whose TLB misses and reuse distances follow from their bounds. Built with -O1, each
 * kernel accesses nothing but its array and its return address. */
#include <stdlib.h>

#define KERNEL __attribute__((noinline))

enum { PAGE = 4096, PAGES = 4096, ROUNDS = 3 };

struct page {
    long first, second;
    char rest[PAGE - 2 * sizeof(long)];
};

static volatile struct page fitting[PAGES] __attribute__((aligned(2 << 20)));
static volatile struct page exceeding[PAGES] __attribute__((aligned(2 << 20)));

KERNEL static void walk(volatile struct page *pages, long count)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (long i = 0; i < count; i++) {
            (void)pages[i].first; /* first of a page */
            pages[i].second = i;
        }
    }
}

KERNEL void pages(long few, long many)
{
    walk(fitting, few);
    walk(exceeding, many);
}

KERNEL void pages_on_stack(void)
{
    volatile struct page local[8] __attribute__((aligned(16)));
    walk(local, 8);
}

static volatile struct line {
    long first, second, rest[6];
} small[100] __attribute__((aligned(64))), medium[1000] __attribute__((aligned(64))),
    large[20000] __attribute__((aligned(64)));

/* With `count` lines, each load after the first round has distance count - 1, and each store 0. */
KERNEL static void cycle(volatile struct line *lines, long count)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (long i = 0; i < count; i++) {
            (void)lines[i].first; /* first of a line */
            lines[i].second = i;
        }
    }
}

KERNEL void cycles(void)
{
    cycle(small, 100);
    cycle(medium, 1000);
    cycle(large, 20000);
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* This has accesses of many kinds and distances, and no counts that are known. */
KERNEL void sort(void)
{
    static int numbers[20000];
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = (int)(i * 7919 % 10007);
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
}

int main(int argc, char **argv)
{
    pages(atol(argv[1]), atol(argv[2]));
    pages_on_stack();
    cycles();
    sort();
    return 0;
}
