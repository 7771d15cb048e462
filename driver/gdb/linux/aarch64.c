/* Implements host.h for AArch64. Before a thread stops in a restartable system call, the kernel has
 * put it back at the call's instruction. A call that has failed has lost its first argument, since
 * the result takes that register. */
#include <errno.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

#define SVC UINT32_C(0xd4000001)
#define BRK UINT32_C(0xd4200000)
#define BRANCH_TO_ITSELF UINT32_C(0x14000000)
#define MOV_X8(value) (UINT32_C(0xd2800008) | (value) << 5)
#define BYTES(word) (word) & 0xff, (word) >> 8 & 0xff, (word) >> 16 & 0xff, (word) >> 24

enum { X0, X8 = 8, WORD = 4, STEP_FLAG = 1 << 21 };

const Host host = {
    /* In older kernels, a step through a system call or into a handler ran one more instruction. */
    .oldest_kernel = "5.8",
    .own_register = "tpidr",
    .breakpoint = {WORD, {BYTES(BRK)}},
    .endless_loop = {WORD, {BYTES(BRANCH_TO_ITSELF)}},
    .system_call = {WORD, {BYTES(SVC)}},
    .trap_opcode = "brk",
    .call_arguments = {0, 1, 2, 3, 4, 5},
    .rewinds_calls = true,
    .linking_call = SYS_set_tid_address,
    .vfork_call = SYS_clone,
    .thread_pointer = TARGET_HOST_REGISTER,
    .context_offset = sizeof(siginfo_t),
    .context_pc_offset = offsetof(ucontext_t, uc_mcontext.pc),
    .audit_arch = AUDIT_ARCH_AARCH64,
};

static uint32_t word_at(Target *target, uint64_t address)
{
    uint32_t word = 0;
    target_read(target, address, &word, sizeof word);
    return word;
}

/* The call cannot be made again without its first argument, so this only records the failure. */
bool host_undo_interruption(Target *target, uint32_t thread)
{
    if (word_at(target, target_pc(target, thread) - WORD) != SVC)
        return true;
    const Registers *registers = target_registers(target, thread, REGISTER_BIT(X0));
    if (registers && (int64_t)registers->general[X0] == -EINTR &&
        !procfs_awaits_handler(target_task(target, thread)))
        target->has_failed_call = true;
    return registers != NULL;
}

/* This does nothing here, since jumping back after the call would need one of the program's
 * registers. */
bool host_call_on_resume(Target *target, uint32_t thread, uint64_t code, uint64_t number,
                         const uint64_t arguments[4], bool is_indirect)
{
    return true;
}

bool host_examine_call(Target *target, uint32_t thread, uint64_t address, uint64_t number,
                       bool *is_under_way)
{
    /* After rt_sigreturn the registers are those of the interrupted code, which may stand at this
     * very instruction. */
    const bool restores = number == SYS_rt_sigreturn;
    *is_under_way = !restores && target_pc(target, thread) == address;
    return host_ready_step(target, thread) &&
           (restores || *is_under_way || host_undo_interruption(target, thread));
}

/* A step leaves nothing in the registers here. */
bool host_hide_step(Target *target, uint32_t thread)
{
    return true;
}

/* svc uses up the flag that lets a step run one instruction, and the kernel does not renew it. */
bool host_ready_step(Target *target, uint32_t thread)
{
    const uint8_t status = target->convention->status;
    const Registers *registers = target_registers(target, thread, REGISTER_BIT(status));
    return registers &&
           target_set_register(target, thread, status, registers->general[status] | STEP_FLAG);
}

bool host_is_handler_exit(Target *target, uint64_t pc)
{
    return word_at(target, word_at(target, pc) == SVC ? pc - WORD : pc) == MOV_X8(SYS_rt_sigreturn);
}

bool host_copy_would_be_wrong(Target *target, uint64_t pc)
{
    return false;
}

void host_aim_call(struct user_regs_struct *registers, uint64_t address, uint64_t number,
                   const uint64_t arguments[4])
{
    registers->pc = address;
    registers->regs[X8] = number;
    for (uint32_t i = 0; i < 4; i++)
        registers->regs[i] = arguments[i];
}

HostFrame host_frame(const struct user_regs_struct *registers)
{
    return (HostFrame){registers->pc, registers->sp, registers->regs[X0]};
}

void host_set_pc(struct user_regs_struct *registers, uint64_t pc)
{
    registers->pc = pc;
}

/* The call's first argument is lost by now. */
void host_restart_call(struct user_regs_struct *registers)
{
}

/* The kernel has taken the thread back already. */
bool host_is_in_call(Target *target, uint32_t thread, bool *is_in_call)
{
    *is_in_call = false;
    return true;
}
