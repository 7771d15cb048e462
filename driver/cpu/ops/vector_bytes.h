/* Reads and writes the bytes of vector registers, whose order is the little-endian host's. */
#pragma once

#include <string.h>

#include "driver/cpu/op.h"

typedef unsigned __int128 Vector;

static inline uint64_t vector_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline Vector vector_read(const Cpu *cpu, uint32_t offset)
{
    Vector vector;
    memcpy(&vector, cpu->v + offset, sizeof vector);
    return vector;
}

/* Keeps the low `size` bytes. */
static inline Vector vector_cut(Vector vector, size_t size)
{
    return size == sizeof vector ? vector : vector & (((Vector)1 << 8 * size) - 1);
}

/* Each size has its own copy, since one of a variable size would be a call. */
static inline __attribute__((always_inline)) void vector_put(uint8_t *to, Vector value,
                                                             uint32_t size)
{
    if (size == 16)
        memcpy(to, &value, 16);
    else if (size == 8)
        memcpy(to, &(uint64_t){(uint64_t)value}, 8);
    else if (size == 4)
        memcpy(to, &(uint32_t){(uint32_t)value}, 4);
    else if (size == 2)
        memcpy(to, &(uint16_t){(uint16_t)value}, 2);
    else
        *to = (uint8_t)value;
}

static inline __attribute__((always_inline)) void vector_write(Cpu *cpu, const Op *op, Vector value)
{
    vector_put(cpu->v + op->d, value, op->width);
}
