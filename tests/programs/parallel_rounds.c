/* OpenMP loops that run several times in one call, a flag that is polled, and a mutex. */
#include <pthread.h>
#include <sched.h>
#include <stdint.h>

#define KERNEL __attribute__((noinline))
#define OWN_LINE __attribute__((aligned(64)))

enum { ROUNDS = 10, LINES = 16, LONGS = 8 * LINES, ITEMS = 1000 };

static volatile int64_t mirrored[LONGS] OWN_LINE, dealt[LONGS] OWN_LINE;
static volatile struct OWN_LINE {
    int64_t value;
} head;

KERNEL void count_rounds(void)
{
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for schedule(static) num_threads(2)
        for (int i = 0; i < LONGS; i++)
            mirrored[i] = i;
#pragma omp parallel for schedule(static) num_threads(2)
        for (int i = 0; i < LONGS; i++)
            (void)mirrored[LONGS - 1 - i];
#pragma omp parallel for schedule(static, 1) num_threads(2)
        for (int i = 0; i < LONGS; i++)
            dealt[i] = i;
        for (int i = 0; i < LONGS; i++)
            (void)dealt[i];
    }
}

KERNEL void *count_polls(void *is_writer)
{
    for (int i = 0; i < ITEMS; i++) {
        if (is_writer)
            head.value = i;
        else
            (void)head.value;
        if (i % 100 == 0)
            sched_yield();
    }
    return NULL;
}

KERNEL void *lock_often(void *unused)
{
    static pthread_mutex_t mutex OWN_LINE = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < ITEMS; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

int main(void)
{
    pthread_t locker;
    pthread_create(&locker, NULL, lock_often, NULL);
    lock_often(NULL);
    pthread_join(locker, NULL);
    pthread_t writer;
    pthread_create(&writer, NULL, count_polls, &writer);
    count_polls(NULL);
    pthread_join(writer, NULL);
    count_rounds();
    return 0;
}
