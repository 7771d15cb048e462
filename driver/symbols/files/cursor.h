/* Reads numbers from bytes that may be damaged. Reading past the end gives zeros and sets `failed`,
 * so that a parser needs only one check, when it is done. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *at, *end;
    bool big_endian, failed;
} ByteCursor;

static inline size_t cursor_left(const ByteCursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* Advances over `size` bytes, and returns a cursor for just those bytes. */
static inline ByteCursor cursor_take(ByteCursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor->at = cursor->end;
        cursor->failed = true;
        return *cursor;
    }
    ByteCursor part = *cursor;
    cursor->at += size;
    part.end = cursor->at;
    return part;
}

static inline uint64_t cursor_unsigned(ByteCursor *cursor, size_t size)
{
    const ByteCursor bytes = cursor_take(cursor, size);
    const size_t count = cursor_left(&bytes);
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes.at[cursor->big_endian ? i : count - 1 - i];
    return value;
}

/* A signed number is returned in two's complement. */
static inline uint64_t cursor_leb128(ByteCursor *cursor, bool is_signed)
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

/* Writes a number in the byte order that `model` reads. */
static inline void cursor_encode(const ByteCursor *model, uint8_t *out, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        out[model->big_endian ? size - 1 - i : i] = (uint8_t)value;
}

/* Advances over a DWARF unit, which starts with its length, and returns a cursor for the rest of
 * the unit. `offset_size` receives 4, or 8 for the 64-bit format. */
static inline ByteCursor cursor_take_unit(ByteCursor *cursor, size_t *offset_size)
{
    uint64_t length = cursor_unsigned(cursor, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    if (length == UINT32_MAX)
        length = cursor_unsigned(cursor, 8);
    return cursor_take(cursor, length);
}
