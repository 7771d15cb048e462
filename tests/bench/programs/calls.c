/* Calls a function of about 20 instructions many times. Usage: calls COUNT */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t kernel(uint64_t x);
__attribute__((noinline)) uint64_t kernel(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    x ^= x >> 31;
    x ^= x << 13;
    return x + 0x9e3779b97f4a7c15U;
}

int main(int argc, char **argv)
{
    uint64_t x = 1;
    for (uint64_t left = strtoull(argv[argc - 1], NULL, 10); left > 0; left--)
        x = kernel(x);
    printf("%" PRIu64 "\n", x);
    return 0;
}
