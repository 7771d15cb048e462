/* Never ends by itself. Once `spin` has run for a while, the file `ready` appears, with the ids of
 * this process, its parent and its tracer.
 *
 *   endless stubborn   ignores requests to stop, as does its child, whose id is in the file `child`
 *   endless tidy       on SIGTERM, makes the file `tidied` and exits
 *   endless idle       leaves `spin`, and waits outside it
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WARM_UP = 100, LIFE_SECONDS = 120 /* lest a failed test leave it running */ };

static volatile unsigned long turns;

static void announce(void)
{
    if (rename("unready", "ready") != 0)
        abort();
}

__attribute__((noinline)) void spin(int forever)
{
    while (turns < WARM_UP)
        turns++;
    if (!forever)
        return;
    announce();
    for (;;)
        turns++;
}

static long tracer(void)
{
    static const char key[] = "TracerPid:";
    char line[256];
    long pid = 0;
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        abort();
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            pid = strtol(line + strlen(key), NULL, 10);
    fclose(status);
    return pid;
}

static void tidy(int number)
{
    _exit(open("tidied", O_WRONLY | O_CREAT, 0600) < 0);
}

static void be_stubborn(void)
{
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    const pid_t child = fork();
    alarm(LIFE_SECONDS);
    if (child == 0)
        _exit(pause());
    dprintf(creat("child", 0600), "%d\n", child);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    alarm(LIFE_SECONDS);
    if (strcmp(mode, "stubborn") == 0)
        be_stubborn();
    if (strcmp(mode, "tidy") == 0)
        signal(SIGTERM, tidy);
    dprintf(creat("unready", 0600), "%d %d %ld\n", getpid(), getppid(), tracer());
    spin(strcmp(mode, "idle") != 0);
    announce();
    for (;;)
        pause();
}
