/* Picks out the system calls that the tracer has to see.
 *
 * The fast engine's runtime applies this filter inside the program, so that other calls need no
 * stop. The filter may therefore call nothing, and use no static data. */
#pragma once

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define FILTER_INLINE static inline __attribute__((always_inline))

enum { SYSTEM_CALL_ARGUMENTS = 6, FILTER_MAX_RANGES = 1024 };

typedef struct {
    uint64_t number;
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
} SystemCall;

/* A function of the C library that makes one system call. */
typedef struct {
    uint16_t number; /* This is WRAPPER_ANY_CALL if the function's first argument is the number. */
    uint8_t skipped; /* The call's arguments begin after so many of the function's. */
} SyscallWrapper;

enum {
    WRAPPER_ANY_CALL = UINT16_MAX,
#ifdef SYS_open
    WRAPPER_OPEN = SYS_open,
#else
    WRAPPER_OPEN = UINT16_MAX - 1, /* This host has the function open, but no such system call. */
#endif
};

typedef struct {
    uint64_t start, end;
    /* Code from no file is checked each time that it runs, so only changes to its protection have
     * to be seen. */
    bool is_from_file;
} CodeRange;

typedef struct {
    bool sees_writes;  /* The program has its own memory open as a file. */
    bool sees_masks;   /* Some thread has `blocks_trap` set. */
    bool sees_sending; /* Some thread is in a flood of signals. */
    bool sees_random, sees_random_device, sees_clock;
    uint32_t range_count;
    CodeRange ranges[FILTER_MAX_RANGES];
} SyscallFilter;

/* Works out the system call that a wrapper will make from the function's `arguments`. */
FILTER_INLINE void wrapper_call(SyscallWrapper wrapper, const uint64_t *arguments, SystemCall *call)
{
    call->number = wrapper.number == WRAPPER_ANY_CALL ? (uint32_t)arguments[0] : wrapper.number;
    for (uint32_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        call->arguments[i] =
            i + wrapper.skipped < SYSTEM_CALL_ARGUMENTS ? arguments[i + wrapper.skipped] : 0;
}

FILTER_INLINE bool filter_has_code(const SyscallFilter *filter, uint64_t start, uint64_t size,
                                   bool from_file_only)
{
    const uint32_t count = __atomic_load_n(&filter->range_count, __ATOMIC_ACQUIRE);
    for (const CodeRange *range = filter->ranges; start && range < filter->ranges + count; range++)
        if (start < range->end && start + size > range->start &&
            (range->is_from_file || !from_file_only))
            return true;
    return false;
}

/* Returns whether a clone makes a process with a copy of the memory, which GDB would take for a
 * thread or for the child of a vfork. */
FILTER_INLINE bool clone_hides_copy(uint64_t flags)
{
    return !(flags & CLONE_VM) && (flags & (CLONE_VFORK | CSIGNAL)) != SIGCHLD;
}

/* Returns whether a clone makes a task that runs beside its creator in the same memory, but is no
 * ordinary thread with thread-local storage of its own. */
FILTER_INLINE bool clone_shares_tls(uint64_t flags)
{
    const uint64_t thread = CLONE_THREAD | CLONE_SETTLS;
    return flags & CLONE_VM && !(flags & CLONE_VFORK) && (flags & thread) != thread;
}

FILTER_INLINE bool clone_is_unusual(uint64_t flags)
{
    return flags & CLONE_UNTRACED || clone_hides_copy(flags) || clone_shares_tls(flags);
}

/* Returns the address of the path that a call opens, or 0 if it opens none. */
FILTER_INLINE uint64_t call_opened_path(const SystemCall *call, bool *writes)
{
    const uint64_t *path = &call->arguments[call->number == SYS_openat];
    *writes = (path[1] & O_ACCMODE) != O_RDONLY;
    return call->number == SYS_openat || call->number == WRAPPER_OPEN ? *path : 0;
}

/* The last eight bytes of a path, with the very last one lowest. */
typedef uint64_t PathEnding;

FILTER_INLINE PathEnding path_ending(const char *path)
{
    PathEnding ending = '/';
    for (; *path; path++)
        ending = ending << 8 | (uint8_t)*path;
    return ending;
}

FILTER_INLINE bool path_is_memory(PathEnding ending)
{
    return (uint32_t)ending == ('/' << 24 | 'm' << 16 | 'e' << 8 | 'm');
}

/* This matches /dev/random and /dev/urandom. */
FILTER_INLINE bool path_is_random(PathEnding ending)
{
    const uint64_t random =
        (uint64_t)('r' << 8 | 'a') << 32 | 'n' << 24 | 'd' << 16 | 'o' << 8 | 'm';
    return ending << 8 >> 8 == ((uint64_t)'/' << 48 | random) ||
           ending == ((uint64_t)('/' << 8 | 'u') << 48 | random);
}

FILTER_INLINE bool filter_passes_path(const SyscallFilter *filter, const char *path, bool writes)
{
    const PathEnding ending = path_ending(path);
    return (writes && path_is_memory(ending)) ||
           (filter->sees_random_device && path_is_random(ending));
}

/* Returns whether the tracer has to see a call. One that opens a path goes to filter_passes_path()
 * instead. */
FILTER_INLINE bool filter_passes(const SyscallFilter *filter, const SystemCall *call)
{
    const uint64_t *arguments = call->arguments;
    const uint64_t runnable = PROT_READ | PROT_EXEC;
    switch (call->number) {
    case SYS_mmap:
    case SYS_munmap:
        return filter_has_code(filter, arguments[0], arguments[1], true);
    case SYS_mremap:
        return filter_has_code(filter, arguments[0], arguments[1], true) ||
               (arguments[3] & MREMAP_FIXED &&
                filter_has_code(filter, arguments[4], arguments[2], true));
    case SYS_madvise:
        return (int32_t)arguments[2] == MADV_DONTNEED &&
               filter_has_code(filter, arguments[0], arguments[1], true);
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        return filter_has_code(filter, arguments[0], arguments[1],
                               (arguments[2] & runnable) == runnable);
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
        return filter->sees_writes;
    case SYS_rt_sigaction:
        return (int32_t)arguments[0] == SIGTRAP;
    case SYS_rt_sigprocmask:
        return filter->sees_masks;
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_rt_sigqueueinfo:
    case SYS_rt_tgsigqueueinfo:
        return filter->sees_sending;
    case SYS_getrandom:
        return filter->sees_random;
    case SYS_clock_gettime:
    case SYS_gettimeofday:
    case SYS_getrusage:
    case SYS_times:
        return filter->sees_clock;
    case SYS_clone:
        return clone_is_unusual(arguments[0]);
    case SYS_ptrace:
        return (int32_t)arguments[0] == PTRACE_TRACEME;
    case SYS_prctl:
        return (int32_t)arguments[0] == PR_SET_SECCOMP;
    case SYS_prlimit64:
        return (int32_t)arguments[1] == RLIMIT_AS;
    case SYS_setrlimit:
    case SYS_getrlimit:
        return (int32_t)arguments[0] == RLIMIT_AS;
    case SYS_clone3:
    case SYS_seccomp:
    case SYS_mlockall:
    case SYS_exit_group:
        return true;
    default:
        return false;
    }
}
