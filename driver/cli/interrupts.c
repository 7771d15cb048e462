#include "driver/cli/interrupts.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "driver/cli/cli.h"
#include "driver/tracer/options.h"

/* These are global because a signal handler can reach nothing else. */
static int pipe_ends[2];
static sigset_t ignored_at_start;

static void on_signal(int number, siginfo_t *info, void *context)
{
    const Interrupt interrupt = {number, info->si_code == SI_KERNEL};
    const bool asks_to_stop = number == SIGINT || number == SIGTERM || number == SIGHUP;
    /* A background job, or one under nohup, is meant to ignore the terminal's signals. */
    const bool unwanted =
        sigismember(&ignored_at_start, number) && (interrupt.from_terminal || number == SIGHUP);
    const int saved = errno;
    if (asks_to_stop && !unwanted && write(pipe_ends[1], &interrupt, sizeof interrupt) < 0)
        errno = saved; /* The pipe is full of interrupts already. */
}

int interrupts_catch(sigset_t *ignored, GError **error)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGCHLD};
    if (pipe2(pipe_ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        g_set_error(error, CLI_ERROR, 0, "cannot make a pipe: %s", g_strerror(errno));
        return -1;
    }
    sigemptyset(&ignored_at_start);
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++) {
        const struct sigaction action = {.sa_sigaction = on_signal,
                                         .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
        struct sigaction old;
        sigaction(caught[i], &action, &old);
        if (old.sa_handler == SIG_IGN)
            sigaddset(&ignored_at_start, caught[i]);
    }
    *ignored = ignored_at_start;
    return pipe_ends[0];
}

void interrupts_release(void)
{
    if (!sigismember(&ignored_at_start, SIGINT))
        signal(SIGINT, SIG_DFL);
}
