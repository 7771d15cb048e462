#include "reports/tables/calls/call_tree.h"

#include "reports/profile/schema/order.h"

/* Indentation stops here, so that deep contexts keep room for their names. */
enum { MOST_INDENT = 24 };

typedef struct {
    Table *table;
    const Labels *labels;
    const ProfileContext *contexts;
    /* For each context, and last for the roots: its costliest child that is shown, and the next
     * after it among its siblings. */
    uint32_t *first_child, *next_sibling;
} Tree;

static int compare_contexts(gconstpointer left, gconstpointer right, gpointer data)
{
    const ProfileContext *contexts = data;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = ORDER(contexts[b].inclusive.instructions, contexts[a].inclusive.instructions);
    return order ? order : ORDER(a, b);
}

static void add_context(const Tree *tree, uint32_t index, uint32_t depth)
{
    const ProfileContext *context = &tree->contexts[index];
    const Profile *profile = tree->labels->profile;
    const bool is_sum = context->function == PROFILE_NONE;
    const char *label = is_sum ? OTHER_CALLS : labels_function(tree->labels, context->function);
    const char *name =
        is_sum ? label : g_array_index(profile->functions, ProfileFunction, context->function).name;
    const char *beyond = depth > MOST_INDENT ? table_printf(tree->table, "[%u] ", depth) : "";
    TABLE_ADD(tree->table, cell_number(index),
              cell_if(context->parent != PROFILE_NONE, cell_number(context->parent)),
              cell_number(depth), cell_text(name), cell_count(context->inclusive.instructions),
              cell_share(context->inclusive.instructions, profile->totals.instructions),
              cell_count(context->self.instructions), cell_count(context->calls),
              cell_count(context->inclusive.loads), cell_count(context->inclusive.stores),
              cell_count(context->inclusive.loads + context->inclusive.stores),
              cell_count(context->inclusive.flops),
              cell_link(cell_text(table_printf(tree->table, "%*s%s%s", (int)MIN(depth, MOST_INDENT),
                                               "", beyond, label)),
                        context->function));
}

static void add_all(const Tree *tree, uint32_t first)
{
    uint32_t depth = 0;
    for (uint32_t at = first; at != PROFILE_NONE;) {
        add_context(tree, at, depth);
        if (tree->first_child[at] != PROFILE_NONE) {
            at = tree->first_child[at];
            depth++;
            continue;
        }
        for (; at != PROFILE_NONE && tree->next_sibling[at] == PROFILE_NONE; depth--)
            at = tree->contexts[at].parent;
        at = at == PROFILE_NONE ? at : tree->next_sibling[at];
    }
}

/* --top keeps the contexts with the most inclusive cost, which their callers are among. */
static void tables_call_tree(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "context"},
        {.key = "parent"},
        {.key = "depth"},
        {.key = "function"},
        {.key = "inclusive_instructions", .title = "Inclusive"},
        {.key = "inclusive_percent", .title = "Incl. %"},
        {.key = "instructions", .title = "Self"},
        {.key = "calls", .title = "Calls"},
        {.key = "inclusive_loads"},
        {.key = "inclusive_stores"},
        {.title = "Accesses", .optional = true},
        {.key = "inclusive_flops", .title = "FLOPs", .optional = true},
        {.title = "Function", .elision = ELIDE_END},
    };
    TABLE_SET_COLUMNS(table, columns);
    const GArray *rows = labels->profile->call_details.tree;
    const uint32_t count = rows->len;
    const Tree tree = {table, labels, (const ProfileContext *)(void *)rows->data,
                       g_new(uint32_t, count + 1), g_new(uint32_t, count + 1)};
    g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(uint32_t), count);
    for (uint32_t i = 0; i <= count; i++)
        tree.first_child[i] = tree.next_sibling[i] = PROFILE_NONE;
    for (uint32_t i = 0; i < count; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, compare_contexts, rows->data);
    const uint32_t shown = table->top ? (uint32_t)MIN(table->top, count) : count;
    for (uint32_t i = shown; i-- > 0;) {
        const uint32_t index = g_array_index(order, uint32_t, i);
        const uint32_t parent = MIN(tree.contexts[index].parent, count);
        tree.next_sibling[index] = tree.first_child[parent];
        tree.first_child[parent] = index;
    }
    add_all(&tree, tree.first_child[count]);
    g_free(tree.first_child);
    g_free(tree.next_sibling);
    if (shown < count) {
        g_autofree char *rest = display_count(count - shown);
        table_remark(table, "... %s more; --top 0 shows all", rest);
    }
}

const TableKind call_tree_tables[] = {
    {"call_tree", "Call tree", tables_call_tree, .needs = PART_CALL_DETAILS},
    {0},
};
