#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define SELF "/proc/self/exe"

static void succeeds(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void work(long turns)
{
    long *block = malloc(3 * sizeof(long));
    fill(block, 3);
    CHECK(spin(turns) == turns * (turns + 1) / 2);
    free(block);
}

SCENARIO(work)
{
    work(first);
}

SCENARIO(work_quietly)
{
    work(first);
    _exit(second);
}

static pid_t child;

static void by_fork(long turns)
{
    child = fork();
    work(child ? 10 : turns);
}

static void by_vfork(long turns)
{
    child = vfork();
    if (child == 0) {
        work(turns);
        _exit(0);
    }
    work(10);
}

static void by_posix_spawn(long turns)
{
    char *arguments[] = {"child", "work_quietly", "7", NULL};
    CHECK(posix_spawn(&child, SELF, NULL, NULL, arguments, environ) == 0);
    work(10);
}

static void by_system(long turns)
{
    char command[64];
    snprintf(command, sizeof command, "/proc/%d/exe work_quietly 7", getpid());
    CHECK(system(command) == 0);
    child = -1;
    work(10);
}

/* A forked child returns through the region's frames. */
static void start_children(void (*start)(long), long turns)
{
    work(10);
    for (int in_region = 0; in_region < 2; in_region++) {
        in_region ? (void)around(start, turns) : start(turns);
        if (child == 0)
            _exit(0);
        if (child > 0)
            succeeds(child);
    }
}

SCENARIO(fork)
{
    start_children(by_fork, first);
}

SCENARIO(vfork)
{
    start_children(by_vfork, first);
}

SCENARIO(posix_spawn)
{
    start_children(by_posix_spawn, first);
}

SCENARIO(system)
{
    start_children(by_system, first);
}

static volatile int is_over;

static void *keep_working(void *unused)
{
    long calls = 0;
    for (; !calls || !is_over; calls++)
        work(10);
    return (void *)calls;
}

static void among_threads(void (*start)(long), long children)
{
    const pthread_t thread = start_thread(keep_working, 0);
    for (long i = 0; i < children; i++) {
        start(7);
        if (child == 0)
            _exit(0);
        succeeds(child);
    }
    is_over = 1;
    fact("calls", (long)join_thread(thread));
}

SCENARIO(fork_among_threads)
{
    among_threads(by_fork, first);
}

SCENARIO(spawn_among_threads)
{
    among_threads(by_posix_spawn, first);
}

/* The child works once the file `go` is there, and then makes `done`. */
SCENARIO(daemon)
{
    work(10);
    if (fork() != 0)
        return;
    alarm(60);
    while (access("go", F_OK) != 0)
        usleep(10000);
    work(1000000);
    _exit(creat("done", 0600) < 0);
}

static void replace(long turns)
{
    CHECK(execl("/nonexistent", "", NULL) == -1 && errno == ENOENT);
    spin(turns);
    execl(SELF, "again", "work", "7", NULL);
}

SCENARIO(exec)
{
    around(replace, 10);
}

static void *replace_in_thread(void *in_region)
{
    in_region ? (void)around(replace, 10) : replace(10);
    return NULL;
}

SCENARIO(exec_from_thread)
{
    work(3);
    join_thread(start_thread(replace_in_thread, first));
}

/* Each of `first` generations works before it forks and after. */
SCENARIO(generations)
{
    const pid_t founder = getpid();
    work(10);
    for (long i = 1; i < first && (child = fork()) == 0; i++)
        work(10);
    if (child)
        succeeds(child);
    work(10);
    if (getpid() != founder)
        _exit(0);
}

/* As a benchmark runner does: it starts `first` runs, `second` at a time, and reads their output.
 */
SCENARIO(runner)
{
    char command[64], line[8];
    snprintf(command, sizeof command, "exec /proc/%d/exe work 10", getpid());
    for (long i = 0; i < first; i += second) {
        FILE *runs[8];
        for (long k = 0; k < second; k++)
            CHECK(runs[k] = popen(command, "r"));
        for (long k = 0; k < second; k++) {
            CHECK(fgets(line, sizeof line, runs[k]) && strcmp(line, "ok\n") == 0);
            CHECK(pclose(runs[k]) == 0);
        }
    }
}

static void *spawn_twice(void *unused)
{
    char *const command[] = {"processes", "work_quietly", "10", "0", NULL};
    for (int i = 0; i < 2; i++) {
        pid_t spawned;
        CHECK(posix_spawn(&spawned, SELF, NULL, NULL, command, environ) == 0);
        succeeds(spawned);
    }
    return NULL;
}

SCENARIO(spawning_threads)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        threads[i] = start_thread(spawn_twice, 0);
    for (int i = 0; i < 3; i++)
        join_thread(threads[i]);
}

static void work_and_exit(int number, siginfo_t *info, void *context)
{
    spin(10);
    _exit(0);
}

SCENARIO(early_signal)
{
    handle(SIGUSR1, work_and_exit, 0);
    if ((child = fork()) == 0)
        pause();
    kill(child, SIGUSR1);
    succeeds(child);
}

static int work_in_child(void *turns)
{
    tiny(spin((long)turns));
    return 7;
}

static void clone_and_wait(long flags)
{
    static char stack[1 << 16];
    int status = 0;
    const pid_t child = clone(work_in_child, stack + sizeof stack, (int)flags, (void *)1000);
    spin(10);
    CHECK(waitpid(child, &status, __WALL) == child && status == 7 << 8);
    spin(10);
}

/* `first` is the flags. The parent calls spin(10) five times. */
SCENARIO(clone)
{
    spin(10);
    clone_and_wait(first);
    around(clone_and_wait, first);
}

static int work_late(void *microseconds)
{
    usleep((useconds_t)(long)microseconds);
    return work_in_child((void *)1000);
}

/* The first child outlives the second. */
SCENARIO(two_sharers)
{
    static char stacks[2][1 << 16];
    int status = 0;
    clone(work_late, stacks + 1, CLONE_VM | SIGCHLD, (void *)400000);
    clone(work_late, stacks + 2, CLONE_VM | SIGCHLD, (void *)0);
    for (int i = 0; i < 2; i++) {
        CHECK(wait(&status) > 0 && status == 7 << 8);
        spin(10);
    }
}

SCENARIO(clone3)
{
    uint64_t arguments[8] = {0};
    int status = 0;
    const long child = syscall(SYS_clone3, arguments, sizeof arguments);
    if (child == 0)
        _exit(work_in_child((void *)1000));
    CHECK(arguments[0] == 0 &&
          (child < 0 || (waitpid(child, &status, __WALL) == child && status == 7 << 8)));
    spin(10);
}

SCENARIO(bare_vfork)
{
    long child = SYS_vfork;
    int status = 0;
    spin(10);
    __asm__ volatile("syscall" : "+a"(child) : : "rcx", "r11", "memory");
    if (child == 0)
        _exit(spin(1000) != 0);
    CHECK(wait(&status) == child && status == 1 << 8);
    spin(10);
}
