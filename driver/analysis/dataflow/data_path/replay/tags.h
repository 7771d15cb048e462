/* A tag says where one byte of a register or of memory came from: it is a constant, a certain byte
 * of a node's result, or copies of such a byte's top bit. Moves, shuffles and extensions only copy
 * tags, so they leave no trace in the graph. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The tag of a constant byte is its value. */
typedef uint32_t Tag;

enum {
    TAG_BYTE_BITS = 6,
    /* The byte depends on the node, but is no particular byte of it. */
    BYTE_ANY = (1 << TAG_BYTE_BITS) - 1,
    /* These numbers stand for no node of the graph. */
    NODE_LITERAL = 256 >> TAG_BYTE_BITS, /* The byte is a constant whose value is unknown. */
    NODE_PADDING,                        /* It is a zero that only fills a lane. */
    NODE_FREE, /* A circuit has it from the start, as it has an argument or a loop's counter. */
    FIRST_NODE,
};

#define TAG_SIGN (UINT32_C(1) << 31)

static inline Tag tag_make(uint32_t node, uint32_t byte)
{
    return node << TAG_BYTE_BITS | byte;
}

static inline uint32_t tag_node(Tag tag)
{
    return (tag & ~TAG_SIGN) >> TAG_BYTE_BITS;
}

static inline uint32_t tag_byte(Tag tag)
{
    return tag & BYTE_ANY;
}

static inline bool tag_has_node(Tag tag)
{
    return tag_node(tag) >= FIRST_NODE;
}

static inline bool tag_is_constant(Tag tag)
{
    return tag_node(tag) < NODE_FREE;
}

static inline bool tag_is_zero(Tag tag)
{
    return tag == 0 || tag_node(tag) == NODE_PADDING;
}

static inline bool tag_is_sign(Tag tag)
{
    return tag & TAG_SIGN;
}

static inline Tag tag_sign_of(Tag tag)
{
    if (tag <= UINT8_MAX)
        return tag & 0x80 ? UINT8_MAX : 0;
    return tag_is_constant(tag) ? tag : tag | TAG_SIGN;
}

static inline void tags_fill(Tag *tags, uint32_t count, Tag tag)
{
    for (uint32_t i = 0; i < count; i++)
        tags[i] = tag;
}

/* The value repeats every 8 bytes. */
static inline void tags_constant(Tag *tags, uint32_t count, uint64_t value)
{
    for (uint32_t i = 0; i < count; i++)
        tags[i] = (uint8_t)(value >> 8 * (i % 8));
}

/* Makes the tags those of a node's own result. */
static inline void tags_number(Tag *tags, uint32_t count, uint32_t node)
{
    for (uint32_t i = 0; i < count; i++)
        tags[i] = tag_make(node, i < BYTE_ANY ? i : BYTE_ANY);
}

/* Makes the tags those of a value that only depends on a node, or on none if that is 0. */
static inline void tags_derive(Tag *tags, uint32_t count, uint32_t node)
{
    if (node || count > sizeof(uint64_t))
        tags_fill(tags, count, tag_make(node ? node : NODE_FREE, BYTE_ANY));
    else
        tags_number(tags, count, NODE_FREE);
}

static inline bool tags_are_zero(const Tag *tags, uint32_t count)
{
    while (count > 0 && tag_is_zero(tags[count - 1]))
        count--;
    return count == 0;
}

static inline bool tags_are_constant(const Tag *tags, uint32_t count)
{
    while (count > 0 && tag_is_constant(tags[count - 1]))
        count--;
    return count == 0;
}
