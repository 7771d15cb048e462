/* Four threads that each update a table of their own at random, and now and then a common total. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, SLOTS = 1 << 17 };

static long steps;
static _Atomic long total;

__attribute__((noinline)) static void *kernel(void *memory)
{
    uint64_t *table = memory, state = 1;
    for (long i = 0; i < steps; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        table[(state >> 40) % SLOTS] += table[i % SLOTS] + 1;
        if (i % 1024 == 0)
            total++;
    }
    return memory;
}

int main(int argc, char **argv)
{
    steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, kernel, calloc(SLOTS, sizeof(uint64_t))) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++) {
        void *table;
        pthread_join(threads[i], &table);
        free(table);
    }
    printf("%ld\n", total);
    return 0;
}
