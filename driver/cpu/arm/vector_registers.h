/* The floating-point and vector registers that a 32-bit Arm instruction names, as offsets in Cpu.v.
 * A register's number is in a field of four bits and one more bit. */
#pragma once

#include "driver/cpu/builder/translator.h"

typedef enum { VD, VN, VM } VectorField;

static inline uint32_t arm_vector(Translator *t, VectorField which, uint32_t size)
{
    static const uint8_t lows[] = {12, 16, 0}, others[] = {22, 7, 5};
    const uint32_t four = field(t, lows[which] + 3U, lows[which]), other = bit(t, others[which]);
    if (size == 4)
        return 4 * (2 * four + other);
    t->features |= other ? FEATURE_UPPER_DOUBLES : 0;
    return 8 * (16 * other + four);
}
