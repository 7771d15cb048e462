/* A GTree whose keys are addresses, and whose values are freed with g_free(). */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "driver/util/compare.h"

static inline GTree *address_tree_new(void)
{
    return g_tree_new_full(compare_direct, NULL, NULL, g_free);
}

static inline uint64_t address_tree_key(GTreeNode *node)
{
    return GPOINTER_TO_SIZE(g_tree_node_key(node));
}

/* Returns the first node from `start` up to `end`, or NULL. */
static inline GTreeNode *address_tree_first(GTree *tree, uint64_t start, uint64_t end)
{
    GTreeNode *node = g_tree_lower_bound(tree, GSIZE_TO_POINTER(start));
    return node && address_tree_key(node) < end ? node : NULL;
}
