/* What tracing a child of ours has to know of the host's processor, and of Linux on it. The build
 * takes one file of this folder. Functions that return false have left the thread to its next stop.
 */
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
    const char *oldest_kernel; /* that steps as the engine expects, or NULL for any */
    const char *own_register;  /* GDB's name for TARGET_HOST_REGISTER */

    HostCode breakpoint, endless_loop, system_call;
    const char *trap_opcode; /* of a breakpoint in the program itself */
    bool trap_completes;     /* before it raises SIGTRAP */

    uint8_t call_arguments[6];
    RegisterSet call_clobbers; /* beside the result */
    bool notes_calls;          /* TARGET_HOST_REGISTER holds the call that a thread is in, or -1 */
    bool rewinds_calls; /* a call that may start again shows at its instruction, as if not begun */
    int linking_call;   /* made by the dynamic linker as it sets up thread-local storage */
    int vfork_call;

    uint8_t thread_pointer;
    bool has_storage_below;  /* that pointer; else it is above, and the thread's descriptor below */
    uint32_t context_offset; /* from a handler's first stack pointer to its ucontext_t */
    uint32_t context_pc_offset;    /* in that */
    uint32_t context_flags_offset; /* likewise, of the trap flag's register; 0 if there is none */
    uint32_t audit_arch;           /* The processor, as a seccomp filter sees it. */
} Host;

extern const Host host;

/* For a thread that was stepped into the system call `number` at `address`, and has stopped. */
bool host_examine_call(Target *target, uint32_t thread, uint64_t address, uint64_t number,
                       bool *is_under_way);
/* Makes a system call that has failed with EINTR start again, unless a handler runs first. Where
 * the host does not allow that, target_has_failed_call() tells afterwards. */
bool host_undo_interruption(Target *target, uint32_t thread);
/* The thread makes the system call when it is resumed, from code that is written at `code`, and
 * needs no stop afterwards. A second call is made before the first. Argument 2 is passed by its
 * address if `is_indirect`. Only x86-64 does this, and only without a shadow stack. */
bool host_call_on_resume(Target *target, uint32_t thread, uint64_t code, uint64_t number,
                         const uint64_t arguments[4], bool is_indirect);
/* Takes the marks of that step out of the registers. */
bool host_hide_step(Target *target, uint32_t thread);
/* After a step that ended in the kernel: sees to it that the next one runs an instruction. */
bool host_ready_step(Target *target, uint32_t thread);
/* Whether `pc`, in the vDSO, is in the code to which signal handlers return. */
bool host_is_handler_exit(Target *target, uint64_t pc);
/* Whether GDB would go wrong if it stepped over a breakpoint at `pc` on a copy of the instruction.
 */
bool host_copy_would_be_wrong(Target *target, uint64_t pc);
/* Sets up ptrace's registers for a system call of two arguments, by the instruction at `address`.
 */
void host_aim_call(struct user_regs_struct *registers, uint64_t address, uint64_t number,
                   uint64_t first, uint64_t second);
