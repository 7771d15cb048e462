#include "driver/qemu/user/instructions.h"

#include <inttypes.h>
#include <string.h>

#include "driver/qemu/user/handover.h"
#include "driver/qemu/user/memory.h"

bool user_is_movable(const Instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].base == REGISTER_PC)
            return false;
    return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_TRAP;
}

static uint64_t faults(void)
{
    return signal_set(SIGSEGV) | signal_set(SIGBUS) | signal_set(SIGFPE) | signal_set(SIGTRAP);
}

/* A siginfo_t that names the slot is made to name the instruction. */
static void correct_address(GuestThread *thread)
{
    const size_t size = cpu_word_size(&thread->cpu);
    uint8_t *address = thread->siginfo + (size == 4 ? 12 : 16);
    if (abi_get_word(&thread->cpu, address, 0) == thread->slot)
        memcpy(address, &thread->cpu.location, size);
}

static bool hand_over(UserProcess *process, GuestThread *thread, Cpu *state)
{
    thread->blocked_in_call = thread->blocked;
    handover_begin(process, thread, &(Handover){state, thread->blocked | ~faults()});
    if (!handover_await(process, thread, -1))
        return false;
    const bool has_moved = handover_end(process, thread, state);
    if (has_moved && thread->signal == SIGILL) {
        thread->holds_sigill = true;
        thread->signal = 0;
    }
    if (!has_moved)
        correct_address(thread);
    return has_moved;
}

static bool raise_fault(UserProcess *process, GuestThread *thread, const Instruction *instruction)
{
    enum { ADDRESS = 5 };
    Cpu state = thread->cpu;
    Assembly code = {state.model.isa};
    assemble_load(&code, ADDRESS, ADDRESS, 0);
    state.x[ADDRESS] = state.refused.address;
    state.location = handover_slot(process, &code, 0);
    if (state.refused.kind != REFUSED_READ || hand_over(process, thread, &state))
        target_fail(process->emulator.target,
                    "the fast engine cannot execute '%s' at %#" PRIx64 "; use --engine step",
                    instruction->text, cpu_pc(&thread->cpu));
    return false;
}

bool user_execute(UserProcess *process, GuestThread *thread, const Instruction *instruction)
{
    Cpu *cpu = &thread->cpu;
    if (!user_is_movable(instruction))
        return raise_fault(process, thread, instruction);
    if (instruction->operand_count || instruction->class <= CLASS_UNCLASSIFIED || cpu->refused.kind)
        user_memory_sync(process);
    Assembly code = {cpu->model.isa};
    assemble_bytes(&code, instruction->bytes, instruction->length);
    /* An instruction in an IT block gets one of its own, whose condition always holds. */
    const DecodeMode mode = instruction->mode >> 8 ? 0xe800 | DECODE_THUMB : instruction->mode;
    Cpu state = *cpu;
    state.location = cpu_location(handover_slot(process, &code, mode), mode);
    if (!hand_over(process, thread, &state))
        return false;
    /* QEMU keeps a page whose code it has run from being written, until it makes a store there. */
    if (cpu->refused.kind == REFUSED_WRITE &&
        guest_memory_rights(cpu->memory, cpu->refused.address, 1) == (PAGE_READ | PAGE_CACHED)) {
        user_memory_sync(process);
        user_memory_forget_mappings(process);
    }
    state.location = cpu->location;
    *cpu = state;
    return true;
}

bool user_execute_elsewhere(UserProcess *process, GuestThread *thread)
{
    const uint32_t link = process->emulator.convention->link;
    Cpu *cpu = &thread->cpu;
    Cpu state = *cpu;
    state.x[link] = handover_slot(process, &(Assembly){cpu->model.isa}, 0);
    user_memory_sync(process);
    if (!hand_over(process, thread, &state))
        return false;
    state.x[link] = cpu->x[link];
    state.location = cpu_location(cpu->x[link] & ~UINT64_C(1), cpu->x[link] & 1 ? DECODE_THUMB : 0);
    *cpu = state;
    return true;
}
