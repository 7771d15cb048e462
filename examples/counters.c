/* Two threads count in different fields of one cache line: false sharing. With -DPADDED, each field
 * has a line of its own. */
#include <pthread.h>
#include <stdio.h>

#ifdef PADDED
#define ALIGNMENT 64
#else
#define ALIGNMENT 8
#endif

enum { EVENTS = 100000 };

static struct statistics {
    _Alignas(64) _Atomic long sent;
    _Alignas(ALIGNMENT) _Atomic long received;
} statistics;

__attribute__((noinline)) static void *count_sent(void *unused)
{
    for (int i = 0; i < EVENTS; i++)
        statistics.sent++;
    return unused;
}

__attribute__((noinline)) static void count_received(void)
{
    for (int i = 0; i < EVENTS; i++)
        statistics.received++;
}

int main(void)
{
    pthread_t sender;
    if (pthread_create(&sender, NULL, count_sent, NULL) != 0)
        return 1;
    count_received();
    pthread_join(sender, NULL);
    printf("%ld %ld\n", statistics.sent, statistics.received);
    return 0;
}
