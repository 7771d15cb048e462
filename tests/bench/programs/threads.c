/* Starts threads that each call a small function, and then stay alive until all have.
 * Usage: threads COUNT */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum { STACK_SIZE = 256 << 10 };

static pthread_barrier_t all_called;

uintptr_t kernel(uintptr_t x);
__attribute__((noinline)) uintptr_t kernel(uintptr_t x)
{
    return x * x + 1;
}

static void *work(void *argument)
{
    const uintptr_t result = kernel((uintptr_t)argument);
    pthread_barrier_wait(&all_called);
    return (void *)result;
}

int main(int argc, char **argv)
{
    const unsigned count = (unsigned)strtoul(argv[argc - 1], NULL, 10);
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_barrier_init(&all_called, NULL, count);
    for (uintptr_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], &attributes, work, (void *)i) != 0)
            abort();
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return 0;
}
