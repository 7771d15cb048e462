/* Reads numbers from bytes that may be damaged. Reading past the end gives zeros and sets `failed`,
 * so that a parser needs only one check, when it is done. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *at, *end;
    bool big_endian, failed;
} Cursor;

static inline size_t cursor_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* Moves over `size` bytes, and returns a cursor for just those. */
static inline Cursor cursor_take(Cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor->at = cursor->end;
        cursor->failed = true;
        return *cursor;
    }
    Cursor part = *cursor;
    cursor->at += size;
    part.end = cursor->at;
    return part;
}

static inline uint64_t cursor_unsigned(Cursor *cursor, size_t size)
{
    const Cursor bytes = cursor_take(cursor, size);
    const size_t count = cursor_left(&bytes);
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes.at[cursor->big_endian ? i : count - 1 - i];
    return value;
}

/* A signed number comes back in two's complement. */
static inline uint64_t cursor_leb128(Cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    while (byte & 0x80) {
        byte = cursor_unsigned(cursor, 1);
        if (shift < 64) {
            value |= (byte & 0x7f) << shift;
            shift += 7;
        }
    }
    if (is_signed && (byte & 0x40) && shift < 64)
        value |= UINT64_MAX << shift;
    return value;
}
