/* The state of one emulated thread, as the interpreter keeps it. */
#pragma once

#include "driver/cpu/guest_memory.h"
#include "driver/decode/instruction.h"

typedef enum { ISA_AARCH64, ISA_ARM, ISA_RISCV32, ISA_RISCV64 } Isa;

/* The general registers have the numbers that an Instruction gives them, and these follow. */
enum {
    T0 = REGISTER_COUNT, /* T0 to T5 hold values within one instruction. */
    T1,
    T2,
    T3,
    T4,
    T5,
    X_ZERO,
    X_SINK, /* This takes results that are discarded. */
    /* These are copies of system registers, which are learned when QEMU first reads them. */
    X_THREAD_POINTER,
    X_ZEROING_SIZE,
    X_COUNT,
};

/* Vector and floating-point registers are named by their offset in Cpu.v, and these follow. */
enum {
    V_REGISTER_BYTES = 32 * 16,
    V_T0 = V_REGISTER_BYTES, /* This has room for four registers. */
    V_T1 = V_T0 + 64,
    V_ZERO = V_T1 + 16,
    V_BYTES = V_ZERO + 32, /* A lane is read together with the bytes after it. */
};

enum { FLAG_V = 1, FLAG_C = 2, FLAG_Z = 4, FLAG_N = 8 };
enum { STATUS_GE_SHIFT = 16, STATUS_Q = 1 << 27 };

/* The bits of Arm's FPSCR. AArch64 splits them into FPCR and FPSR, and RISC-V's are converted. */
enum {
    FP_INVALID = 1,
    FP_DIVISION_BY_ZERO = 2,
    FP_OVERFLOW = 4,
    FP_UNDERFLOW = 8,
    FP_INEXACT = 16,
    FP_DENORMAL_INPUT = 128,
    FP_EXCEPTIONS = 31 | FP_DENORMAL_INPUT,
    FP_OTHER_ROUNDING_SHIFT = 8, /* This has RISC-V's rounding mode, if that is none of Arm's. */
    FP_OTHER_ROUNDING = 7 << FP_OTHER_ROUNDING_SHIFT,
    FP_ROUNDING_SHIFT = 22,
    FP_ROUNDING = 3 << FP_ROUNDING_SHIFT,
    FP_FLUSHES = 1 << 24,
    FP_DEFAULT_NAN = 1 << 25,
    FP_SATURATED = 1 << 27,
};

/* Instructions that a processor may lack, or may have switched off. */
typedef enum {
    FEATURE_SINGLE = 1 << 0,
    FEATURE_DOUBLE = 1 << 1,
    FEATURE_UPPER_DOUBLES = 1 << 2,
    FEATURE_FUSED = 1 << 3,
    FEATURE_FLOAT_V8 = 1 << 4,
    FEATURE_SIMD = 1 << 5,
    FEATURE_DOT_PRODUCT = 1 << 6,
    FEATURE_ROUNDING_DOUBLING = 1 << 7,
    FEATURE_CRYPTO = 1 << 8,
    FEATURES_OF_VECTOR_REGISTERS = (1 << 9) - 1,
    FEATURE_THUMB2 = 1 << 9,
    FEATURE_DSP = 1 << 10,
    FEATURE_MULTIPLY = 1 << 11,
    FEATURE_DIVIDE = 1 << 12,
    FEATURE_EXCLUSIVE = 1 << 13,
    FEATURE_ACQUIRE = 1 << 14,
    FEATURE_ATOMICS = 1 << 15,
    FEATURE_CRC = 1 << 16,
    FEATURE_ZBA = 1 << 17,
    FEATURE_ZBB = 1 << 18,
    FEATURE_ZBS = 1 << 19,
    FEATURE_ARMV8_1_M = 1 << 20,
} Feature;

typedef struct {
    Isa isa;
    bool is_m_profile;
    bool has_stack_limits;
    bool may_sign_pointers; /* AArch64's hints for pointer authentication may do something. */
} CpuModel;

/* How the last instruction of a basic block ended. */
typedef enum { EXIT_NEXT, EXIT_JUMPED, EXIT_SKIPPED, EXIT_COUNT } BlockExit;

/* Why the interpreter has left an access to QEMU. */
typedef struct {
    enum { REFUSED_NOTHING, REFUSED_READ, REFUSED_WRITE, REFUSED_UNALIGNED } kind;
    uint64_t address;
    uint32_t size;
} RefusedAccess;

typedef struct {
    union {
        Registers registers; /* This lacks the status register and the pc. */
        uint64_t x[X_COUNT];
    };
    _Alignas(16) uint8_t v[V_BYTES];
    uint64_t location; /* This is the pc, with 32-bit Arm's DecodeMode above it. */
    uint32_t nzcv;
    uint32_t status; /* The rest of the status register, without the mode. */
    uint32_t fpscr;
    uint32_t exit;    /* BlockExit */
    uint64_t *values; /* The addresses that the basic block accesses are written here. */

    GuestMemory *memory;
    uint64_t address_mask;
    /* This is all ones while it is not known whether the processor allows unaligned accesses. */
    uint64_t doubts_alignment;
    uint64_t stack_floor; /* The stack pointer is known to be allowed down to here. */
    RefusedAccess refused;
    struct {
        bool is_open;
        uint64_t address;
        unsigned __int128 value;
    } monitor;
    uint64_t known_system_registers; /* Bit n stands for x[n]. */
    uint32_t features;               /* QEMU has been seen to execute these. */
    CpuModel model;
} Cpu;

/* `arch` is named as in a profile. Returns false if it is none of the instruction sets. */
bool cpu_find_isa(const char *arch, Isa *isa);
void cpu_init(Cpu *cpu, CpuModel model, GuestMemory *memory);

static inline uint32_t cpu_word_size(const Cpu *cpu)
{
    return cpu->address_mask == UINT32_MAX ? 4 : 8;
}

static inline bool cpu_is_riscv(const Cpu *cpu)
{
    return cpu->model.isa >= ISA_RISCV32;
}

static inline uint64_t cpu_location(uint64_t pc, DecodeMode mode)
{
    return pc | (uint64_t)mode << 32;
}

static inline uint64_t cpu_pc(const Cpu *cpu)
{
    return cpu->location & cpu->address_mask;
}

static inline DecodeMode cpu_mode(const Cpu *cpu)
{
    return (DecodeMode)((cpu->location & ~cpu->address_mask) >> 32);
}

/* The status register is Arm's CPSR or xPSR, which has the mode, or AArch64's PSTATE. */
uint32_t cpu_status(const Cpu *cpu);
void cpu_set_status(Cpu *cpu, uint32_t status);
/* These convert from and to RISC-V's fcsr. */
uint32_t cpu_fcsr(const Cpu *cpu);
void cpu_set_fcsr(Cpu *cpu, uint32_t fcsr);

/* Returns the name of a mode that the processor is in and the interpreter lacks, or NULL. */
const char *cpu_unsupported_mode(const Cpu *cpu);
