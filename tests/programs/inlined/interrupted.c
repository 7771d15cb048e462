/* GCC moves the host's call of hand_over() into the middle of the copy, where its result is needed.
 * Another thread begins a call of helper() meanwhile. */
#include <pthread.h>
#include <semaphore.h>

#include "../finding/work.h"

static sem_t turns[2];
static volatile int always = 1, sink;

static inline __attribute__((always_inline)) void helper(int value)
{
    MULTIPLY(1);
    if (always) {
        sink = value;
        MULTIPLY(10);
    }
}

static void *second(void *unused)
{
    sem_wait(&turns[1]);
    helper(0);
    sem_post(&turns[0]);
    return NULL;
}

/* The attribute is untrue, and lets the call be moved. */
__attribute__((noipa, const)) int hand_over(void)
{
    sem_post(&turns[1]);
    sem_wait(&turns[0]);
    return 1;
}

int main(void)
{
    pthread_t id;
    sem_init(&turns[0], 0, 0);
    sem_init(&turns[1], 0, 0);
    pthread_create(&id, NULL, second, NULL);
    helper(hand_over());
    return pthread_join(id, NULL);
}
