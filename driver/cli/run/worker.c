#include "driver/cli/run/worker.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/cli/cli.h"

static void die_with(GPid parent, int signal_number)
{
    prctl(PR_SET_PDEATHSIG, signal_number);
    if (getppid() != parent)
        raise(signal_number);
}

static int await_worker(GPid worker, GError **error)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(worker, &status, 0));
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    if (WTERMSIG(status) != SIGINT)
        g_set_error(error, CLI_ERROR, 0,
                    "stepcount's worker died (%s); the traced process may keep its patches and "
                    "memory",
                    strsignal(WTERMSIG(status)));
    return 128 + WTERMSIG(status);
}

bool worker_fork(GPid *parent, int *status, GError **error)
{
    *parent = getpid();
    *status = STATUS_FAILURE;
    const GPid worker = fork();
    if (worker < 0)
        g_set_error(error, CLI_ERROR, 0, "cannot start a process: %s", g_strerror(errno));
    if (worker > 0)
        *status = await_worker(worker, error);
    if (worker != 0)
        return false;
    /* Outside the terminal's process group, showing the progress could otherwise stop it. */
    signal(SIGTTOU, SIG_IGN);
    setpgid(0, 0);
    die_with(*parent, SIGTERM);
    return true;
}

void worker_rejoin(GPid parent)
{
    die_with(parent, SIGKILL);
    setpgid(0, getpgid(parent));
}
