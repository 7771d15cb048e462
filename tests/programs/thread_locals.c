/* Thread-local variables, used by the first thread and by two more. */
#include <pthread.h>

enum { N = 100 };

struct tally {
    long cold, hits, misses;
};
struct slot {
    int key, value;
};

_Thread_local volatile struct tally tally = {1};
_Thread_local _Alignas(64) volatile struct slot slots[N];

__attribute__((noinline)) void *kernel(void *argument)
{
    static _Thread_local volatile char calls;
    for (int i = 0; i < N; i++) {
        tally.hits = i;
        slots[i].value = i;
    }
    calls = (char)tally.misses;
    return argument;
}

int main(void)
{
    kernel(NULL);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, kernel, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
