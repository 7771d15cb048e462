#include "driver/qemu/backend/backend.h"

#include <string.h>

#include "driver/gdb/registers.h"
#include "driver/gdb/remote/connect.h"
#include "driver/gdb/remote/remote.h"
#include "driver/qemu/board/board.h"
#include "driver/qemu/core_registers.h"
#include "driver/qemu/emulator.h"
#include "driver/qemu/user/start.h"

static void start(Target *target, const char *gdb)
{
    target->remote = remote_state_new(target);
    target->is_bare = target->launch->board != NULL;
    for (uint32_t i = 0; i < REGISTER_COUNT; i++) {
        target->registers[i].name = i == TARGET_PC ? "pc" : target->convention->names[i];
        target->readable |= target->registers[i].name ? REGISTER_BIT(i) : 0;
    }
    if (target->is_bare)
        board_start(target);
    else
        user_start(target);
}

static void disconnect(Target *target, bool kill)
{
    if (target->pid)
        remote_backend.disconnect(target, kill);
    target->exited = true;
}

static int finish(Target *target, bool kill, int *signal_number)
{
    return remote_backend.finish(target, kill, signal_number);
}

static void free_state(Target *target)
{
    target->emulator->free(target->emulator);
    remote_backend.free(target);
}

static void check(Target *target)
{
}

static void report_stop(Target *target, const Stop *stop)
{
}

static uint32_t prepare_resume(Target *target, uint32_t id, uint32_t steps,
                               const uint64_t *addresses, size_t count)
{
    return steps;
}

static size_t read_memory(Target *target, uint64_t address, void *buffer, size_t size)
{
    return guest_memory_peek(target->emulator->memory, address, buffer, size);
}

static bool write_memory(Target *target, uint64_t address, const void *buffer, size_t size)
{
    return guest_memory_store(target->emulator->memory, address, buffer, size);
}

static bool insert_breakpoint(Target *target, uint64_t address, Breakpoint *breakpoint)
{
    target->emulator->note_breakpoint(target->emulator->engine, address);
    return true;
}

static void delete_breakpoint(Target *target, uint64_t address, Breakpoint *breakpoint)
{
}

static uint64_t auxv(Target *target, uint32_t thread, uint64_t type)
{
    return remote_backend.auxv(target, thread, type);
}

static void read_registers(Target *target, uint32_t thread, Registers *registers)
{
    const Cpu *cpu = emulator_cpu(target->emulator, thread);
    memcpy(registers->general, cpu->x, sizeof registers->general);
    registers->general[TARGET_PC] = cpu_pc(cpu);
    if (!cpu_is_riscv(cpu))
        registers->general[target->convention->status] = cpu_status(cpu);
}

static void write_registers(Target *target, uint32_t thread, const Registers *registers)
{
    Cpu *cpu = emulator_cpu(target->emulator, thread);
    memcpy(cpu->x, registers->general, core_register_count(cpu) * sizeof *cpu->x);
    cpu->location = registers->general[TARGET_PC];
    if (!cpu_is_riscv(cpu))
        cpu_set_status(cpu, (uint32_t)registers->general[target->convention->status]);
}

static bool step_now(Target *target, uint32_t thread)
{
    return target->emulator->step(target->emulator->engine, thread);
}

const Backend interpreted_backend = {
    .connect = start,
    .disconnect = disconnect,
    .finish = finish,
    .free = free_state,
    .check = check,
    .report_stop = report_stop,
    .prepare_resume = prepare_resume,
    .read = read_memory,
    .write = write_memory,
    .insert_breakpoint = insert_breakpoint,
    .delete_breakpoint = delete_breakpoint,
    .auxv = auxv,
    .read_registers = read_registers,
    .write_registers = write_registers,
    .step_now = step_now,
};
