/* Writes one word in each of many pages, and then sums them. Usage: sparse PAGES */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAGE_WORDS = 4096 / sizeof(uint64_t) };

uint64_t kernel(volatile uint64_t *words, size_t pages);
__attribute__((noinline)) uint64_t kernel(volatile uint64_t *words, size_t pages)
{
    for (size_t i = 0; i < pages; i++)
        words[i * PAGE_WORDS] = i * i;
    uint64_t sum = 0;
    for (size_t i = 0; i < pages; i++)
        sum += words[i * PAGE_WORDS];
    return sum;
}

int main(int argc, char **argv)
{
    const size_t pages = strtoull(argv[argc - 1], NULL, 10);
    uint64_t *words = calloc(pages, PAGE_WORDS * sizeof *words);
    printf("%" PRIu64 "\n", kernel(words, pages));
    free(words);
    return 0;
}
