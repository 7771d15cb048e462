/* Computes for a long time, around one call of a tiny function. Usage: idle ROUNDS */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t kernel(uint64_t x);
__attribute__((noinline)) uint64_t kernel(uint64_t x)
{
    return x * x + 1;
}

static uint64_t churn(uint64_t x, uint64_t rounds)
{
    for (; rounds > 0; rounds--)
        x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9U;
    return x;
}

int main(int argc, char **argv)
{
    const uint64_t half = strtoull(argv[argc - 1], NULL, 10) / 2;
    printf("%" PRIu64 "\n", churn(kernel(churn(half, half)), half));
    return 0;
}
