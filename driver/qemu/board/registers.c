#include "driver/qemu/board/registers.h"

#include <string.h>

enum { FPCR_BITS = 0x07ff9f00, MSTATUS_FLOATS_ARE_DIRTY = 3 << 13 };

VectorFile board_find_vectors(const GdbServer *server, Isa isa)
{
    if (isa == ISA_AARCH64)
        return (VectorFile){server_register(server, "v0"), 32, 16, 16};
    if (isa == ISA_ARM)
        return (VectorFile){server_register(server, "d0"),
                            server_register(server, "d16") < 0 ? 16 : 32, 8, 8};
    return (VectorFile){server_register(server, "ft0"), 32, 8, 8};
}

static void send_register(Board *board, const char *name, uint64_t value)
{
    const size_t size = cpu_is_riscv(&board->cpu) ? cpu_word_size(&board->cpu) : sizeof(uint32_t);
    server_write_register(board->server, server_register(board->server, name), &value, size);
}

static void send_control(Board *board)
{
    const Cpu *cpu = &board->cpu;
    if (cpu->model.isa == ISA_AARCH64) {
        send_register(board, "fpcr", cpu->fpscr & FPCR_BITS);
        send_register(board, "fpsr", cpu->fpscr & ~(uint32_t)FPCR_BITS);
    } else if (cpu->model.isa == ISA_ARM) {
        send_register(board, "fpscr", cpu->fpscr);
    } else {
        send_register(board, "fcsr", cpu_fcsr(cpu));
    }
}

static void send_vectors(Board *board)
{
    const Cpu *cpu = &board->cpu;
    const VectorFile *file = &board->vectors;
    bool has_changed = cpu->fpscr != board->known.fpscr;
    if (has_changed)
        send_control(board);
    for (uint32_t i = 0, at = 0; i < file->count; i++, at += file->stride) {
        if (memcmp(cpu->v + at, board->known.v + at, file->size) != 0) {
            server_write_register(board->server, file->first + (int)i, cpu->v + at, file->size);
            has_changed = true;
        }
    }
    /* An operating system only saves the registers if they are marked as changed. */
    if (has_changed && cpu_is_riscv(cpu))
        send_register(board, "mstatus",
                      server_read_register(board->server, "mstatus") | MSTATUS_FLOATS_ARE_DIRTY);
}

void board_send_registers(Board *board)
{
    const CoreRegisters now = core_registers_of(&board->cpu),
                        then = core_registers_of(&board->known);
    if (memcmp(now.bytes, then.bytes, now.size) != 0)
        core_registers_send(board->server, &now);
    if (board->cpu.features & FEATURES_OF_VECTOR_REGISTERS)
        send_vectors(board);
    board->known = board->cpu;
}

bool board_fetch_core(Board *board)
{
    const bool ok = core_registers_fetch(board->server, &board->cpu);
    board->known = board->cpu;
    return ok;
}

bool board_fetch_vectors(Board *board)
{
    Cpu *cpu = &board->cpu;
    VectorFile *file = &board->vectors;
    GdbServer *server = board->server;
    for (uint32_t i = 0; i < file->count; i++)
        server_send(server, "p%x", (unsigned)file->first + i);
    /* A RISC-V processor may have single precision only, which the interpreter keeps boxed. */
    memset(cpu->v, 0xff, V_REGISTER_BYTES);
    for (uint32_t i = 0; i < file->count; i++)
        file->size = (uint32_t)server_decode(server_receive(server), cpu->v + i * file->stride,
                                             file->stride);
    if (cpu->model.isa == ISA_AARCH64)
        cpu->fpscr =
            (uint32_t)(server_read_register(server, "fpcr") | server_read_register(server, "fpsr"));
    else if (cpu->model.isa == ISA_ARM)
        cpu->fpscr = (uint32_t)server_read_register(server, "fpscr");
    else
        cpu_set_fcsr(cpu, (uint32_t)server_read_register(server, "fcsr"));
    board->known = *cpu;
    return !server_is_closed(server);
}
