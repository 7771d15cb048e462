/* Programs that take something away from themselves, and so from what stepcount has put there. */
#include "scenario.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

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

SCENARIO(forked_calls)
{
    int status = 0;
    if (fork() == 0)
        _exit(spin(10) != 55);
    CHECK(wait(&status) > 0 && status == 0 && spin(10) == 55);
}

/* The timer and its being ignored both survive the exec. */
SCENARIO(ignored_timer)
{
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    CHECK(execl("/proc/self/exe", "confined", "calls", "50", NULL) == 0);
}

static void *spin_once(void *unused)
{
    return (void *)spin(10);
}

/* Only the calls that the fast engine would make are forbidden. `first` is what happens then. */
SCENARIO(seccomp)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 4, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpid, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_gettid, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mremap, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, first ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    spin(second);
    const pthread_t thread = start_thread(spin_once, 0);
    while (pthread_tryjoin_np(thread, NULL) != 0)
        usleep(1000);
}

/* The program that is executed may not make the call numbered `first`. */
SCENARIO(seccomp_exec)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_STMT(BPF_ALU | BPF_XOR | BPF_K, (uint32_t)first),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
    CHECK(execl("/proc/self/exe", "confined", "calls", "2", NULL) == 0);
}

SCENARIO(address_limit)
{
    const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
    struct rlimit limit = {100 << 20, 100 << 20};
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0 && getrlimit(RLIMIT_AS, &limit) == 0);
    CHECK(limit.rlim_cur == 100 << 20 && limit.rlim_max == 100 << 20);
    spin(10);
    int status = 0;
    const pid_t child = fork();
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == 100 << 20);
    CHECK(mmap(NULL, 80 << 20, PROT_NONE, anonymous, -1, 0) != MAP_FAILED);
    CHECK(mmap(NULL, 40 << 20, PROT_NONE, anonymous, -1, 0) == MAP_FAILED);
    if (child == 0)
        _exit(0);
    CHECK(wait(&status) == child && status == 0);
}

/* Root has no limit until it gives up the capability. */
SCENARIO(lock_memory)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2];
    CHECK(syscall(SYS_capget, &header, sets) == 0);
    sets[0].effective &= ~(1U << CAP_IPC_LOCK);
    CHECK(syscall(SYS_capset, &header, sets) == 0);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    spin(10);
}

SCENARIO(trace_me)
{
    spin(10);
    CHECK(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0);
    spin(10);
}

static void *spin_for_ever(void *unused)
{
    for (;;)
        unchosen(10);
}

/* Leaks `first` blocks, while another thread is still running. */
SCENARIO(leak)
{
    start_thread(spin_for_ever, 0);
    for (long i = 0; i < first; i++)
        fill(malloc(24), 3);
    spin(10);
    getppid();
}
