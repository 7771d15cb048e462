#include "driver/cpu/ops/crypto.h"

#include <string.h>

typedef union {
    uint8_t bytes[16];
    uint32_t words[4];
} Block;

/* Multiplies by x in AES's field. */
static uint8_t twice(uint8_t value)
{
    return (uint8_t)(value << 1 ^ (value & 0x80 ? 0x1b : 0));
}

/* The S-box is an affine map of the inverse, and the powers of x + 1 list all the inverses. */
static void *make_boxes(void *unused)
{
    static uint8_t boxes[2][256] = {{0x63}};
    uint8_t powers[255] = {1};
    for (uint32_t i = 1; i < sizeof powers; i++)
        powers[i] = powers[i - 1] ^ twice(powers[i - 1]);
    for (uint32_t i = 0; i < sizeof powers; i++) {
        const uint32_t inverse = powers[(sizeof powers - i) % sizeof powers];
        const uint32_t spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        const uint8_t mapped = (uint8_t)(spread ^ spread >> 8 ^ 0x63);
        boxes[0][powers[i]] = mapped;
        boxes[1][mapped] = powers[i];
    }
    return boxes;
}

static Block substitute(Block state, Block key, bool decrypts)
{
    static GOnce once = G_ONCE_INIT;
    const uint8_t(*boxes)[256] = g_once(&once, make_boxes, NULL);
    Block result;
    for (uint32_t i = 0; i < sizeof result; i++) {
        const uint32_t from = i * (decrypts ? 13 : 5) % 16; /* This shifts the rows. */
        result.bytes[i] = boxes[decrypts][state.bytes[from] ^ key.bytes[from]];
    }
    return result;
}

static uint32_t rotate(uint32_t value, uint32_t right)
{
    return value >> right | value << (32 - right);
}

static uint32_t twice_each(uint32_t column)
{
    return (column & 0x7f7f7f7f) << 1 ^ (column >> 7 & 0x01010101) * 0x1b;
}

/* The inverse matrix is the forward one times that with 5 and 4 in alternate places. */
static Block mix(Block state, bool is_inverse)
{
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t column = state.words[i];
        if (is_inverse)
            column ^= twice_each(twice_each(column ^ rotate(column, 16)));
        const uint32_t next = rotate(column, 8);
        state.words[i] = twice_each(column ^ next) ^ next ^ rotate(column, 16) ^ rotate(column, 24);
    }
    return state;
}

static uint32_t choose(uint32_t x, uint32_t y, uint32_t z)
{
    return (x & y) | (~x & z);
}

static uint32_t majority(uint32_t x, uint32_t y, uint32_t z)
{
    return (x & y) | (z & (x | y));
}

static Block hash_sha1(CryptoKind kind, Block state, uint32_t e, Block input)
{
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t a = state.words[0], b = state.words[1], c = state.words[2],
                       d = state.words[3];
        const uint32_t mixed = kind == SHA1_CHOOSE   ? choose(b, c, d)
                               : kind == SHA1_PARITY ? b ^ c ^ d
                                                     : majority(b, c, d);
        state = (Block){.words = {rotate(a, 27) + mixed + e + input.words[i], a, rotate(b, 2), c}};
        e = d;
    }
    return state;
}

static Block hash_sha256(Block low, Block high, Block input, bool gives_high)
{
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t a = low.words[0], b = low.words[1], c = low.words[2], d = low.words[3];
        const uint32_t e = high.words[0], f = high.words[1], g = high.words[2], h = high.words[3];
        const uint32_t first =
            h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choose(e, f, g) + input.words[i];
        const uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority(a, b, c);
        low = (Block){.words = {first + second, a, b, c}};
        high = (Block){.words = {first + d, e, f, g}};
    }
    return gives_high ? high : low;
}

/* Returns word `index` of two blocks side by side. */
static uint32_t word_of(const Block *low, const Block *high, uint32_t index)
{
    return index < 4 ? low->words[index] : high->words[index - 4];
}

/* Later words of a message schedule depend on the earlier results. */
static Block schedule(CryptoKind kind, Block d, Block a, Block b)
{
    Block result = {0};
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t word = d.words[i];
        if (kind == SHA1_SCHEDULE_0) {
            word ^= word_of(&d, &a, i + 2) ^ b.words[i];
        } else if (kind == SHA1_SCHEDULE_1) {
            word = rotate(word ^ word_of(&a, &result, i + 1), 31);
        } else if (kind == SHA256_SCHEDULE_0) {
            const uint32_t x = word_of(&d, &a, i + 1);
            word += rotate(x, 7) ^ rotate(x, 18) ^ x >> 3;
        } else {
            const uint32_t x = word_of(&b, &result, i + 2);
            word += (rotate(x, 17) ^ rotate(x, 19) ^ x >> 10) + word_of(&a, &b, i + 1);
        }
        result.words[i] = word;
    }
    return result;
}

static Block compute(CryptoKind kind, Block d, Block a, Block b)
{
    switch (kind) {
    case AES_ENCRYPT ... AES_DECRYPT:
        return substitute(d, a, kind == AES_DECRYPT);
    case AES_MIX ... AES_UNMIX:
        return mix(a, kind == AES_UNMIX);
    case SHA1_CHOOSE ... SHA1_MAJORITY:
        return hash_sha1(kind, d, a.words[0], b);
    case SHA1_ROTATE:
        return (Block){.words = {rotate(a.words[0], 2)}};
    case SHA256_HASH:
        return hash_sha256(d, a, b, false);
    case SHA256_HASH_2:
        return hash_sha256(a, d, b, true);
    default:
        return schedule(kind, d, a, b);
    }
}

static Block block_at(const Cpu *cpu, uint32_t offset)
{
    Block block;
    memcpy(&block, cpu->v + offset, sizeof block);
    return block;
}

const Op *op_crypto(Cpu *cpu, const Op *op)
{
    const Block result =
        compute(op->kind, block_at(cpu, op->d), block_at(cpu, op->a), block_at(cpu, op->b));
    memcpy(cpu->v + op->d, &result, sizeof result);
    return op_next(cpu, op);
}
