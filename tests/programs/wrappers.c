/* Wrappers of the allocator, and functions that only look like them. Each block has a size of its
 * own, which a comment repeats at the block's site. */
#include <stdlib.h>
#include <string.h>

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

struct prefix {
    size_t size, spare;
};
struct object {
    struct object *next;
};
struct table {
    struct object header;
    char slots[104];
};
struct list {
    struct object header;
    char items[136];
};
struct opaque {
    long state[15];
};
struct node {
    long keys[17];
};

size_t total, room;
char *cursor, text[106];
struct object *all;
void *volatile kept;

APART void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static inline __attribute__((always_inline)) void *inlined(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

APART void *zeroed(size_t size)
{
    return memset(xmalloc(size), 0, size);
}

static void *plain_hook(void *old, size_t size)
{
    return realloc(old, size);
}

static void *failing_hook(void *old, size_t size);
void *(*volatile hook)(void *, size_t) = plain_hook;

static void *failing_hook(void *old, size_t size)
{
    hook = plain_hook;
    return NULL;
}

APART void *retrying(size_t size)
{
    void *block = hook(NULL, size);
    while (!block)
        block = hook(NULL, size);
    total += size;
    return block;
}

APART char *duplicate(const char *string)
{
    return strcpy(xmalloc(strlen(string) + 1), string);
}

APART void *aligned(size_t size)
{
    void *block;
    return posix_memalign(&block, 64, size) == 0 ? block : NULL;
}

APART int stored(size_t size, void **out)
{
    *out = malloc(size);
    return *out ? 0 : -1;
}

APART void stored_aligned(void **out, size_t size)
{
    if (posix_memalign(out, 64, size) != 0)
        abort();
}

static inline __attribute__((always_inline)) void stored_inlined(void **out, size_t size)
{
    if (stored(size, out) != 0)
        abort();
}

APART void open_opaque(void **out)
{
    struct opaque *opaque = xmalloc(sizeof *opaque + 1); /* 121 */
    opaque->state[0] = 1;
    *out = opaque;
}

APART void *prefixed(size_t size)
{
    struct prefix *prefix = xmalloc(sizeof *prefix + size);
    prefix->size = size;
    return prefix + 1;
}

APART struct object *new_object(size_t size)
{
    struct object *object = xmalloc(size);
    object->next = all;
    return all = object;
}

APART struct object *make_list(void)
{
    struct list *list = xmalloc(sizeof *list); /* 144 */
    list->items[0] = 1;
    return &list->header;
}

APART void *make_opaque(void)
{
    struct opaque *opaque = xmalloc(sizeof *opaque); /* 120 */
    opaque->state[0] = 1;
    return opaque;
}

APART struct node *make_node(void)
{
    struct node *node = xmalloc(sizeof *node); /* 136 */
    node->keys[0] = 1;
    return node;
}

APART void *carve(size_t size)
{
    char *piece = cursor;
    if (room < size)
        piece = xmalloc(room = 4096); /* 4096 */
    cursor = piece + size;
    room -= size;
    return piece;
}

APART void touch(void *block)
{
    *(volatile char *)(kept = block) = 1;
}

APART void replace(void **slot)
{
    static struct opaque other;
    touch(*slot);
    *slot = &other;
}

APART void replaced(void)
{
    void **slot = &(void *){malloc(2 * sizeof(struct opaque))}; /* 240 */
    replace(slot);
    struct opaque *other = *slot;
    touch(other);
    touch(other);
}

APART void kernel(void)
{
    touch(xmalloc(101));  /* 101 */
    touch(inlined(102));  /* 102 */
    touch(zeroed(103));   /* 103 */
    touch(retrying(104)); /* 104 */
    hook = failing_hook;
    touch(retrying(105)); /* 105 */
    memset(text, 'a', 105);
    touch(duplicate(text));                                          /* 106 */
    touch(aligned(107));                                             /* 107 */
    touch(prefixed(108));                                            /* 124 */
    struct table *table = (struct table *)new_object(sizeof *table); /* 112 */
    touch(table->slots);
    touch(table);
    struct list *list = (struct list *)make_list();
    touch(list->items);
    touch(list);
    touch(make_opaque());
    touch(make_node());
    struct node *piece = carve(sizeof *piece), *given;
    touch(piece);
    stored(2 * sizeof *given, (void **)&given); /* 272 */
    touch(given);
    void *first, *second, *third;
    stored_aligned(&first, 109); /* 109 */
    touch(first);
    stored_inlined(&second, 110); /* 110 */
    touch(second);
    open_opaque(&third);
    touch(third);
    replaced();
    kept = NULL;
}

int main(void)
{
    kernel();
    return 0;
}
