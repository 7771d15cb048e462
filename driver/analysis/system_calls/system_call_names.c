/* Linux numbers its system calls by architecture. The build makes two tables from the kernel's
 * headers: the host's, and the generic one. Only an Arm machine has the header for 32-bit Arm, so
 * that table is written out here. */
#include "driver/analysis/system_calls/system_call_names.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#ifdef __x86_64__
static const char *const x86_64[] = {
#include "host_calls.inc"
};
#endif

static const char *const generic[] = {
#include "generic_calls.inc"
};

/* From FIRST_SHARED on, all architectures use the same numbers. */
enum { FIRST_SHARED = 403, ARM_CACHEFLUSH = 0xf0002, ARM_SET_TLS = 0xf0005 };

/* This table has only the common calls. */
static const char *const arm[] = {[1] = "exit",
                                  [2] = "fork",
                                  [3] = "read",
                                  [4] = "write",
                                  [5] = "open",
                                  [6] = "close",
                                  [10] = "unlink",
                                  [11] = "execve",
                                  [12] = "chdir",
                                  [19] = "lseek",
                                  [20] = "getpid",
                                  [33] = "access",
                                  [37] = "kill",
                                  [38] = "rename",
                                  [39] = "mkdir",
                                  [40] = "rmdir",
                                  [41] = "dup",
                                  [42] = "pipe",
                                  [43] = "times",
                                  [45] = "brk",
                                  [54] = "ioctl",
                                  [63] = "dup2",
                                  [64] = "getppid",
                                  [77] = "getrusage",
                                  [78] = "gettimeofday",
                                  [85] = "readlink",
                                  [91] = "munmap",
                                  [114] = "wait4",
                                  [116] = "sysinfo",
                                  [118] = "fsync",
                                  [119] = "sigreturn",
                                  [120] = "clone",
                                  [122] = "uname",
                                  [125] = "mprotect",
                                  [140] = "_llseek",
                                  [142] = "_newselect",
                                  [145] = "readv",
                                  [146] = "writev",
                                  [158] = "sched_yield",
                                  [162] = "nanosleep",
                                  [163] = "mremap",
                                  [168] = "poll",
                                  [172] = "prctl",
                                  [173] = "rt_sigreturn",
                                  [174] = "rt_sigaction",
                                  [175] = "rt_sigprocmask",
                                  [180] = "pread64",
                                  [181] = "pwrite64",
                                  [183] = "getcwd",
                                  [186] = "sigaltstack",
                                  [190] = "vfork",
                                  [191] = "ugetrlimit",
                                  [192] = "mmap2",
                                  [194] = "ftruncate64",
                                  [195] = "stat64",
                                  [196] = "lstat64",
                                  [197] = "fstat64",
                                  [199] = "getuid32",
                                  [201] = "geteuid32",
                                  [217] = "getdents64",
                                  [220] = "madvise",
                                  [221] = "fcntl64",
                                  [224] = "gettid",
                                  [240] = "futex",
                                  [241] = "sched_setaffinity",
                                  [242] = "sched_getaffinity",
                                  [248] = "exit_group",
                                  [256] = "set_tid_address",
                                  [263] = "clock_gettime",
                                  [265] = "clock_nanosleep",
                                  [268] = "tgkill",
                                  [281] = "socket",
                                  [282] = "bind",
                                  [283] = "connect",
                                  [284] = "listen",
                                  [285] = "accept",
                                  [289] = "send",
                                  [290] = "sendto",
                                  [291] = "recv",
                                  [292] = "recvfrom",
                                  [296] = "sendmsg",
                                  [297] = "recvmsg",
                                  [322] = "openat",
                                  [327] = "fstatat64",
                                  [328] = "unlinkat",
                                  [332] = "readlinkat",
                                  [336] = "ppoll",
                                  [338] = "set_robust_list",
                                  [358] = "dup3",
                                  [359] = "pipe2",
                                  [369] = "prlimit64",
                                  [384] = "getrandom",
                                  [397] = "statx",
                                  [398] = "rseq"};

static const char *name_on_arm(uint32_t number)
{
    if (number == ARM_CACHEFLUSH)
        return "cacheflush";
    if (number == ARM_SET_TLS)
        return "set_tls";
    return number < G_N_ELEMENTS(arm) ? arm[number] : NULL;
}

const char *system_call_name(const char *arch, uint32_t number)
{
#ifdef __x86_64__
    if (strcmp(arch, "x86-64") == 0)
        return number < G_N_ELEMENTS(x86_64) ? x86_64[number] : NULL;
#endif
    const bool is_arm = strcmp(arch, "arm") == 0;
    if (number < G_N_ELEMENTS(generic) &&
        (strcmp(arch, "aarch64") == 0 || g_str_has_prefix(arch, "riscv") ||
         (is_arm && number >= FIRST_SHARED)))
        return generic[number];
    return is_arm ? name_on_arm(number) : NULL;
}
