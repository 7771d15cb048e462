/* What an instruction does to each byte and lane, in terms that do not depend on the instruction
 * set. To translate an instruction into these micro-operations is to "lift" it.
 *
 * They run in order, on one array of bytes, the "register file". It holds all registers, the bytes
 * that the instruction reads from memory, and temporaries. Numbers in it are little-endian.
 *
 * The aim is the operations that the source had. So whatever only moves, extends or rearranges
 * bytes is no operation, and a compound instruction is several: a multiply-add is a product and a
 * sum, of which only the sum reads the accumulator. */
#pragma once

#include "driver/decode/instruction.h"

/* These are offsets in the register file. */
enum {
    FILE_GENERAL = 0, /* Register n, as an Instruction numbers it, has 8 bytes at 8 * n. */
    /* Vector register n has 64 bytes. On 32-bit Arm, the first 16 of those are qn, and so hold two
     * d registers or four s registers. On RISC-V, the first 8 are fn. */
    FILE_VECTORS = 8 * REGISTER_COUNT,
    /* Predicate register n has a byte for each of its 64 bits, which is all ones if that is set. */
    FILE_PREDICATES = FILE_VECTORS + 32 * WIDE_REGISTER_MAX_BYTES,
    FILE_MMX = FILE_PREDICATES + 8 * 64,
    FILE_X87 = FILE_MMX + 8 * 8, /* The register at depth n has 16 bytes at 16 * n. */
    /* Before the first micro-operation, memory operand n has been read into MEMORY_MAX_BYTES at
     * n times that. A gather's elements lie side by side, and a repeated instruction has one. */
    FILE_MEMORY = FILE_X87 + 8 * 16,
    MEMORY_MAX_BYTES = 128,
    FILE_TEMPORARIES = FILE_MEMORY + INSTRUCTION_MAX_OPERANDS * MEMORY_MAX_BYTES,
    FILE_SIZE = FILE_TEMPORARIES + 2048,
};

/* Adjacent bytes of the register file. A size of 0 stands for none. */
typedef struct {
    uint16_t start, size;
} Slice;

typedef enum __attribute__((packed)) {
    MICRO_COPY,     /* to = from[0], of the same size; they may overlap */
    MICRO_CONSTANT, /* to = `constant`, which repeats every 8 bytes */
    MICRO_SIGN,     /* Every bit of `to` is the top bit of from[0]. */
    /* `to` depends on the inputs, by work that counts as no operation, such as writing a base
     * register back or packing a mask's bits. With no inputs, it is a value from outside. */
    MICRO_DERIVE,
    /* to = `operation` of up to three inputs, for one lane. A product has the size of its factors
     * if only its low half is kept, and otherwise twice that. A comparison gives a mask: all ones
     * or all zeros. The third input of an addition or subtraction is a carry, from MICRO_CARRY. */
    MICRO_OPERATION,
    /* to = from[0] if the top bit of from[2] is set, and otherwise from[1]. That bit must be in a
     * register, or come straight from MICRO_CONDITION, since its value has to be captured. If
     * `is_masked`, lane `lane` of the instruction's extent gives the value instead. */
    MICRO_SELECT,
    /* `to` keeps its value, but from[0] decided that. */
    MICRO_KEEP,
    /* to = the element of the table from[0] whose index is from[1]. `variant` says what an index
     * outside the table does. from[2], if given, is the table's second half. */
    MICRO_LOOKUP,
    /* The `flags` now tell how from[0] compares with from[1], as values of `type`. With no from[1],
     * they describe from[0] alone. This is an operation only once a condition reads it. */
    MICRO_SET_FLAGS,
    /* `to` is a mask of whether the instruction's condition, which reads `flags`, holds. With
     * VARIANT_BIT, it is 0 or 1 instead. */
    MICRO_CONDITION,
    MICRO_CARRY, /* `to` is the carry as a number. Unlike a condition, it compares nothing. */
    /* Writes from[0] to memory operand `operand`, `constant` bytes after its start. from[1] is a
     * mask that decided on the store, if any. If `is_masked`, it only happens if lane `lane` of the
     * extent is active; for a scatter, that lane also gives the address. */
    MICRO_STORE,
    MICRO_BRANCH, /* from[0] decides where control goes. Returns have none of these. */
} MicroKind;

/* What an OperationKind or a MicroKind leaves open. */
typedef enum __attribute__((packed)) {
    VARIANT_OTHER,
    /* A bitwise operation may cover a whole vector, with the `type` that the instruction counts. */
    VARIANT_AND,
    VARIANT_AND_NOT, /* from[0] & ~from[1] */
    VARIANT_OR,
    VARIANT_XOR,
    VARIANT_NOT,
    /* from[0] is shifted or rotated by from[1]. */
    VARIANT_LEFT,
    VARIANT_RIGHT,
    VARIANT_RIGHT_SIGNED,
    VARIANT_ROTATE_LEFT,
    VARIANT_ROTATE_RIGHT,
    VARIANT_HIGH,      /* `to` is the high half of the product. */
    VARIANT_REMAINDER, /* `to` is the remainder of the division. */
    VARIANT_MIN,
    VARIANT_MAX,
    VARIANT_LESS, /* The comparison is of signed integers, for from[0] < from[1]. */
    VARIANT_BIT,  /* The comparison or condition gives 0 or 1. */
    /* The addition, subtraction or narrowing conversion clamps an integer result. A product is
     * doubled first. */
    VARIANT_SATURATING,
    /* The product and the sum that reads it are the two halves of a fused multiply-add. */
    VARIANT_FUSED,
    VARIANT_WRAPS,         /* A lookup's index wraps around. */
    VARIANT_WRAPS_OR_ZERO, /* It wraps around, but gives 0 if its top bit is set. */
    VARIANT_ZERO,          /* An index outside the table gives 0. */
    VARIANT_UNCHANGED,     /* An index outside the table leaves `to` as it is. */
} MicroVariant;

/* Groups of flags that instructions set independently. FLAGS_FLOAT is for the flags of a
 * floating-point unit that has its own. */
enum { FLAGS_CARRY = 1, FLAGS_OTHER = 2, FLAGS_FLOAT = 4, FLAG_GROUPS = 3 };

typedef struct {
    MicroKind kind;
    MicroVariant variant;
    /* These are an OperationKind, never OPERATION_FMA or OPERATION_SELECT, and an OperandType. The
     * type follows docs/operations.md: a product has that of its factors. */
    uint8_t operation, type;
    bool is_unsigned; /* The factors, the division, the limits or the order are unsigned. */
    bool is_lane;     /* The instruction does this for several lanes, which may not all be used. */
    bool is_masked;
    uint8_t lane, flags, operand;
    Slice to, from[3];
    uint64_t constant;
} MicroOperation;

static inline Slice slice_general(uint32_t number, uint32_t size)
{
    return (Slice){(uint16_t)(FILE_GENERAL + 8 * number), (uint16_t)size};
}

static inline Slice slice_vector(uint32_t number, uint32_t size)
{
    return (Slice){(uint16_t)(FILE_VECTORS + WIDE_REGISTER_MAX_BYTES * number), (uint16_t)size};
}

static inline Slice slice_predicate(uint32_t number, uint32_t bits)
{
    return (Slice){(uint16_t)(FILE_PREDICATES + 64 * number), (uint16_t)bits};
}

static inline Slice slice_memory(uint32_t operand, uint32_t size)
{
    return (Slice){(uint16_t)(FILE_MEMORY + MEMORY_MAX_BYTES * operand), (uint16_t)size};
}

static inline Slice slice_part(Slice whole, uint32_t offset, uint32_t size)
{
    return (Slice){(uint16_t)(whole.start + offset), (uint16_t)size};
}

static inline Slice slice_lane(Slice whole, uint32_t lane, uint32_t size)
{
    return slice_part(whole, lane * size, size);
}

static inline Slice slice_top_byte(Slice whole)
{
    return slice_part(whole, whole.size - 1U, 1);
}
