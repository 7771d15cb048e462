/* Counts keys in a chained hash table: one division for each key, to find its bucket, and one
 * 24-byte allocation for each new one. Every key comes four times.
 *
 *     stepcount --func tally build/examples/hash_table [DISTINCT_KEYS]
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 4 };

typedef struct Node {
    uint64_t key, count;
    struct Node *next;
} Node;

typedef struct {
    Node **buckets;
    size_t size;
} Table;

static Node *find_or_add(Table *table, uint64_t key)
{
    const uint64_t hash = key * 0x9e3779b97f4a7c15 >> 32;
    Node **link = &table->buckets[hash % table->size];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    if (!*link) {
        *link = malloc(sizeof **link);
        if (!*link)
            abort();
        **link = (Node){.key = key};
    }
    return *link;
}

__attribute__((noinline)) void tally(Table *table, const uint64_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        find_or_add(table, keys[i])->count++;
}

/* Returns the number of nodes that it had. */
static size_t free_table(Table *table)
{
    size_t nodes = 0;
    for (size_t i = 0; i < table->size; i++) {
        for (Node *node = table->buckets[i], *next; node; node = next, nodes++) {
            next = node->next;
            free(node);
        }
    }
    free(table->buckets);
    return nodes;
}

int main(int argc, char **argv)
{
    const size_t distinct = argc > 1 ? strtoul(argv[1], NULL, 10) : 50;
    if (distinct == 0 || distinct > 100000000) {
        fputs("usage: hash_table [DISTINCT_KEYS], from 1 to 100000000\n", stderr);
        return 2;
    }
    Table table = {.size = distinct / 2 + 1};
    table.buckets = calloc(table.size, sizeof(Node *));
    uint64_t *keys = malloc(REPEATS * distinct * sizeof *keys);
    if (!table.buckets || !keys)
        abort();
    for (size_t i = 0; i < REPEATS * distinct; i++)
        keys[i] = i % distinct;

    tally(&table, keys, REPEATS * distinct);

    printf("distinct keys: %zu\n", free_table(&table));
    free(keys);
    return 0;
}
