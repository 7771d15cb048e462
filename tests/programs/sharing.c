/* Threads that share cache lines, and threads that only seem to. Only the functions count_* are
 * counted. Each accesses its counter N times, and nothing else that a thread writes. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))
#define OWN_LINE __attribute__((aligned(64)))

enum { N = 1000, FEW = 10, LINES = 100 };

struct pair {
    long head, tail;
};

static struct pair adjacent OWN_LINE, same OWN_LINE, polled OWN_LINE, constant OWN_LINE,
    in_turn OWN_LINE, late OWN_LINE, prepared OWN_LINE, nested OWN_LINE;
static struct {
    long head OWN_LINE;
    long tail OWN_LINE;
} padded;
static sem_t has_counted OWN_LINE, may_end OWN_LINE;

KERNEL void *count_up(void *counter)
{
    for (int i = 0; i < N; i++)
        __atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED); /* the update */
    return NULL;
}

KERNEL void *count_loads(void *counter)
{
    for (int i = 0; i < N; i++)
        (void)*(volatile long *)counter;
    return NULL;
}

KERNEL void *count_few_stores(void *counter)
{
    for (int i = 0; i < FEW; i++)
        *(volatile long *)counter = i;
    return NULL;
}

/* Stores to every other long of LINES cache lines. */
KERNEL void *count_across(void *first)
{
    for (int i = 0; i < 8 * LINES; i += 2)
        ((volatile long *)first)[i] = i;
    return NULL;
}

/* Updates its counter N times, between visits to more lines than stepcount follows at once. */
KERNEL void *count_among_many(void *counter)
{
    static char untouched[N][1024][64];
    for (int i = 0; i < N; i++) {
        for (int line = 0; line < 1024; line++)
            (void)*(volatile char *)untouched[i][line];
        __atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED);
    }
    return NULL;
}

static pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0)
        abort();
    return thread;
}

static void side_by_side(void *(*first)(void *), void *a, void *(*second)(void *), void *b)
{
    const pthread_t thread = start(first, a);
    second(b);
    pthread_join(thread, NULL);
}

static void *post_when_counted(void *counter)
{
    count_up(counter);
    sem_post(&has_counted);
    return NULL;
}

static void *start_another(void *counter)
{
    pthread_join(start(count_up, counter), NULL);
    return NULL;
}

static void *wait_to_end(void *unused)
{
    sem_wait(&may_end);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        side_by_side(count_among_many, &adjacent.head, count_among_many, &adjacent.tail);
        return 0;
    }
    sem_init(&has_counted, 0, 0);
    sem_init(&may_end, 0, 0);
    side_by_side(count_up, &adjacent.head, count_up, &adjacent.tail);
    side_by_side(count_up, &padded.head, count_up, &padded.tail);
    side_by_side(count_up, &same.head, count_up, &same.head);
    side_by_side(count_loads, &polled.head, count_few_stores, &polled.tail);
    side_by_side(count_loads, &constant.head, count_loads, &constant.head);
    struct pair *pairs = aligned_alloc(64, 64 * LINES);
    side_by_side(count_across, &pairs->head, count_across, &pairs->tail);

    /* All of the one thread's accesses arrive before any of the other's. */
    const pthread_t early = start(post_when_counted, &late.head);
    sem_wait(&has_counted);
    pthread_join(start(count_up, &late.tail), NULL);
    pthread_join(early, NULL);

    /* From here on, creating and joining order all accesses, although another thread is alive. */
    const pthread_t idle = start(wait_to_end, NULL);
    pthread_join(start(count_up, &in_turn.head), NULL);
    pthread_join(start(count_up, &in_turn.tail), NULL);
    count_up(&in_turn.head);
    count_up(&prepared.head);
    pthread_join(start(count_up, &prepared.tail), NULL);
    count_up(&nested.head);
    pthread_join(start(start_another, &nested.tail), NULL);
    count_up(&nested.head);
    sem_post(&may_end);
    pthread_join(idle, NULL);
    free(pairs);
    return 0;
}
