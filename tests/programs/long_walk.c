/* Walks an array of structs in a loop of one basic block, and then clears it with rep stosq. */
#include <stdint.h>

enum { COUNT = 50000 };

struct pair {
    uint64_t key, value;
};

static _Alignas(64) struct pair pairs[COUNT];

__attribute__((noinline)) void walk(volatile struct pair *all)
{
    for (uint64_t i = 0; i < COUNT; i++)
        all[i].value = all[i].key;
    uint64_t words = sizeof pairs / sizeof(uint64_t);
    __asm__ volatile("rep stosq" : "+D"(all), "+c"(words) : "a"(0) : "memory");
}

int main(void)
{
    walk(pairs);
    return 0;
}
