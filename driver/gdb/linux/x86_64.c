/* Implements host.h for x86-64. A thread that is stopped in a system call stands after the
 * instruction, with the call's number in orig_rax and its arguments intact. */
#include <errno.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "driver/util/host_facts.h"

enum {
    /* The kernel's private results for a system call that it will start again. */
    FIRST_RESTART_CODE = -516,
    LAST_RESTART_CODE = -512,
    RESTART_UNLESS_HANDLED = -514, /* This is ERESTARTNOHAND. */
    RESTART_ALWAYS = -513,         /* This is ERESTARTNOINTR. */
    /* A thread is switched out as it sleeps, and again at the stop that ends the sleep. */
    SWITCHES_PER_SLEEP = 2,
};

enum {
    PREFIX_NOTRACK = 0x3e,
    PREFIX_REX = 0x40,
    OPCODE_CALL = 0xe8,
    OPCODE_GROUP5 = 0xff,
    GROUP5_CALL = 2
};

const Host host = {
    .own_register = "orig_rax",
    .breakpoint = {1, {OPCODE_INT3}},
    .endless_loop = {2, {0xeb, 0xfe}},
    .system_call = {2, {0x0f, 0x05}},
    .trap_opcode = "int3",
    .trap_completes = true,
    .call_arguments = {X86_RDI, X86_RSI, X86_RDX, X86_R10, X86_R8, X86_R9},
    .call_clobbers = REGISTER_BIT(X86_RCX) | REGISTER_BIT(X86_R11),
    .notes_calls = true,
    .linking_call = SYS_arch_prctl,
    .vfork_call = SYS_vfork,
    .thread_pointer = X86_FS_BASE,
    .has_storage_below = true,
    .context_offset = sizeof(uint64_t), /* The handler's return address comes first. */
    .context_pc_offset = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
    .context_flags_offset = offsetof(ucontext_t, uc_mcontext.gregs[REG_EFL]),
    .audit_arch = AUDIT_ARCH_X86_64,
};

/* The calls that fail with EINTR whatever the signal, and that have a timeout. */
typedef struct {
    uint16_t number;
    /* The register that has the timeout, in milliseconds or as a pointer to a timespec. */
    uint8_t timeout;
    bool is_pointer;
    int8_t result; /* The call's result when the time is up. */
} TimedCall;

static const TimedCall timed_calls[] = {
    {SYS_epoll_wait, X86_R10},
    {SYS_epoll_pwait, X86_R10},
    {SYS_epoll_pwait2, X86_R10, true},
    {SYS_io_getevents, X86_R8, true},
    {SYS_rt_sigtimedwait, X86_RDX, true, -EAGAIN},
    {SYS_semtimedop, X86_R10, true, -EAGAIN},
};

/* Returns a negative number if the call has no timeout. */
static int64_t read_timeout_us(Target *target, uint32_t id, const TimedCall *call)
{
    const Registers *registers = target_registers(target, id, REGISTER_BIT(call->timeout));
    if (!registers)
        return -1;
    const uint64_t value = registers->general[call->timeout];
    if (!call->is_pointer)
        return (int64_t)(int32_t)value * 1000;
    struct timespec time;
    if (!value || target_read(target, value, &time, sizeof time) != sizeof time ||
        time.tv_sec > INT32_MAX)
        return -1;
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* Decides whether an interrupted call restarts or times out. A restarted call waits for its whole
 * timeout again, so a signal that keeps coming would put it off for ever. The count of context
 * switches tells whether the thread is still in the same call. */
static int64_t result_of_interrupted(Target *target, uint32_t id, TargetThread *thread)
{
    const TimedCall *call = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(timed_calls); i++)
        if (timed_calls[i].number == thread->registers.general[TARGET_ORIG_RAX])
            call = &timed_calls[i];
    const int64_t timeout = call ? read_timeout_us(target, id, call) : -1;
    if (timeout < 0)
        return RESTART_UNLESS_HANDLED;
    const uint64_t switches =
        procfs_status_number(target_task(target, id), "voluntary_ctxt_switches");
    const int64_t now = g_get_monotonic_time();
    if (!thread->sleep_ends || switches - thread->switches > SWITCHES_PER_SLEEP)
        thread->sleep_ends = now + timeout;
    thread->switches = switches;
    if (now < thread->sleep_ends)
        return RESTART_UNLESS_HANDLED;
    thread->sleep_ends = 0;
    return call->result;
}

bool host_undo_interruption(Target *target, uint32_t thread)
{
    const Registers *registers =
        target_registers(target, thread, REGISTER_BIT(X86_RAX) | REGISTER_BIT(TARGET_ORIG_RAX));
    if (!registers)
        return false;
    const int64_t result = (int64_t)registers->general[X86_RAX];
    if ((int64_t)registers->general[TARGET_ORIG_RAX] < 0 ||
        (result != -EINTR && result != RESTART_UNLESS_HANDLED))
        return true;
    return target_set_register(
        target, thread, X86_RAX,
        (uint64_t)result_of_interrupted(target, thread, target_thread(target, thread)));
}

/* This code runs in the scratch memory. On the stack it finds the saved registers, the return
 * address, 16 bytes of data, and then the red zone. */
extern const uint8_t resume_code[], resume_code_end[];
__asm__(".pushsection .rodata\n"
        "resume_code: syscall\n"
        "pop %r11; pop %rcx; pop %r10; pop %rdx; pop %rsi; pop %rdi; pop %rax\n"
        "ret $16 + " G_STRINGIFY(RED_ZONE_SIZE) "\n"
                                                "resume_code_end: .popsection");

bool host_call_on_resume(Target *target, uint32_t thread, uint64_t code, uint64_t number,
                         const uint64_t arguments[4], bool is_indirect)
{
    static const uint8_t saved[] = {X86_R11, X86_RCX, X86_R10, X86_RDX,
                                    X86_RSI, X86_RDI, X86_RAX, TARGET_PC};
    const uint32_t count = G_N_ELEMENTS(saved);
    RegisterSet changed = REGISTER_BIT(X86_RSP);
    for (uint32_t i = 0; i < count; i++)
        changed |= REGISTER_BIT(saved[i]);
    const Registers *now = target_registers(target, thread, changed);
    if (!now || procfs_has_shadow_stack(target_pid(target)))
        return now != NULL;
    uint64_t frame[G_N_ELEMENTS(saved) + 2] = {0};
    for (uint32_t i = 0; i < count; i++)
        frame[i] = now->general[saved[i]];
    frame[count] = arguments[1];

    Registers during = *now;
    const uint64_t sp = during.general[X86_RSP] -= RED_ZONE_SIZE + sizeof frame;
    during.general[TARGET_PC] = code;
    during.general[X86_RAX] = number;
    for (uint32_t i = 0; i < 4; i++)
        during.general[host.call_arguments[i]] = arguments[i];
    if (is_indirect)
        during.general[X86_RSI] = sp + count * sizeof *frame;
    return target_write(target, code, resume_code, (size_t)(resume_code_end - resume_code)) &&
           target_write(target, sp, frame, sizeof frame) &&
           target_set_registers(target, thread, changed, &during);
}

bool host_examine_call(Target *target, uint32_t thread, uint64_t address, uint64_t number,
                       bool *is_under_way)
{
    const Registers *registers = target_registers(target, thread,
                                                  REGISTER_BIT(X86_RAX) | REGISTER_BIT(X86_R11) |
                                                      REGISTER_BIT(TARGET_ORIG_RAX));
    if (!registers || !host_undo_interruption(target, thread))
        return false;
    const int64_t result = (int64_t)registers->general[X86_RAX];
    *is_under_way = (int64_t)registers->general[TARGET_ORIG_RAX] >= 0 &&
                    result >= FIRST_RESTART_CODE && result <= LAST_RESTART_CODE;
    return true;
}

bool host_is_in_call(Target *target, uint32_t thread, bool *is_in_call)
{
    const RegisterSet used =
        REGISTER_BIT(X86_RAX) | REGISTER_BIT(TARGET_ORIG_RAX) | REGISTER_BIT(TARGET_PC);
    if (!host_examine_call(target, thread, 0, 0, is_in_call))
        return false;
    Registers registers = target_thread(target, thread)->registers;
    if (!*is_in_call || (int64_t)registers.general[X86_RAX] != RESTART_ALWAYS)
        return true;
    *is_in_call = false;
    registers.general[X86_RAX] = registers.general[TARGET_ORIG_RAX];
    registers.general[TARGET_ORIG_RAX] = UINT64_MAX;
    registers.general[TARGET_PC] -= host.system_call.size;
    return target_set_registers(target, thread, used, &registers);
}

/* The syscall instruction copies the flags to r11, with the step's trap flag. */
bool host_hide_step(Target *target, uint32_t thread)
{
    const Registers *registers = target_registers(target, thread, REGISTER_BIT(X86_R11));
    return registers && target_set_register(target, thread, X86_R11,
                                            registers->general[X86_R11] & ~(uint64_t)X86_TRAP_FLAG);
}

/* A step always runs an instruction here. */
bool host_ready_step(Target *target, uint32_t thread)
{
    return true;
}

/* Here the code to which handlers return is in the C library. */
bool host_is_handler_exit(Target *target, uint64_t pc)
{
    return false;
}

/* GDB steps over a breakpoint by running a displaced copy of the instruction. GDB 13 misreads a VEX
 * or EVEX instruction that is relative to the program counter, so the copy loads from the wrong
 * place. And the copy of a call pushes its own address on a shadow stack. */
bool host_copy_would_be_wrong(Target *target, uint64_t pc)
{
    static const struct {
        uint8_t escape, modrm_at;
    } encodings[] = {{0xc5, 3}, {0xc4, 4}, {0x62, 5}};
    uint8_t bytes[8] = {0};
    target_read(target, pc, bytes, sizeof bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++)
        if (bytes[0] == encodings[i].escape)
            return (bytes[encodings[i].modrm_at] & 0xc7) == 0x05;
    const uint8_t *opcode = bytes + (bytes[0] == PREFIX_NOTRACK);
    opcode += (*opcode & 0xf0) == PREFIX_REX;
    return (*opcode == OPCODE_CALL ||
            (*opcode == OPCODE_GROUP5 && (opcode[1] >> 3 & 7) == GROUP5_CALL)) &&
           procfs_has_shadow_stack(target_pid(target));
}

void host_aim_call(struct user_regs_struct *registers, uint64_t address, uint64_t number,
                   const uint64_t arguments[4])
{
    registers->rip = address;
    registers->orig_rax = UINT64_MAX;
    registers->rax = number;
    registers->rdi = arguments[0];
    registers->rsi = arguments[1];
    registers->rdx = arguments[2];
    registers->r10 = arguments[3];
}

HostFrame host_frame(const struct user_regs_struct *registers)
{
    return (HostFrame){registers->rip, registers->rsp, registers->rax};
}

void host_set_pc(struct user_regs_struct *registers, uint64_t pc)
{
    registers->rip = pc;
}

void host_restart_call(struct user_regs_struct *registers)
{
    if ((int64_t)registers->orig_rax >= 0 && (int64_t)registers->rax == -EINTR)
        registers->rax = (uint64_t)RESTART_UNLESS_HANDLED;
}
