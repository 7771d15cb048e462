/* Builds, sums and frees binary trees of 8,000 nodes. Usage: trees NODES */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { TREE_NODES = 8000 };

typedef struct Node {
    struct Node *left, *right;
    uint64_t value;
} Node;

static Node *build(uint64_t nodes)
{
    if (nodes == 0)
        return NULL;
    Node *node = malloc(sizeof *node);
    *node = (Node){build(nodes / 2), build((nodes - 1) / 2), nodes};
    return node;
}

static uint64_t sum_and_free(Node *node)
{
    if (!node)
        return 0;
    const uint64_t sum = node->value + sum_and_free(node->left) + sum_and_free(node->right);
    free(node);
    return sum;
}

uint64_t kernel(uint64_t nodes);
__attribute__((noinline)) uint64_t kernel(uint64_t nodes)
{
    uint64_t sum = 0;
    for (uint64_t made = 0; made < nodes; made += TREE_NODES)
        sum += sum_and_free(build(TREE_NODES));
    return sum;
}

int main(int argc, char **argv)
{
    printf("%" PRIu64 "\n", kernel(strtoull(argv[argc - 1], NULL, 10)));
    return 0;
}
