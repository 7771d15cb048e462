/* Runs a generated program, as many times as its argument says, and prints a checksum of all that
 * the program can change. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* grammar.txt relies on these sizes. */
enum { WORDS = 64, BLOCKS = 4, BLOCK_WORDS = 16 };

_Alignas(64) uint64_t data[WORDS];
_Thread_local uint64_t local[WORDS];
uint64_t *blocks[BLOCKS];
uint64_t sum;

void program(void);

static void mix(uint64_t *words, int count)
{
    for (int i = 0; i < count; i++) {
        sum = (sum ^ sum >> 29 ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15) + 1;
        words[i] = sum;
    }
}

static void mix_all(void)
{
    mix(data, WORDS);
    mix(local, WORDS);
    for (int i = 0; i < BLOCKS; i++)
        mix(blocks[i], BLOCK_WORDS);
}

int main(int argc, char **argv)
{
    for (int i = 0; i < BLOCKS; i++)
        if (!(blocks[i] = calloc(BLOCK_WORDS, sizeof(uint64_t))))
            abort();
    mix_all();
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--) {
        program();
        mix_all();
    }
    printf("%016" PRIx64 "\n", sum);
    return 0;
}
