#pragma once

#include <stdint.h>

/* Returns a hash of what `hash` is of, followed by `part`. */
static inline uint64_t hash_add(uint64_t hash, uint32_t part)
{
    hash = ((hash + 1) ^ (uint64_t)part << 16) * UINT64_C(0xff51afd7ed558ccd);
    return hash ^ hash >> 32;
}
