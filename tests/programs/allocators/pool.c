/* A pool that hands out its memory in order. Built with -fno-builtin, so that every call stays. */
#include <stdlib.h>
#include <sys/mman.h>

#include "touch.h"

#define APART __attribute__((noipa))

typedef struct {
    char *next;
} Pool;

static uint64_t global_arena[32];

APART void *pool_get(Pool *pool, size_t size)
{
    char *block = pool->next;
    pool->next += size;
    touch(block, 1, 0);
    return block;
}

APART void *pool_array(Pool *pool, size_t count, size_t size)
{
    return pool_get(pool, count * size);
}

APART void *pool_node(Pool *pool)
{
    pool->next += 48;
    return pool->next - 48;
}

APART void pool_put(Pool *pool, void *block)
{
    touch(block, 1, 0);
}

static inline __attribute__((always_inline)) void *pool_melted(Pool *pool, size_t size)
{
    return pool_get(pool, size);
}

static inline void carve(char *arena)
{
    Pool pool = {arena};
    touch(arena, 1, 0); /* the arena's */
    char *first = pool_get(&pool, 16);
    char *second = pool_array(&pool, 3, 8);
    char *third = pool_node(&pool);
    touch(first, 2, 3);
    touch(second, 4, 5);
    touch(third, 6, 7);
    touch(third + 44, 0, 1); /* half the arena's */
    pool_put(&pool, first);
    touch(first, 0, 10); /* the arena's again */
}

FUNCTION void in_malloc(void)
{
    char *arena = malloc(256);
    carve(arena);
    free(arena);
}

FUNCTION void in_global(void)
{
    carve((char *)global_arena);
}

FUNCTION void in_mapping(void)
{
    carve(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

/* The second block replaces the first, and is live at its arena's address when that is freed. */
FUNCTION void reset(void)
{
    char *arena = malloc(256);
    Pool pool = {arena};
    touch(pool_get(&pool, 32), 1, 0);
    pool.next = arena;
    touch(pool_melted(&pool, 16), 2, 0);
    touch(arena + 16, 3, 0);
    free(arena);
    char *later = malloc(250);
    touch(later, 4, 0);
    free(later);
}

int main(void)
{
    in_malloc();
    in_global();
    in_mapping();
    reset();
    return 0;
}
