/* Two threads that live side by side, and pass data to each other at barriers. Only the functions
 * count_* are counted. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))
#define OWN_LINE __attribute__((aligned(64)))

enum { N = 1000, ROUNDS = 4, PASSES = 5, LINES = 100, LONGS = 8 * LINES };

static pthread_barrier_t barrier OWN_LINE;
static volatile int64_t buffer[LONGS] OWN_LINE, scratch[LONGS] OWN_LINE;
static volatile struct OWN_LINE {
    int64_t kind, size, unread;
} message;
static volatile struct OWN_LINE {
    int64_t value;
} racing, guarded, state, total;
static volatile struct OWN_LINE {
    int64_t of[2];
} own, by_task;
static int lock OWN_LINE;

KERNEL void count_fill(volatile int64_t *data, int passes)
{
    for (int pass = 0; pass < passes; pass++)
        for (int i = 0; i < LONGS; i++)
            data[i] = i;
}

KERNEL void count_read(const volatile int64_t *data, int count)
{
    for (int i = 0; i < count; i++)
        (void)data[i];
}

KERNEL void count_send(void)
{
    message.kind = message.size = message.unread = 1;
}

KERNEL void count_receive(void)
{
    (void)message.kind;
    (void)message.size;
}

KERNEL void count_stores(volatile int64_t *counter)
{

    for (int i = 0; i < N; i++)
        *counter = i;
}

KERNEL void count_locked(void)
{
    for (int i = 0; i < N; i++) {
        while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE))
            continue;
        guarded.value = i;
        __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
        __atomic_fetch_add(&total.value, 1, __ATOMIC_RELAXED);
    }
}

static void *work(void *argument)
{
    const int self = argument != NULL;
    count_stores(&racing.value);
    count_locked();
    for (int round = 0; round < ROUNDS; round++) {
        count_stores(&own.of[self]);
        count_stores(&by_task.of[(self + round) % 2]);
        if (self == 0) {
            count_fill(buffer, 1);
            count_send();
            count_fill(scratch, PASSES);
            count_stores(&state.value);
        }
        pthread_barrier_wait(&barrier);
        if (self == 1) {
            count_read(buffer, LONGS);
            count_receive();
            count_fill(scratch, PASSES);
            count_stores(&state.value);
            count_read(&own.of[0], 1);
        }
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

int main(void)
{
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    if (pthread_create(&other, NULL, work, &other) != 0)
        abort();
    work(NULL);
    pthread_join(other, NULL);
    return 0;
}
