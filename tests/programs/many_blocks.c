/* Each round makes a small block, with one store, and a large one that is never touched. In round
 * 1000 k, the small one is also read k times. */
#include <stdint.h>
#include <stdlib.h>

__attribute__((noinline)) void churn(long rounds)
{
    for (long round = 1; round <= rounds; round++) {
        volatile uint64_t *small = malloc(24);
        void *large = malloc(200);
        *small = 1;
        for (long i = 0; round % 1000 == 0 && i < round / 1000; i++)
            (void)*small;
        free(large);
        free((void *)small);
    }
}

int main(int argc, char **argv)
{
    churn(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
    return 0;
}
