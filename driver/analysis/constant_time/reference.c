#include "driver/analysis/constant_time/reference.h"

static void append(GByteArray *bytes, int64_t difference)
{
    uint8_t encoded[10];
    uint32_t length = 0;
    uint64_t rest = (uint64_t)difference << 1 ^ (uint64_t)(difference >> 63);
    for (; rest >= 0x80; rest >>= 7)
        encoded[length++] = (uint8_t)(rest | 0x80);
    encoded[length++] = (uint8_t)rest;
    g_byte_array_append(bytes, encoded, length);
}

uint64_t reference_next(ReferenceCursor *cursor, Lane lane, uint64_t number)
{
    GByteArray *bytes = cursor->reference->bytes;
    if (reference_is_at_end(cursor))
        append(bytes, (int64_t)(number - cursor->last[lane]));
    uint64_t folded = 0;
    uint8_t byte = 0x80;
    for (uint32_t shift = 0; byte & 0x80; shift += 7) {
        byte = bytes->data[cursor->position++];
        folded |= (uint64_t)(byte & 0x7f) << shift;
    }
    return cursor->last[lane] += folded >> 1 ^ -(folded & 1);
}
