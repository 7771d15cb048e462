/* Each function is a region. A block's size tells it from the others of its region, and every
 * access is volatile. Built with -fno-builtin, so that every call stays. */
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define REGION __attribute__((noinline))

typedef volatile uint64_t Word;

static Word counter;
static const Word constant = 7;
static volatile size_t too_much = SIZE_MAX / 2;

static void *checked(void *block)
{
    if (!block)
        abort();
    return block;
}

static void touch(void *block, int stores, int loads)
{
    Word *word = checked(block);
    for (int i = 0; i < stores; i++)
        *word = 1;
    for (int i = 0; i < loads; i++)
        (void)*word;
}

REGION void plain(void)
{
    void *raw = malloc(40);
    void *zeroed = calloc(25, 8);
    touch(raw, 3, 5);
    touch(zeroed, 0, 2);
    *(volatile uint8_t *)raw = 1;
    free(raw);
    free(zeroed);
    free(NULL);
}

REGION void reuse(void)
{
    for (int i = 1; i <= 3; i++) {
        void *block = malloc(56);
        touch(block, i, 0);
        free(block);
    }
}

REGION void grow(void)
{
    void *block = checked(realloc(NULL, 16));
    void *obstacle = malloc(17);
    touch(block, 1, 0);
    block = checked(realloc(block, 3000));
    touch(block, 2, 1);
    block = checked(realloc(block, 2000));
    touch(block, 3, 2);
    free(block);
    free(obstacle);
}

REGION void shrink_to_nothing(void)
{
    void *block = malloc(72);
    touch(block, 1, 0);
    if (realloc(block, 0))
        abort();
}

REGION void refused(void)
{
    void *block = malloc(88);
    void *aligned = block;
    touch(block, 1, 0);
    if (realloc(block, too_much) || malloc(too_much) || calloc(too_much, 4) ||
        posix_memalign(&aligned, 3, 8) == 0)
        abort();
    touch(block, 2, 4);
    free(block);
}

REGION void aligned(void)
{
    void *blocks[] = {aligned_alloc(64, 128), memalign(256, 136), valloc(144), NULL};
    if (posix_memalign(&blocks[3], 512, 152) != 0)
        abort();
    for (int i = 0; i < 4; i++) {
        touch(blocks[i], i + 1, 0);
        free(blocks[i]);
    }
}

REGION void extremes(void)
{
    enum { HUGE = 64 << 20 }; /* above any threshold for mmap */
    char *huge = checked(malloc(HUGE));
    touch(huge, 1, 0);
    touch(huge + HUGE - 8, 1, 1);
    free(malloc(0));
    free(huge);
}

REGION void through_libc(void)
{
    char *copy = strdup("eleven byte");
    char *array = reallocarray(NULL, 3, 7);
    touch(array, 1, 0);
    free(array);
    free(copy);
}

REGION void by_site(void)
{
    for (size_t size = 8; size <= 32; size += 8) {
        void *busy = malloc(size);
        void *idle = malloc(size + 100);
        touch(busy, 1, 2);
        free(idle);
        free(busy);
    }
}

REGION void inherit(void *used, void *dropped)
{
    touch(used, 1, 2);
    free(dropped);
}

/* One load of 16 bytes. */
REGION void straddle(const char *from)
{
    __asm__ volatile("movups (%0), %%xmm0" : : "r"(from) : "xmm0", "memory");
}

REGION void areas(Word *on_stack, Word *on_heap, Word *mapped)
{
    *on_stack = 1;
    *on_heap = *on_heap + constant;
    counter = counter + counter;
    *mapped = *mapped + *mapped + *mapped;
}

int main(void)
{
    char *first = checked(malloc(24));
    char *second = checked(malloc(24));
    if (second != first + 32)
        abort();
    straddle(first + 21);

    void *used = malloc(104);
    void *dropped = malloc(112);
    void *unseen = malloc(120);
    touch(used, 7, 7);
    inherit(used, dropped);
    touch(used, 7, 7);

    Word local = 0;
    areas(&local, used, mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    plain();
    reuse();
    grow();
    shrink_to_nothing();
    refused();
    aligned();
    extremes();
    through_libc();
    by_site();
    free(unseen);
    free(used);
    free(second);
    free(first);
    return 0;
}
