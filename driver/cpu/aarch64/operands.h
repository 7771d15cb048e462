/* The registers that an AArch64 instruction names, in the five bits from `low` up. Where 31 is the
 * stack pointer, the field is the register's number as it is. */
#pragma once

#include "driver/cpu/builder/translator.h"

enum { A64_RD = 0, A64_RN = 5, A64_RA = 10, A64_RM = 16 };
enum { A64_VECTOR_SIZE = 16 };

static inline uint32_t a64_or_sp(const Translator *t, uint32_t low)
{
    return field(t, low + 4, low);
}

static inline uint32_t a64_source(const Translator *t, uint32_t low)
{
    return a64_or_sp(t, low) == 31 ? X_ZERO : a64_or_sp(t, low);
}

static inline uint32_t a64_destination(const Translator *t, uint32_t low)
{
    return a64_or_sp(t, low) == 31 ? X_SINK : a64_or_sp(t, low);
}

static inline uint32_t a64_vector(const Translator *t, uint32_t low)
{
    return A64_VECTOR_SIZE * a64_or_sp(t, low);
}

/* The top bit says whether the general registers have 32 bits or 64. */
static inline void a64_take_width(Translator *t)
{
    t->bits = 32U << bit(t, 31);
}
