/* Bit arithmetic that the decoders share. */
#pragma once

#include <stdint.h>

static inline uint64_t bits_low(uint32_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline uint32_t bits_count(uint64_t bits)
{
    return (uint32_t)__builtin_popcountll(bits);
}

/* Extends the sign of the low `width` bits. */
static inline int64_t bits_signed(uint64_t bits, uint32_t width)
{
    const uint64_t sign = bits_low(width) ^ (bits_low(width) >> 1);
    return (int64_t)(((bits & bits_low(width)) ^ sign) - sign);
}
