/* Appends operations on vector and floating-point registers. */
#pragma once

#include "driver/cpu/builder/translator.h"
#include "driver/cpu/ops/float.h"
#include "driver/cpu/ops/lanes.h"

/* The operands of an instruction, as offsets in Cpu.v. A scalar is a vector of one lane. */
typedef struct {
    uint32_t d, a, b;
    uint32_t size;  /* The bytes of a lane. Where there are two sizes, this is the smaller. */
    uint32_t count; /* The number of lanes. */
    /* AArch64 clears the rest of a register that it writes, up to this size. It is 0 otherwise. */
    uint32_t clears;
    uint32_t half;        /* The narrow operands start so many bytes into their registers. */
    bool is_element;      /* `b` is one lane, which goes with each lane of `a`. */
    uint32_t float_flags; /* All floating-point operations get these FloatFlags. */
} Vectors;

static inline uint32_t vectors_bytes(const Vectors *v)
{
    return v->size * v->count;
}

/* Appends an operation on whole vectors, such as op_vector_and. */
Op *append_whole(Translator *t, OpFunction *run, const Vectors *v);
Op *append_whole_constant(Translator *t, OpFunction *run, const Vectors *v, uint64_t constant);
/* Copies a result from `from` to the destination. */
void append_result(Translator *t, const Vectors *v, uint32_t from);
void append_copy_lanes(Translator *t, uint32_t d, uint32_t d_stride, uint32_t a, uint32_t a_stride,
                       const Vectors *v);
/* These move `size` bytes between a general register and the vector registers. */
Op *append_to_vector(Translator *t, uint32_t d, uint32_t a, uint32_t size, uint32_t width);
Op *append_from_vector(Translator *t, uint32_t d, uint32_t a, uint32_t size, bool is_signed);

Op *append_lanes(Translator *t, LaneKind kind, uint32_t flags, const Vectors *v);
Op *append_lanes_constant(Translator *t, LaneKind kind, uint32_t flags, const Vectors *v,
                          uint64_t constant);
Op *append_floats(Translator *t, FloatKind kind, uint32_t flags, const Vectors *v);
/* Multiplies, rounds, and adds to the destination. The flags negate the product and the addend. */
void append_chained_product(Translator *t, uint32_t flags, const Vectors *v);
/* These clear or flip the signs, without looking at the numbers. */
void append_absolute(Translator *t, const Vectors *v);
void append_negation(Translator *t, const Vectors *v);

/* These change an Op that has just been appended. The first doubles the size of its result, and the
 * second that of its sources. */
Op *make_widening(Op *op, const Vectors *v);
Op *make_narrowing(Op *op, const Vectors *v);
/* This has it combine neighbouring lanes of its first source. */
Op *make_pairwise(Op *op);
/* Puts `b` after `a` in V_T0, and returns operands that have that in place of `a`. */
Vectors append_joined(Translator *t, const Vectors *v);

/* Repeats a value of `size` bytes over 64 bits. */
uint64_t repeat_lane(uint64_t value, uint32_t size);
/* Expands the 8 bits that encode a floating-point constant on Arm. */
uint64_t expand_float(uint32_t bits, uint32_t size);
