#include "driver/record/calls/call_tree.h"

#include <string.h>

#include "driver/util/compare.h"

G_STATIC_ASSERT(sizeof(Context) == 64);

enum { FIRST_BUCKET_BITS = 8 };

static uint32_t *bucket_of(const CallTree *tree, uint32_t parent, const Routine *routine)
{
    const uint64_t key = (uintptr_t)routine + ((uint64_t)parent << 40);
    return &tree->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - tree->bucket_bits)];
}

static void link_context(CallTree *tree, uint32_t index)
{
    Context *context = &tree->all[index];
    uint32_t *bucket = bucket_of(tree, context->parent, context->routine);
    context->next = *bucket;
    *bucket = index;
}

static void rehash(CallTree *tree)
{
    const size_t count = (size_t)1 << tree->bucket_bits;
    tree->buckets = ID_TABLE_ITEMS(&tree->bucket_memory, uint32_t, count);
    memset(tree->buckets, 0, count * sizeof *tree->buckets);
    for (uint32_t i = 1; i < tree->count; i++)
        link_context(tree, i);
}

CallTree call_tree_make(void)
{
    CallTree tree = {.count = 1, .limit = MAX_CONTEXTS, .bucket_bits = FIRST_BUCKET_BITS};
    tree.all = ID_TABLE_ITEMS(&tree.all_memory, Context, 1);
    rehash(&tree);
    return tree;
}

void call_tree_clear(CallTree *tree)
{
    id_table_clear(&tree->all_memory);
    id_table_clear(&tree->bucket_memory);
}

static uint32_t find(const CallTree *tree, uint32_t parent, const Routine *routine)
{
    uint32_t index = *bucket_of(tree, parent, routine);
    while (index && (tree->all[index].parent != parent || tree->all[index].routine != routine))
        index = tree->all[index].next;
    return index;
}

static uint32_t add(CallTree *tree, uint32_t parent, Routine *routine)
{
    const uint32_t index = tree->count++;
    tree->all = ID_TABLE_ITEMS(&tree->all_memory, Context, tree->count);
    tree->all[index] = (Context){.routine = routine, parent, tree->all[parent].depth + 1};
    link_context(tree, index);
    if (2 * tree->count > 1U << tree->bucket_bits) {
        tree->bucket_bits++;
        rehash(tree);
    }
    return index;
}

uint32_t call_tree_search(CallTree *tree, uint32_t parent, Routine *routine)
{
    uint32_t index = find(tree, parent, routine);
    if (!index && tree->all[parent].depth >= MAX_EXACT_DEPTH)
        for (index = parent; index && tree->all[index].routine != routine;)
            index = tree->all[index].parent;
    if (!index)
        index = add(tree, parent, routine);
    return tree->all[parent].last_child = index;
}

static int compare_descending(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* Returns each context's inclusive instructions, or UINT64_MAX if it has to be kept. */
static uint64_t *weigh(const CallTree *tree, const GPtrArray *open)
{
    uint64_t *weights = g_new0(uint64_t, tree->count);
    for (uint32_t i = 0; open && i < open->len; i++)
        weights[*(const uint32_t *)open->pdata[i]] = UINT64_MAX;
    for (uint32_t i = tree->count; i-- > 1;) {
        const Context *context = &tree->all[i];
        if (weights[i] != UINT64_MAX)
            weights[i] += context->self.instructions;
        if (!g_uint64_checked_add(&weights[context->parent], weights[context->parent], weights[i]))
            weights[context->parent] = UINT64_MAX;
    }
    return weights;
}

/* Returns the weight that at most `count` contexts exceed. */
static uint64_t find_cutoff(const uint64_t *weights, uint32_t total, uint32_t count)
{
    if (total <= count)
        return 0;
    uint64_t *sorted = g_memdup2(weights, total * sizeof *weights);
    qsort(sorted, total, sizeof *sorted, compare_descending);
    const uint64_t cutoff = MIN(sorted[count], UINT64_MAX - 1);
    g_free(sorted);
    return cutoff;
}

/* Keeps the `count` contexts with the most cost, and a sum of the others for each of those. */
static void keep_heaviest(CallTree *tree, const GPtrArray *open, uint32_t count)
{
    uint64_t *weights = weigh(tree, open);
    const uint64_t cutoff = find_cutoff(weights, tree->count, count);
    const uint32_t old_count = tree->count;
    uint32_t *moved_to = g_new0(uint32_t, old_count);
    /* No context gets a higher index, so the tree is rebuilt where it lies. */
    tree->count = 1;
    tree->all[ROOT_CONTEXT].last_child = 0;
    rehash(tree);
    for (uint32_t i = 1; i < old_count; i++) {
        const Context context = tree->all[i];
        const uint32_t parent = moved_to[context.parent];
        const bool is_in_sum = parent && !tree->all[parent].routine;
        if (is_in_sum || weights[i] == 0) {
            moved_to[i] = parent;
        } else {
            Routine *routine = weights[i] > cutoff ? context.routine : NULL;
            const uint32_t known = routine ? 0 : find(tree, parent, NULL);
            moved_to[i] = known ? known : add(tree, parent, routine);
            tree->all[moved_to[i]].calls += context.calls;
        }
        context_cost_add(&tree->all[moved_to[i]].self, &context.self);
    }
    for (uint32_t i = 0; open && i < open->len; i++)
        *(uint32_t *)open->pdata[i] = moved_to[*(uint32_t *)open->pdata[i]];
    g_free(weights);
    g_free(moved_to);
}

void call_tree_prune(CallTree *tree, const GPtrArray *open)
{
    keep_heaviest(tree, open, MAX_CONTEXTS / 4);
    tree->limit = MAX(tree->limit, tree->count + tree->count / 2);
}

void call_tree_write(CallTree *tree, ProfileBuilder *builder)
{
    keep_heaviest(tree, NULL, MAX_SAVED_CONTEXTS);
    GArray *rows = builder_profile(builder)->call_details.tree;
    for (uint32_t i = 1; i < tree->count; i++) {
        const Context *context = &tree->all[i];
        const ProfileContext row = {
            context->parent == ROOT_CONTEXT ? PROFILE_NONE : context->parent - 1,
            context->routine ? builder_function(builder, context->routine) : PROFILE_NONE,
            context->calls, context->self, context->self};
        g_array_append_val(rows, row);
    }
    for (uint32_t i = rows->len; i-- > 0;) {
        const ProfileContext *row = &g_array_index(rows, ProfileContext, i);
        if (row->parent != PROFILE_NONE)
            context_cost_add(&g_array_index(rows, ProfileContext, row->parent).inclusive,
                             &row->inclusive);
    }
}
