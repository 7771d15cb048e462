/* When malloc fails, GLib aborts, and libdw, Jansson and Capstone carry on as if a name, a row or
 * an instruction were not there. So the allocator is wrapped, and no caller ever sees it fail.
 * Nothing on the way out may allocate. */
#include "driver/cli/main/out_of_memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/cli/cli.h"

enum { MAX_CHILDREN = 512, PID_WIDTH = 8, KILL_ROUNDS = 2000, ROUND_US = 1000 };

typedef struct {
    GPid pids[MAX_CHILDREN];
    uint32_t count;
} Children;

/* The children that existed at the start. A shell that executes stepcount hands it the shell's own
 * jobs, which must not be killed. */
static Children inherited;

/* Lists the children of the main thread, oldest first. */
static void list_children(Children *children)
{
    char path[64], text[MAX_CHILDREN * PID_WIDTH] = {0};
    snprintf(path, sizeof path, "/proc/self/task/%d/children", getpid());
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    children->count = 0;
    for (char *next = text; size > 0 && children->count < MAX_CHILDREN;) {
        const GPid pid = (GPid)strtol(next, &next, 10);
        if (pid <= 0 || *next != ' ')
            break;
        children->pids[children->count++] = pid;
    }
}

static bool is_inherited(GPid pid)
{
    for (uint32_t i = 0; i < inherited.count; i++)
        if (inherited.pids[i] == pid)
            return true;
    return false;
}

/* Kills stepcount's own children, and returns whether there were any. The youngest goes first, so
 * the program dies before its GDB; if GDB let it go, it would run into its breakpoints. */
static bool kill_children(void)
{
    Children children;
    list_children(&children);
    bool found = false;
    for (uint32_t i = children.count; i-- > 0;) {
        if (is_inherited(children.pids[i]) || kill(children.pids[i], SIGKILL) != 0)
            continue;
        waitpid(children.pids[i], NULL, WNOHANG);
        found = true;
    }
    return found;
}

static G_GNUC_NORETURN void give_up(const char *what)
{
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    struct rlimit space;
    getrlimit(RLIMIT_AS, &space);
    if (space.rlim_cur == RLIM_INFINITY)
        fprintf(stderr, "stepcount: %s; count less, as with --calls or --counts-only\n", what);
    else
        fprintf(stderr,
                "stepcount: %s; raise 'ulimit -v' from %ju, or count less, as with --calls or "
                "--counts-only\n",
                what, (uintmax_t)space.rlim_cur / 1024);
    /* As a subreaper, stepcount inherits the children of each process that dies. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (uint32_t round = 0; round < KILL_ROUNDS && kill_children(); round++)
        usleep(ROUND_US);
    _exit(STATUS_FAILURE);
}

/* A thread's stack does not come from malloc, so a failure to get one is caught here. Any other
 * fatal error of GLib's takes its usual course. */
static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
    if (g_str_has_prefix(text, "creating thread"))
        give_up("out of memory or processes for another thread");
    g_log_default_handler(domain, level, text, data);
}

void out_of_memory_catch(void)
{
    /* Each further arena would reserve 64 MB of a limited address space. */
    mallopt(M_ARENA_MAX, 1);
    list_children(&inherited);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
}

/* AddressSanitizer defines these functions itself. */
#ifndef __SANITIZE_ADDRESS__

/* Gives the definition that the wrapper hides: the C library's, or that of a preloaded
 * allocator. */
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static __typeof__(&(function)) _Atomic next;                                               \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #function);                                                    \
        atomic_load(&next);                                                                        \
    })

static void *checked(void *block, bool is_empty)
{
    if (!block && !is_empty)
        give_up("out of memory");
    return block;
}

void *malloc(size_t size)
{
    return checked(NEXT(malloc)(size), size == 0);
}

void *calloc(size_t nmemb, size_t size)
{
    return checked(NEXT(calloc)(nmemb, size), nmemb == 0 || size == 0);
}

void *realloc(void *ptr, size_t size)
{
    return checked(NEXT(realloc)(ptr, size), size == 0);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    const int failure = NEXT(posix_memalign)(memptr, alignment, size);
    if (failure == ENOMEM)
        give_up("out of memory");
    return failure;
}

#endif
