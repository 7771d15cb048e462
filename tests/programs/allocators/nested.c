/* Allocators that call other allocators in musl, which has no unwinding tables to show that. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>

#include "touch.h"

FUNCTION void nested(void)
{
    void *blocks[4] = {calloc(3, 16), memalign(64, 24), aligned_alloc(128, 256)};
    if (posix_memalign(&blocks[3], 64, 56) != 0)
        abort();
    for (int i = 0; i < 4; i++)
        touch(blocks[i], i + 1, 0);
    blocks[0] = realloc(blocks[0], 2000);
    touch(blocks[0], 5, 0);
    for (int i = 0; i < 4; i++)
        free(blocks[i]);
}

int main(void)
{
    nested();
    return 0;
}
