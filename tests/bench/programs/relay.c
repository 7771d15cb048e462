/* Two threads that take turns at updating the whole of one large array. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 1 << 20 };

static uint64_t slots[SLOTS];
static long rounds;
static pthread_barrier_t barrier;

__attribute__((noinline)) static void *kernel(void *is_second)
{
    for (long round = 0; round < rounds; round++) {
        if (round % 2 == (is_second != NULL))
            for (long i = 1; i < SLOTS; i++)
                slots[i] += slots[i - 1] * 3 + 1;
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t second;
    pthread_barrier_init(&barrier, NULL, 2);
    if (pthread_create(&second, NULL, kernel, &second) != 0)
        return 1;
    kernel(NULL);
    pthread_join(second, NULL);
    printf("%d\n", (int)(slots[SLOTS - 1] % 100));
    return 0;
}
