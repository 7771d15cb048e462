#include <stddef.h>
#include <sys/time.h>
#include <time.h>

static volatile int finished;

/* glibc calls the vDSO for the first, and binds the second straight to it. */
__attribute__((noinline)) int read_clocks(void)
{
    struct timespec now = {0};
    struct timeval today = {0};
    for (int i = 0; i < 3; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
    gettimeofday(&today, NULL);
    finished = 1;
    return (now.tv_sec || now.tv_nsec) && today.tv_sec;
}

int main(void)
{
    return !read_clocks();
}
