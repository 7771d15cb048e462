/* Moves a processor's general registers, pc and status between a Cpu and QEMU's GDB server. */
#pragma once

#include "driver/cpu/cpu.h"
#include "driver/qemu/gdb_server.h"

/* These are the bytes of the server's packet for all those registers. */
typedef struct {
    uint8_t bytes[34 * sizeof(uint64_t)];
    size_t size;
} CoreRegisters;

uint32_t core_register_count(const Cpu *cpu);
CoreRegisters core_registers_of(const Cpu *cpu);
/* Returns false if the server's registers are not those of the Cpu's instruction set. */
bool core_registers_fetch(GdbServer *server, Cpu *cpu);
void core_registers_send(GdbServer *server, const CoreRegisters *registers);
