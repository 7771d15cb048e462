#include "driver/gdb/linux/process.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "driver/gdb/errors.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"

struct Process {
    char *path;
    GPid pid;
    /* This socket takes our go-ahead to the child, and brings back the errno of a failed exec. */
    int channel;
    bool reaped;
    int status;
    /* These were our children before the program was, and must not be killed as its orphans. */
    GStrv other_children;
};

G_DEFINE_QUARK(stepcount_target_error, target_error)

static GStrv list_children(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/thread-self/children", &text, NULL, NULL);
    return g_strsplit(text ? g_strstrip(text) : "", " ", -1);
}

static G_GNUC_NORETURN void become_program(const Launch *launch, GPid tracer, int channel)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Under Yama, GDB could otherwise only trace its own children. */
    prctl(PR_SET_PTRACER, tracer);
    if (!launch->randomise)
        personality((unsigned long)personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&launch->ignored, number) == 1)
            signal(number, SIG_IGN);

    if (launch->has_no_input)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);

    int message = 0;
    if (write(channel, &message, sizeof message) > 0 &&
        TEMP_FAILURE_RETRY(read(channel, &message, sizeof message)) > 0) {
        execve(launch->path, launch->argv, launch->environment ? launch->environment : environ);
        message = errno;
        send(channel, &message, sizeof message, MSG_NOSIGNAL);
    }
    _exit(126);
}

Process *process_fork(const Launch *launch, GPid tracer, GError **error)
{
    g_auto(GStrv) others = list_children();
    /* The program's orphans become our children, and so can be found. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    int ends[2];
    const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    const GPid pid = connected ? fork() : -1;
    if (pid < 0) {
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_FAILED, "cannot start a process for %s: %s",
                    launch->path, g_strerror(errno));
        return NULL;
    }
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0)
        become_program(launch, tracer, ends[1]);

    int ready = 0; /* GDB must not attach before the child has allowed it. */
    TEMP_FAILURE_RETRY(recv(ends[0], &ready, sizeof ready, 0));
    Process *process = g_new(Process, 1);
    *process = (Process){.path = g_strdup(launch->path),
                         .pid = pid,
                         .channel = ends[0],
                         .other_children = g_steal_pointer(&others)};
    return process;
}

static bool await_stop(GPid pid, int *status)
{
    return TEMP_FAILURE_RETRY(waitpid(pid, status, __WALL)) == pid && WIFSTOPPED(*status);
}

static bool move_registers(enum __ptrace_request request, GPid pid,
                           struct user_regs_struct *registers)
{
    return ptrace(request, pid, NT_PRSTATUS, &(struct iovec){registers, sizeof *registers}) == 0;
}

/* Has the child call prctl(PR_SET_PTRACER). Under Yama we may trace a descendant, but the GDB that
 * we start for it may not, and children do not inherit the permission that the program gave. */
static bool allow_tracers(const Child *child)
{
    const GPid pid = child->pid;
    int status = 0;
    struct user_regs_struct before;
    if (ptrace(PTRACE_SEIZE, pid, 0, 0) != 0 || !await_stop(pid, &status) ||
        !move_registers(PTRACE_GETREGSET, pid, &before))
        return false;
    struct user_regs_struct during = before;
    host_aim_call(&during, child->system_call, SYS_prctl,
                  (const uint64_t[4]){PR_SET_PTRACER, (uint64_t)getpid()});
    move_registers(PTRACE_SETREGSET, pid, &during);
    sigset_t deferred;
    sigemptyset(&deferred);
    while (ptrace(PTRACE_SINGLESTEP, pid, 0, 0) == 0 && await_stop(pid, &status) &&
           status >> 8 != SIGTRAP)
        sigaddset(&deferred, WSTOPSIG(status));
    sigaddset(&deferred, SIGSTOP);
    sigdelset(&deferred, SIGTRAP);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&deferred, number) == 1)
            kill(pid, number);
    return move_registers(PTRACE_SETREGSET, pid, &before) && ptrace(PTRACE_DETACH, pid, 0, 0) == 0;
}

Process *process_adopt(const Child *child, GError **error)
{
    if (!allow_tracers(child)) {
        const char *cause = g_strerror(errno);
        g_set_error(error, TARGET_ERROR,
                    procfs_is_alive(child->pid) ? TARGET_ERROR_FAILED : TARGET_ERROR_NOT_FOUND,
                    "cannot follow process %d: %s", child->pid, cause);
        return NULL;
    }
    Process *process = g_new(Process, 1);
    /* Its own parent reaps it. */
    *process = (Process){.pid = child->pid, .channel = -1, .reaped = true};
    return process;
}

char *process_lost_privileges(GPid pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    struct stat file;
    struct statvfs mount;
    if (geteuid() == 0 || stat(link, &file) != 0 || statvfs(link, &mount) != 0 ||
        mount.f_flag & ST_NOSUID || procfs_status_number(pid, "NoNewPrivs"))
        return NULL;
    const mode_t set_group = S_ISGID | S_IXGRP;
    const bool has_more = (file.st_mode & S_ISUID && file.st_uid != geteuid()) ||
                          ((file.st_mode & set_group) == set_group && file.st_gid != getegid()) ||
                          getxattr(link, "security.capability", NULL, 0) > 0;
    return has_more ? g_file_read_link(link, NULL) : NULL;
}

GPid process_pid(const Process *process)
{
    return process->pid;
}

void process_release(Process *process)
{
    const int go = 0;
    if (process->channel < 0)
        kill(process->pid, SIGCONT);
    else
        send(process->channel, &go, sizeof go, MSG_NOSIGNAL);
}

void process_explain_failed_exec(Process *process, GError **error)
{
    int code = 0;
    recv(process->channel, &code, sizeof code, MSG_DONTWAIT);
    /* The program's file was there a moment ago, so the missing file is its interpreter. */
    if (code == ENOENT)
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_NOT_FOUND,
                    "cannot run %s: the dynamic linker that it asks for is not installed",
                    process->path);
    else
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN, "cannot run %s: %s",
                    process->path, code ? g_strerror(code) : "it was killed as it started");
}

int process_reap(Process *process, int *signal_number)
{
    if (!process->reaped)
        TEMP_FAILURE_RETRY(waitpid(process->pid, &process->status, 0));
    process->reaped = true;
    *signal_number = WIFSIGNALED(process->status) ? WTERMSIG(process->status) : 0;
    return *signal_number ? 128 + *signal_number : WEXITSTATUS(process->status);
}

void process_kill_orphans(Process *process)
{
    /* Each orphan that dies hands its own children to us. */
    for (bool killed = true; killed;) {
        killed = false;
        g_auto(GStrv) children = list_children();
        for (char **child = children; *child; child++) {
            const GPid pid = (GPid)g_ascii_strtoll(*child, NULL, 10);
            if (g_strv_contains((const char *const *)process->other_children, *child) ||
                kill(pid, SIGKILL) != 0)
                continue;
            TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
            killed = true;
        }
    }
}

void process_free(Process *process)
{
    if (!process)
        return;
    int signal_number = 0;
    if (!process->reaped)
        kill(process->pid, SIGKILL);
    process_reap(process, &signal_number);
    close(process->channel);
    g_strfreev(process->other_children);
    g_free(process->path);
    g_free(process);
}
