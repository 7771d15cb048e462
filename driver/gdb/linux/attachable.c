#include "driver/gdb/linux/attachable.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/gdb/errors.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/util/host_facts.h"

/* These are the values of kernel.yama.ptrace_scope. */
enum { YAMA_DESCENDANTS = 1, YAMA_ADMINISTRATOR, YAMA_NOBODY };

static void refuse(GPid pid, char *reason, GError **error)
{
    g_set_error(error, TARGET_ERROR, TARGET_ERROR_FAILED, "cannot attach to process %d: %s", pid,
                reason);
    g_free(reason);
}

static uint64_t yama_scope(void)
{
    g_autofree char *text = NULL;
    return g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL)
               ? g_ascii_strtoull(text, NULL, 10)
               : 0;
}

/* Returns whether the real, effective and saved ids on a line of the status are all `own`. */
static bool has_only_id(GPid pid, const char *label, uint32_t own)
{
    g_autofree char *line = g_strdup_printf("\n%s:\t%u\t%u\t%u\t", label, own, own, own);
    return procfs_mentions(pid, "status", line);
}

/* The kernel gives the files of a process that is not dumpable to root. */
static bool is_dumpable(GPid pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    struct stat file;
    return stat(path, &file) != 0 || file.st_uid == getuid();
}

static char *explain_denial(GPid pid, int code)
{
    const uint64_t own_capabilities = procfs_status_bits(getpid(), "CapEff");
    const bool is_privileged = own_capabilities >> CAP_SYS_PTRACE & 1;
    const uint64_t scope = yama_scope();
    if (scope >= YAMA_NOBODY)
        return g_strdup("kernel.yama.ptrace_scope is 3, which forbids that until the next boot");
    if (!is_privileged &&
        (!has_only_id(pid, "Uid", getuid()) || !has_only_id(pid, "Gid", getgid())))
        return g_strdup("it belongs to another user or group; run stepcount as that user, or as "
                        "root");
    if (!is_privileged && !is_dumpable(pid))
        return g_strdup("it is not dumpable, as it has changed its user or called "
                        "prctl(PR_SET_DUMPABLE); run stepcount as root");
    if (!is_privileged && procfs_status_bits(pid, "CapPrm") & ~own_capabilities)
        return g_strdup("it has capabilities that you lack; run stepcount as root");
    if (!is_privileged && scope > 0)
        return g_strdup_printf("kernel.yama.ptrace_scope is %d, which lets %s; run stepcount as "
                               "root, or set that to 0 with sysctl",
                               (int)scope,
                               scope == YAMA_DESCENDANTS
                                   ? "a debugger trace only what it has started"
                                   : "only root trace");
    return g_strdup_printf("the kernel refused (%s); in a container, add --cap-add=SYS_PTRACE, and "
                           "elsewhere look for a rule of SELinux or AppArmor",
                           g_strerror(code));
}

static char *explain_state(GPid pid)
{
    enum { STAT_FLAGS = 9, KERNEL_THREAD = 0x200000 };
    const GPid process = (GPid)procfs_status_number(pid, "Tgid");
    const GPid tracer = (GPid)procfs_status_number(pid, "TracerPid");
    const char state = procfs_state(pid);
    if (!process)
        return g_strdup("there is no such process");
    if (process != pid)
        return g_strdup_printf("that is a thread of process %d; give the id of the process",
                               process);
    if (pid == getpid())
        return g_strdup("that is stepcount itself");
    if (procfs_stat_field(pid, STAT_FLAGS) & KERNEL_THREAD)
        return g_strdup("that is a thread of the kernel");
    if (state == 'Z')
        return g_strdup(procfs_is_alive(pid)
                            ? "its first thread has ended, and GDB cannot attach without that"
                            : "it is a zombie: it has ended, and its parent has not waited for it");
    if (tracer)
        return g_strdup_printf("process %d traces it already, and there can be only one tracer",
                               tracer);
    return state == 'T' ? g_strdup("it is stopped; continue it first, with kill -CONT") : NULL;
}

/* Opening the memory takes the same permission as ptrace. */
static char *explain_memory(GPid pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    const int memory = open(path, O_RDWR | O_CLOEXEC);
    if (memory < 0)
        return explain_denial(pid, errno);
    close(memory);
    /* Its code may still have patches, and its threads may still be in that memory. */
    if (procfs_has_own_memory(pid))
        return g_strdup("it still has the memory of an earlier stepcount; restart it");
    return NULL;
}

bool attachable_check(GPid pid, GError **error)
{
    char *reason = strcmp(HOST_ARCH, "x86-64") == 0
                       ? explain_state(pid)
                       : g_strdup("on " HOST_ARCH ", that would make system calls fail with EINTR");
    reason = reason ? reason : explain_memory(pid);
    if (reason)
        refuse(pid, reason, error);
    return !reason;
}

void attachable_explain_refusal(GPid pid, int code, GError **error)
{
    char *reason = explain_state(pid);
    refuse(pid, reason ? reason : explain_denial(pid, code), error);
}
