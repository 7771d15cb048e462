#include "driver/qemu/core_registers.h"

#include <string.h>

uint32_t core_register_count(const Cpu *cpu)
{
    return cpu->model.isa == ISA_ARM ? 15 : 32;
}

CoreRegisters core_registers_of(const Cpu *cpu)
{
    const size_t word = cpu_word_size(cpu), count = core_register_count(cpu);
    CoreRegisters registers = {.size =
                                   (count + 1) * word + (cpu_is_riscv(cpu) ? 0 : sizeof(uint32_t))};
    for (size_t i = 0; i < count; i++)
        memcpy(registers.bytes + i * word, &cpu->x[i], word);
    memcpy(registers.bytes + count * word, &cpu->location, word);
    memcpy(registers.bytes + (count + 1) * word, &(uint32_t){cpu_status(cpu)}, sizeof(uint32_t));
    return registers;
}

bool core_registers_fetch(GdbServer *server, Cpu *cpu)
{
    const size_t word = cpu_word_size(cpu), count = core_register_count(cpu);
    CoreRegisters registers = core_registers_of(cpu);
    if (server_decode(server_request(server, "g"), registers.bytes, sizeof registers.bytes) !=
        registers.size)
        return false;
    for (size_t i = 0; i < count; i++)
        memcpy(&cpu->x[i], registers.bytes + i * word, word);
    memcpy(&cpu->location, registers.bytes + count * word, word);
    uint32_t status = 0;
    memcpy(&status, registers.bytes + (count + 1) * word, sizeof status);
    cpu_set_status(cpu, status);
    return true;
}

void core_registers_send(GdbServer *server, const CoreRegisters *registers)
{
    server_post(server, "G", registers->bytes, registers->size);
}
