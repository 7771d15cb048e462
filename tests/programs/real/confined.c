/* Programs that take something away from themselves, and so from what stepcount has put there. */
#include "scenario.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { PAGE = 4096 };

static void exit_quietly(int number, siginfo_t *info, void *context)
{
    succeed();
}

/* Calls a generated `ret`, gives it the protection `first`, and calls it again. */
SCENARIO(protect)
{
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(page, 0xc3, 1);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    around(page, 0);
    if (!(first & PROT_EXEC))
        handle(SIGSEGV, exit_quietly, 0);
    CHECK(mprotect(page, PAGE, first) == 0);
    around(page, 0);
    CHECK(first & PROT_EXEC);
}

SCENARIO(calls)
{
    for (long i = 0; i < first; i++)
        spin(10);
}

/* The timer and its being ignored both survive the exec. */
SCENARIO(ignored_timer)
{
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    CHECK(execl("/proc/self/exe", "confined", "calls", "50", NULL) == 0);
}
