#include "driver/cpu/cpu.h"

#include <string.h>

enum {
    CPSR_THUMB = 1 << 5,
    CPSR_BIG_ENDIAN = 1 << 9,
    XPSR_THUMB = 1 << 24,
    IT_BITS = 0x0600fc00,
    FP_SHORT_VECTORS = 0x00370000,
};

bool cpu_find_isa(const char *arch, Isa *isa)
{
    static const char *const names[] = {[ISA_AARCH64] = "aarch64",
                                        [ISA_ARM] = "arm",
                                        [ISA_RISCV32] = "riscv32",
                                        [ISA_RISCV64] = "riscv64"};
    for (*isa = 0; *isa < G_N_ELEMENTS(names); (*isa)++)
        if (strcmp(arch, names[*isa]) == 0)
            return true;
    return false;
}

void cpu_init(Cpu *cpu, CpuModel model, GuestMemory *memory)
{
    const bool is_32_bit = model.isa == ISA_ARM || model.isa == ISA_RISCV32;
    memset(cpu, 0, sizeof *cpu);
    cpu->memory = memory;
    cpu->address_mask = is_32_bit ? UINT32_MAX : UINT64_MAX;
    cpu->model = model;
}

static uint32_t thumb_bit(const Cpu *cpu)
{
    return cpu->model.is_m_profile ? XPSR_THUMB : CPSR_THUMB;
}

uint32_t cpu_status(const Cpu *cpu)
{
    const uint32_t mode = cpu_mode(cpu), it = mode >> 8;
    return cpu->nzcv << 28 | cpu->status | (mode & DECODE_THUMB ? thumb_bit(cpu) : 0) |
           (it & 0xfc) << 8 | (it & 3) << 25;
}

void cpu_set_status(Cpu *cpu, uint32_t status)
{
    cpu->nzcv = status >> 28;
    cpu->status = status & 0x0fffffff;
    if (cpu->model.isa != ISA_ARM)
        return;
    const uint32_t it = (status >> 8 & 0xfc) | (status >> 25 & 3);
    cpu->status &= ~(thumb_bit(cpu) | (it & 0xf ? IT_BITS : 0));
    const uint32_t mode = status & thumb_bit(cpu) ? DECODE_THUMB | (it & 0xf ? it << 8 : 0) : 0;
    cpu->location = cpu_location(cpu_pc(cpu), (DecodeMode)mode);
}

/* RISC-V has the five exceptions in the opposite order. */
static uint32_t reverse_exceptions(uint32_t bits)
{
    return (bits & 1) << 4 | (bits & 2) << 2 | (bits & 4) | (bits & 8) >> 2 | (bits & 16) >> 4;
}

/* Its rounding modes are nearest, zero, down and up, where Arm's are nearest, up, down and zero. */
static uint32_t exchange_rounding(uint32_t mode)
{
    return -mode & 3;
}

uint32_t cpu_fcsr(const Cpu *cpu)
{
    const uint32_t other = cpu->fpscr >> FP_OTHER_ROUNDING_SHIFT & 7;
    return (other ? other : exchange_rounding(cpu->fpscr >> FP_ROUNDING_SHIFT)) << 5 |
           reverse_exceptions(cpu->fpscr);
}

void cpu_set_fcsr(Cpu *cpu, uint32_t fcsr)
{
    const uint32_t mode = fcsr >> 5 & 7;
    cpu->fpscr =
        FP_DEFAULT_NAN | reverse_exceptions(fcsr) |
        (mode > 3 ? mode << FP_OTHER_ROUNDING_SHIFT : exchange_rounding(mode) << FP_ROUNDING_SHIFT);
}

const char *cpu_unsupported_mode(const Cpu *cpu)
{
    if (cpu->model.isa != ISA_ARM || cpu->model.is_m_profile)
        return NULL;
    if (cpu->status & CPSR_BIG_ENDIAN)
        return "big-endian data";
    return cpu->fpscr & FP_SHORT_VECTORS ? "VFP's short vectors" : NULL;
}
