/* Finds the inputs that can slow an instruction down if they are denormal, and tests them. */
#pragma once

#include <string.h>

#include "driver/analysis/ranges/lanes.h"

typedef struct {
    uint16_t offset;  /* This is in bytes, from the instruction's first captured word. */
    uint8_t size;     /* It is 4 or 8. */
    uint8_t mask_bit; /* This is as in a Lane. */
} RealInput;

/* Appends the RealInputs of an instruction. */
void denormals_find_inputs(const Site *site, Decoder *decoder, GArray *inputs);

static inline bool real_input_is_denormal(RealInput input, const uint64_t *captured)
{
    enum { F32_FRACTION_BITS = 23, F64_FRACTION_BITS = 52 };
    const uint8_t *bytes = (const uint8_t *)captured + input.offset;
    uint32_t single = 0;
    uint64_t twice = 0;
    if (input.size == sizeof single) {
        memcpy(&single, bytes, sizeof single);
        return (single & INT32_MAX) - 1 < (UINT32_C(1) << F32_FRACTION_BITS) - 1;
    }
    memcpy(&twice, bytes, sizeof twice);
    return (twice & INT64_MAX) - 1 < (UINT64_C(1) << F64_FRACTION_BITS) - 1;
}
