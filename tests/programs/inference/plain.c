/* Frames of awkward shapes, ways to receive a block, and ways to use a pointer. */
#include <stdlib.h>
#include <string.h>

#include "witness.h"

struct point {
    long x, y, z;
};

struct node {
    long key;
    volatile short mark;
    struct node *next;
};

struct table {
    long count;
    struct node **buckets;
    float *weights;
};

struct pages {
    long count;
    char bytes[100000];
};

const volatile void *seen;
volatile long one = 1;
struct table *current;
int *rows[4];

APART void simple(void)
{
    struct point point;
    struct node node;
    SLOT(point);
    SLOT(node);
}

/* Clang allocates this frame with a push. */
APART void one_word(void)
{
    long word;
    SLOT(word);
}

APART long pushes(long n)
{
    struct point point = {n, n, n};
    n = many(n, n, n, n, n, n, n, &point);
    n += many(n, n, n, n, n, n, &point);
    SLOT(point);
    return n;
}

/* Every call has an argument on the stack, and padding that may merge with the allocation. */
APART long only_pushes(void)
{
    struct point point;
    seen = &point;
    return many(1, 2, 3, 4, 5, 6, 7) + 1;
}

APART long shrink_wrapped(long n)
{
    struct point point;
    if (__builtin_expect(n == 0, 1))
        return 0;
    if (n > 5)
        abort();
    SLOT(point);
    return n + 1;
}

APART void on_stack(struct point passed, long a, long b)
{
#if defined __x86_64__ || defined __arm__ /* the others pass a pointer to it */
    SLOT(passed);
#endif
    escape(&a);
}

APART void aligned(void)
{
    _Alignas(64) struct point point;
    long word;
    ALIGNED_SLOT(point);
    SLOT(word);
}

/* GCC reaches the caller's frame through a register of its own here. */
APART long aligned_with_pushes(long n)
{
    _Alignas(64) struct point point;
    n = many(n, n, n, n, n, n, &point);
    ALIGNED_SLOT(point);
    return n;
}

APART void probed(void)
{
    struct pages pages;
    SLOT(pages);
}

APART void probed_and_aligned(void)
{
    _Alignas(64) struct pages pages;
    ALIGNED_SLOT(pages);
}

APART void growing(long n)
{
    struct point point;
    char varying[n];
    escape(varying);
    SLOT(point);
}

APART void switched(long n)
{
    struct point point;
    switch (n) {
    case 0:
        escape(&point.y);
        break;
    case 1:
        SLOT(point);
        break;
    case 2:
        many(1, 2, 3, 4, 5, 6, 7);
        break;
    case 3:
        one = 3;
        break;
    case 4:
        simple();
        break;
    case 5:
        one_word();
        break;
    }
}

APART void scopes(void)
{
    {
        struct point first;
        SLOT(first);
    }
    {
        struct node second;
        SLOT(second);
    }
    one = 1;
}

APART void red_zone(void)
{
    volatile struct point point = {1, 2, 3};
    seen = &point;
}

APART void past_red_zone(void)
{
    volatile char text[400];
    text[one] = 0;
    seen = text;
}

APART void frames(void)
{
    simple();
    one_word();
    pushes(one);
    only_pushes();
    witness_leaf("point", seen, sizeof(struct point), only_pushes);
    shrink_wrapped(one);
    aligned();
    aligned_with_pushes(one);
    probed();
    probed_and_aligned();
    growing(one);
    switched(one);
    scopes();
    red_zone();
    witness_leaf("point", seen, sizeof(struct point), red_zone);
    past_red_zone();
    witness_leaf("text", seen, 400, past_red_zone);
    one = 1;
}

APART void *checked(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

APART void *cleared(size_t size)
{
    return memset(checked(size), 1, size);
}

static inline void *inlined(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        exit(1);
    return memory;
}

APART struct node *make_node(void)
{
    return malloc(sizeof(struct node));
}

APART void make_into(struct point **out)
{
    *out = malloc(sizeof **out);
}

/* On failure, the block's register doubles as the NULL that is returned. */
APART struct table *fill_table(struct table *table)
{
    witness_block("table->weights", "!struct table", 1);
    table->weights = malloc(64);
    return table->weights ? table : NULL;
}

APART struct table *fill_or_fail(struct table *table)
{
    witness_block("table->weights", "!struct table", 1);
    table->weights = malloc(64);
    if (!table->weights)
        return NULL;
    escape(table);
    return table;
}

APART void fill_fields(struct table *table, int **lines, long n)
{
    witness_block("table->buckets", "struct node *", 1);
    table->buckets = calloc(8, sizeof *table->buckets);
    for (long i = 0; i < n; i++) {
        witness_block("lines[]|*lines", "int", 1);
        lines[i] = malloc(16);
    }
    witness_block("rows[]", "int", 1);
    rows[n] = malloc(16);
}

APART void reassigned(void)
{
    witness_block("memory", "!struct table", 1);
    void *memory = malloc(8);
    escape(memory);
    memory = current;
    struct table *table = memory;
    escape(table);
    one = 1;
}

APART void consume(struct point *point)
{
    escape(&point->y);
}

APART void blocks(void)
{
    witness_block("a", "double", 1);
    double *a = calloc(one, sizeof *a);
    witness_block("b", "double", 1);
    double *b = calloc(one, sizeof *b);
    witness_block("untyped", "-", 1);
    void *untyped = malloc(8);
    witness_block("wrapped", "struct point", 2);
    struct point *wrapped = checked(sizeof *wrapped);
    witness_block("twice", "struct table", 3);
    struct table *twice = cleared(one * sizeof *twice);
    witness_block("near", "struct node", 0);
    struct node *near = inlined(sizeof *near);
    witness_block("made", "struct node", 1);
    struct node *made = make_node();
    witness_block("current", "struct table", 1);
    current = malloc(sizeof *current);
#if !defined __arm__ && !defined __riscv /* whose C libraries have no unwinding table for strdup   \
                                          */
    witness_block("copy", "char", 2);
#endif
    char *copy = strdup(one ? "some" : "other");
    witness_block("*out", "struct point", 1);
    struct point *given;
    make_into(&given);
    witness_block("stored", "struct point", 1);
    struct point *stored;
    if (posix_memalign((void **)&stored, 64, sizeof *stored))
        abort();
    escape(&stored);
    witness_block("point", "struct point", 1);
    consume(malloc(sizeof(struct point)));
    reassigned();
    fill_fields(fill_or_fail(fill_table(twice)), rows, one);

    escape(a), escape(b), escape(untyped), escape(wrapped), escape(twice);
    escape(near), escape(made), escape(copy);
    one = 1;
}

/* Each of these has one access of two bytes. */

APART void use_parameter(struct node *node)
{
    node->mark = 1;
}

APART void use_index(struct node *nodes, long i)
{
    nodes[i].mark = 1;
}

APART void use_chain(struct table *table, long i)
{
    table->buckets[i]->next->mark = 1;
}

APART void use_global(void)
{
    current->buckets[0]->mark = 1;
}

APART void use_result(void)
{
    make_node()->mark = 1;
}

APART void use_loop(struct node *nodes, long n)
{
#pragma GCC unroll 1
    for (long i = 0; i < n; i++)
        nodes[i].mark = 1;
}

APART void use_untyped(void *memory)
{
    *(short *)memory = 1;
}

int main(void)
{
    frames();
    on_stack((struct point){1, 2, 3}, one, one);
    blocks();
    return 0;
}
