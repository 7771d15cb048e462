/* What tracing a local process has to know of the host's processor, and of Linux on it. The build
 * takes either x86_64.c or aarch64.c. Functions that return false have left the thread to its next
 * stop. */
#pragma once

#include <linux/audit.h>
#include <sys/user.h>

#include "driver/gdb/target.h"

enum { HOST_CODE_MAX = 4 };

typedef struct {
    uint8_t size;
    uint8_t bytes[HOST_CODE_MAX];
} HostCode;

typedef struct {
    /* The oldest version of Linux that steps exactly, or NULL for any. */
    const char *oldest_kernel;
    const char *own_register; /* GDB's name for TARGET_HOST_REGISTER. */

    HostCode breakpoint, endless_loop, system_call;
    const char *trap_opcode; /* The mnemonic of a breakpoint instruction. */
    bool trap_completes;     /* That instruction completes before it raises SIGTRAP. */

    /* The registers of a system call's arguments. */
    uint8_t call_arguments[6];
    /* The registers that a system call changes, apart from its result. */
    RegisterSet call_clobbers;
    /* TARGET_HOST_REGISTER holds the number of the call that a thread is in, or -1. */
    bool notes_calls;
    /* A thread in a restartable call is shown at the call's instruction, as if it had not begun
     * it. */
    bool rewinds_calls;
    int linking_call; /* The dynamic linker makes this call as it sets up thread-local storage. */
    int vfork_call;

    uint8_t thread_pointer;
    /* Thread-local storage lies below the thread pointer. If not, it lies above, and the thread's
     * descriptor is below. */
    bool has_storage_below;
    /* The distance from a handler's first stack pointer to its ucontext_t. */
    uint32_t context_offset;
    uint32_t context_pc_offset; /* The offset of the program counter in a ucontext_t. */
    /* The offset of the register that has the trap flag, or 0 if there is none. */
    uint32_t context_flags_offset;
    uint32_t audit_arch; /* The processor, as a seccomp filter sees it. */
} Host;

extern const Host host;

/* Finds out whether the system call `number` at `address` is still under way, for a thread that was
 * stepped into it and has stopped. */
bool host_examine_call(Target *target, uint32_t thread, uint64_t address, uint64_t number,
                       bool *is_under_way);
/* Makes a system call that has failed with EINTR start again, unless a handler runs first. Where
 * the host does not allow that, target_has_failed_call() tells afterwards. */
bool host_undo_interruption(Target *target, uint32_t thread);
/* Has the thread make a system call when it is resumed, with no stop afterwards. The code for that
 * is written at `code`. If this is used twice, the second call is made first. With `is_indirect`,
 * the second argument is passed by its address. This does nothing except on x86-64 without a shadow
 * stack. */
bool host_call_on_resume(Target *target, uint32_t thread, uint64_t code, uint64_t number,
                         const uint64_t arguments[4], bool is_indirect);
/* Removes what a step through a system call has left in the registers. */
bool host_hide_step(Target *target, uint32_t thread);
/* Makes sure that the next step runs an instruction, after a step that ended in the kernel. */
bool host_ready_step(Target *target, uint32_t thread);
/* Returns whether `pc`, in the vDSO, is in the code to which signal handlers return. */
bool host_is_handler_exit(Target *target, uint64_t pc);
/* Returns whether GDB's displaced stepping would go wrong for the instruction at `pc`. */
bool host_copy_would_be_wrong(Target *target, uint64_t pc);
/* Finds out whether a stop has interrupted a system call that the kernel is going to restart. If
 * the call would be restarted even after a handler, the thread is taken back to before it instead.
 */
bool host_is_in_call(Target *target, uint32_t thread, bool *is_in_call);

/* The rest works on ptrace's registers. */

typedef struct {
    uint64_t pc, sp;
    uint64_t result; /* The result of a system call that has just ended. */
} HostFrame;

HostFrame host_frame(const struct user_regs_struct *registers);
void host_set_pc(struct user_regs_struct *registers, uint64_t pc);
/* Does what host_undo_interruption() does, where that is possible. */
void host_restart_call(struct user_regs_struct *registers);
/* Makes the instruction at `address` make a system call. */
void host_aim_call(struct user_regs_struct *registers, uint64_t address, uint64_t number,
                   const uint64_t arguments[4]);
