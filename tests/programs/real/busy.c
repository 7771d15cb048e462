/* Threads that allocate in the region until they are killed. The file `ready` appears once they all
 * have, as in endless.c.
 */
#include "scenario.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

enum { THREADS = 3, LIFE_SECONDS = 120 };

static atomic_int started;

static void churn(long unused)
{
    for (long turn = 0;; turn++) {
        long *block = malloc(3 * sizeof(long));
        fill(block, 3);
        free(block);
        started += turn == 1;
    }
}

static void *churn_in_region(void *unused)
{
    free(malloc(1)); /* A thread's first allocation takes thousands of steps. */
    return (void *)around(churn, 0);
}

static long tracer(void)
{
    char status[4096] = "";
    CHECK(read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) > 0);
    return atol(strstr(status, "TracerPid:") + strlen("TracerPid:"));
}

SCENARIO(forever)
{
    alarm(LIFE_SECONDS);
    for (int i = 0; i < THREADS; i++)
        start_thread(churn_in_region, 0);
    while (started < THREADS)
        usleep(1000);
    dprintf(creat("unready", 0600), "%d %d %ld\n", getpid(), getppid(), tracer());
    CHECK(rename("unready", "ready") == 0);
    for (;;)
        pause();
}

static void print_forever(long unused)
{
    for (;;)
        system_call(STDOUT_FILENO, (long)"y\n", 2, 0, 1);
}

SCENARIO(yes)
{
    around(print_forever, 0);
}

static void *use_a_block(void *unused)
{
    fill(malloc(3 * sizeof(long)), 3);
    return NULL;
}

SCENARIO(brief)
{
    join_thread(start_thread(use_a_block, 0));
}
