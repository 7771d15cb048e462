#include "driver/gdb/linux/tracee.h"

#include <elf.h>
#include <errno.h>
#include <linux/rseq.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/util/host_facts.h"

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    STOP_TIMEOUT_US = 10 * G_USEC_PER_SEC,
    POLL_US = 50,
    GET_RSEQ_CONFIGURATION = 0x420f, /* Older headers lack this request of Linux 5.13. */
};

static bool read_memory(const Tracee *tracee, uint64_t address, void *buffer, size_t size)
{
    return process_vm_readv(tracee->task, &(struct iovec){buffer, size}, 1,
                            &(struct iovec){GSIZE_TO_POINTER(address), size}, 1,
                            0) == (ssize_t)size;
}

static bool write_memory(const Tracee *tracee, uint64_t address, void *buffer, size_t size)
{
    return process_vm_writev(tracee->task, &(struct iovec){buffer, size}, 1,
                             &(struct iovec){GSIZE_TO_POINTER(address), size}, 1,
                             0) == (ssize_t)size;
}

static bool move_registers(enum __ptrace_request request, GPid task,
                           struct user_regs_struct *registers)
{
    return ptrace(request, task, NT_PRSTATUS, &(struct iovec){registers, sizeof *registers}) == 0;
}

/* This polls, because the end of a process's first thread is not reported while others live. */
static bool await_stop(GPid task, int *status)
{
    const int64_t deadline = g_get_monotonic_time() + STOP_TIMEOUT_US;
    GPid found = 0;
    while ((found = waitpid(task, status, __WALL | WNOHANG)) == 0 && procfs_state(task) != 'Z' &&
           g_get_monotonic_time() < deadline)
        g_usleep(POLL_US);
    errno = ESRCH;
    return found == task && WIFSTOPPED(*status);
}

static bool is_event(int status)
{
    return status >> 16 != 0;
}

/* Returns the signal that a stop is for, unless it is the end of a step that a dead GDB began. */
static uintptr_t signal_to_pass(GPid task, int status)
{
    siginfo_t info = {0};
    if (is_event(status) || ptrace(PTRACE_GETSIGINFO, task, 0, &info) != 0)
        return 0;
    const bool ends_step =
        info.si_signo == SIGTRAP && (info.si_code == TRAP_TRACE || info.si_code == TRAP_BRKPT);
    return ends_step ? 0 : (uintptr_t)info.si_signo;
}

/* Waits for the stop that PTRACE_INTERRUPT has asked for. Any other stop cancels that request. */
static bool await_interrupt(GPid task)
{
    for (int status = 0; await_stop(task, &status);) {
        if (is_event(status))
            return true;
        ptrace(PTRACE_INTERRUPT, task, 0, 0);
        ptrace(PTRACE_CONT, task, 0, signal_to_pass(task, status));
    }
    return false;
}

/* The kernel would not abort a restartable sequence that the thread has left to make our call. */
static void abort_sequence(Tracee *tracee)
{
    struct {
        uint64_t area;
        uint32_t size, signature, flags, padding;
    } registered = {0};
    uint64_t address = 0;
    struct rseq_cs sequence;
    const uint64_t pc = host_frame(&tracee->registers).pc;
    if (ptrace((enum __ptrace_request)GET_RSEQ_CONFIGURATION, tracee->task, sizeof registered,
               &registered) > 0 &&
        read_memory(tracee, registered.area + offsetof(struct rseq, rseq_cs), &address,
                    sizeof address) &&
        read_memory(tracee, address, &sequence, sizeof sequence) &&
        pc - sequence.start_ip < sequence.post_commit_offset)
        host_set_pc(&tracee->registers, sequence.abort_ip);
}

bool tracee_seize(GPid task, Tracee *tracee)
{
    *tracee = (Tracee){task};
    if (ptrace(PTRACE_SEIZE, task, 0, PTRACE_O_TRACESYSGOOD) != 0 ||
        ptrace(PTRACE_INTERRUPT, task, 0, 0) != 0 || !await_interrupt(task) ||
        !move_registers(PTRACE_GETREGSET, task, &tracee->registers))
        return false;
    host_restart_call(&tracee->registers);
    return move_registers(PTRACE_SETREGSET, task, &tracee->registers);
}

/* A thread that has been killed meanwhile has to be waited for, or its parent could not be. */
void tracee_release(const Tracee *tracee)
{
    if (ptrace(PTRACE_DETACH, tracee->task, 0, 0) != 0)
        await_stop(tracee->task, &(int){0});
}

uint64_t tracee_mask(const Tracee *tracee)
{
    uint64_t mask = 0;
    ptrace(PTRACE_GETSIGMASK, tracee->task, sizeof mask, &mask);
    return mask;
}

void tracee_set_mask(const Tracee *tracee, uint64_t mask)
{
    ptrace(PTRACE_SETSIGMASK, tracee->task, sizeof mask, &mask);
}

/* The last mappings are the vDSO and the dynamic linker, each of which has such an instruction. */
static uint64_t find_system_call(const Tracee *tracee)
{
    enum { SEARCHED_BYTES = 1 << 16 };
    g_autoptr(GArray) mappings = procfs_mappings(tracee->task);
    uint8_t code[SEARCHED_BYTES];
    for (uint32_t i = mappings->len; i-- > 0;) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        const size_t size = MIN(mapping->end - mapping->start, SEARCHED_BYTES);
        if (!mapping->executable || mapping->writable || mapping->is_shared ||
            !read_memory(tracee, mapping->start, code, size))
            continue;
        const uint8_t *found = memmem(code, size, host.system_call.bytes, host.system_call.size);
        if (found)
            return mapping->start + (uint64_t)(found - code);
    }
    return 0;
}

static bool run_to_call_stop(GPid task)
{
    int status = 0;
    for (uintptr_t signal_number = 0;
         ptrace(PTRACE_SYSCALL, task, 0, signal_number) == 0 && await_stop(task, &status);
         signal_number = signal_to_pass(task, status))
        if (WSTOPSIG(status) == SYSTEM_CALL_STOP)
            return true;
    return false;
}

static bool call(Tracee *tracee, uint64_t number, const uint64_t arguments[4])
{
    const GPid task = tracee->task;
    if (!tracee->system_call)
        tracee->system_call = find_system_call(tracee);
    if (!tracee->system_call)
        return false;
    abort_sequence(tracee);
    const uint64_t mask = tracee_mask(tracee);
    tracee_set_mask(tracee, UINT64_MAX);
    struct user_regs_struct during = tracee->registers;
    host_aim_call(&during, tracee->system_call, number, arguments);
    const bool has_begun =
        move_registers(PTRACE_SETREGSET, task, &during) && run_to_call_stop(task);
    const bool has_ended =
        has_begun && run_to_call_stop(task) && move_registers(PTRACE_GETREGSET, task, &during);
    /* Only from this kind of stop does the kernel restart the thread's own system call. */
    ptrace(PTRACE_INTERRUPT, task, 0, 0);
    if (ptrace(PTRACE_CONT, task, 0, 0) == 0)
        await_interrupt(task);
    move_registers(PTRACE_SETREGSET, task, &tracee->registers);
    tracee_set_mask(tracee, mask);
    return has_ended && host_frame(&during).result == 0;
}

bool tracee_unmap(Tracee *tracee, uint64_t start, uint64_t end)
{
    return call(tracee, SYS_munmap, (const uint64_t[4]){start, end - start});
}

static uint64_t room_for_action(const Tracee *tracee)
{
    return host_frame(&tracee->registers).sp - RED_ZONE_SIZE - sizeof(SignalAction);
}

bool tracee_get_action(Tracee *tracee, int signal_number, SignalAction *action)
{
    const uint64_t room = room_for_action(tracee);
    return call(tracee, SYS_rt_sigaction,
                (const uint64_t[4]){(uint64_t)signal_number, 0, room, sizeof action->mask}) &&
           read_memory(tracee, room, action, sizeof *action);
}

bool tracee_set_action(Tracee *tracee, int signal_number, SignalAction action)
{
    const uint64_t room = room_for_action(tracee);
    return write_memory(tracee, room, &action, sizeof action) &&
           call(tracee, SYS_rt_sigaction,
                (const uint64_t[4]){(uint64_t)signal_number, room, 0, sizeof action.mask});
}
