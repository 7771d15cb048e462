/* The interpreter runs micro-operations, which are the same for all instruction sets. Each calls
 * the next when it is done, up to one that ends the basic block and returns NULL.
 *
 * An Op may instead "decline", by returning itself. QEMU then executes the whole instruction. So no
 * Op that comes earlier in the instruction may have changed anything that the instruction reads. */
#pragma once

#include "driver/cpu/cpu.h"

typedef struct Op Op;
typedef const Op *OpFunction(Cpu *cpu, const Op *op);

/* The header of each OpFunction says what it makes of these fields. */
struct Op {
    OpFunction *run;
    uint64_t constant;
    uint64_t mask;       /* An integer result is cut to these bits. */
    uint16_t d, a, b, c; /* The destination and the sources. */
    uint16_t flags;
    uint8_t kind;
    uint8_t size, b_size, d_size; /* The bytes of an access, or of a lane of a, b and d. */
    uint8_t count, a_stride, b_stride;
    uint8_t width; /* So many bytes of a vector are written, with zeros after the result. */
    uint8_t shift;
    uint8_t up; /* Shifting an integer left by this puts its sign in bit 63. */
    union {
        uint8_t alignment; /* These bits of an address must be 0. */
        uint8_t rounding;
    };
    uint8_t instruction;   /* The instruction's index in its basic block. */
    bool follows_emulator; /* This also runs if QEMU has executed the instruction. */
};

static inline __attribute__((always_inline)) const Op *op_next(Cpu *cpu, const Op *op)
{
    return op[1].run(cpu, op + 1);
}
