/* Compresses made-up prose with the distribution's zlib. Usage: compress BYTES */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum { WORDS = 4096, LONGEST = 10 };

static uint32_t next(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static void write_prose(uint8_t *text, size_t size)
{
    uint64_t state = 1;
    for (size_t at = 0; at < size;) {
        /* The product of two draws makes some words common. */
        uint64_t word = next(&state) % WORDS;
        word = word * (next(&state) % WORDS) / WORDS;
        for (uint32_t left = 2 + next(&word) % LONGEST; left > 0 && at < size; left--)
            text[at++] = left == 1 ? ' ' : (uint8_t)('a' + next(&word) % 26);
    }
}

uLongf kernel(const uint8_t *text, size_t size, uint8_t *packed);
__attribute__((noinline)) uLongf kernel(const uint8_t *text, size_t size, uint8_t *packed)
{
    uLongf packed_size = compressBound(size);
    return compress(packed, &packed_size, text, size) == Z_OK ? packed_size : 0;
}

int main(int argc, char **argv)
{
    const size_t size = strtoul(argv[argc - 1], NULL, 10);
    uint8_t *text = malloc(size);
    uint8_t *packed = malloc(compressBound(size));
    write_prose(text, size);
    printf("%lu\n", kernel(text, size, packed));
    free(packed);
    free(text);
    return 0;
}
