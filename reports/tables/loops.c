/* Shows the loops as a tree, in which those with the most instructions come first. */
#include "reports/tables/loops.h"

#include "reports/labels/graph_labels.h"
#include "reports/models/node_latencies.h"
#include "reports/profile/schema/order.h"

#include <math.h>

enum { SHOWN_STEPS = 8 };

typedef struct {
    Table *table;
    const Labels *labels;
    const ProfileLoop *loops;
    const uint32_t *ranked; /* These are the indexes of the loops, the costliest first. */
    /* Each loop has the rank of its costliest inner loop, and of the next one that shares its
     * parent. */
    const uint32_t *first_inner, *next;
} Tree;

/* A loop costs at least as much as those inside it and has a lower index, so it ranks before them.
 */
static int compare_costs(const void *left, const void *right, void *loops)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const ProfileLoop *rows = loops;
    return ORDER_BY_TWO(rows[b].cost.instructions, rows[a].cost.instructions, a, b);
}

typedef struct {
    char *name, *place;
    double count;
} NamedStep;

static void clear_step(void *step)
{
    g_free(((NamedStep *)step)->name);
    g_free(((NamedStep *)step)->place);
}

/* Neighbours that read the same, as in an unrolled loop, become one step. */
static GArray *name_steps(const Labels *labels, const Recurrence *recurrence)
{
    GArray *named = g_array_new(false, false, sizeof(NamedStep));
    g_array_set_clear_func(named, clear_step);
    for (uint32_t i = 0; i < recurrence->steps->len; i++) {
        const RecurrenceStep *step = &g_array_index(recurrence->steps, RecurrenceStep, i);
        const ProfileNodeKind *kind =
            &g_array_index(labels->profile->graph.kinds, ProfileNodeKind, step->kind);
        NamedStep next = {labels_node(labels, kind), labels_node_place(labels, kind), step->count};
        NamedStep *last = i ? &g_array_index(named, NamedStep, named->len - 1) : NULL;
        if (last && g_str_equal(last->name, next.name) && g_strcmp0(last->place, next.place) == 0) {
            last->count += next.count;
            clear_step(&next);
        } else {
            g_array_append_val(named, next);
        }
    }
    return named;
}

static int compare_counts(const void *left, const void *right)
{
    return ORDER(((const NamedStep *)right)->count, ((const NamedStep *)left)->count);
}

/* Returns "mul f32, sub f32 (a.c:3), 2 x add f32 (a.c:4)". Of more than `limit` steps, it has the
 * most frequent. */
static char *describe_steps(const Labels *labels, const Recurrence *recurrence, uint32_t limit)
{
    g_autoptr(GArray) named = name_steps(labels, recurrence);
    const uint32_t shown = MIN(named->len, limit);
    if (shown < named->len)
        g_array_sort(named, compare_counts);
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < shown; i++) {
        const NamedStep *step = &g_array_index(named, NamedStep, i);
        g_autofree char *times = labels_times(step->count);
        g_string_append(text, i ? ", " : "");
        if (!g_str_equal(times, "1"))
            g_string_append_printf(text, "%s x ", times);
        g_string_append(text, step->name);
        if (step->place && (i + 1 == shown || g_strcmp0(step->place, step[1].place) != 0))
            g_string_append_printf(text, " (%s)", step->place);
    }
    if (shown < named->len)
        g_string_append_printf(text, " and %u more", named->len - shown);
    return g_string_free(text, false);
}

static void add_finding(const Tree *tree, const ProfileLoop *loop)
{
    if (recurrence_is_none(&loop->recurrence))
        return;
    g_autofree char *place = labels_loop(tree->labels, loop);
    g_autofree char *steps = describe_steps(tree->labels, &loop->recurrence, SHOWN_STEPS);
    g_ptr_array_add(tree->table->findings,
                    g_strdup_printf("Recurrence at %s: %s.%s", place, steps,
                                    loop->recurrence.is_reduction ? " It may be reordered." : ""));
}

static void add_row(const Tree *tree, uint32_t index)
{
    Table *table = tree->table;
    const Labels *labels = tree->labels;
    const ProfileLoop *loop = &tree->loops[index];
    const ProfileInstruction *header =
        &g_array_index(labels->profile->instructions, ProfileInstruction, loop->header);
    g_autofree char *place = labels_loop(labels, loop);
    const Recurrence *recurrence = &loop->recurrence;
    const bool recurs = !recurrence_is_none(recurrence);
    const Cell none = cell_if(recurrence->recorded_turns > 0, cell_text("none"));
    const char *function = labels_function(labels, loop->function);
    TABLE_ADD(
        table, cell_number(index), cell_if(loop->parent != PROFILE_NONE, cell_number(loop->parent)),
        cell_number(loop->depth),
        cell_text(table_printf(table, "%*s%s", 2 * (int)(loop->depth - 1), "", place)),
        cell_count(loop->cost.instructions),
        cell_share(loop->cost.instructions, labels->profile->totals.instructions),
        cell_count(loop->entries), cell_count(loop->iterations),
        cell_real(loop->per_iteration.instructions), cell_real(loop->per_iteration.operations),
        cell_real(loop->per_iteration.flops),
        cell_real(loop->per_iteration.bytes_read + loop->per_iteration.bytes_written),
        cell_real(loop->per_iteration.bytes_read), cell_real(loop->per_iteration.bytes_written),
        cell_if(loop->calls > 0, cell_ratio(loop->calls, loop->iterations)),
        recurs ? cell_real(recurrence->operations) : none,
        cell_if(recurs, cell_real(recurrence->operations)),
        cell_if(recurs && !isnan(recurrence->cycles), cell_real(recurrence->cycles)),
        recurs ? cell_text(table_keep(table, describe_steps(labels, recurrence, UINT32_MAX)))
               : none,
        cell_text(function), cell_if(loop->depth == 1, cell_function(labels, loop->function)),
        cell_text(labels_module_path(labels, header->module)), cell_address(header->offset),
        LINE_CELLS(labels, loop));
}

static void add_rows(const Tree *tree, uint32_t rank)
{
    for (; rank != PROFILE_NONE; rank = tree->next[tree->ranked[rank]]) {
        add_row(tree, tree->ranked[rank]);
        add_finding(tree, &tree->loops[tree->ranked[rank]]);
        add_rows(tree, tree->first_inner[tree->ranked[rank]]);
    }
}

static void tables_loops(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "loop"},
        {.key = "parent"},
        {.key = "depth"},
        {.title = "Loop", .elision = ELIDE_START},
        {.key = "instructions"},
        {.key = "percent", .title = "Share"},
        {.key = "entries", .title = "Entries"},
        {.key = "iterations", .title = "Iterations"},
        {.key = "instructions_per_iteration", .title = "Instructions", .optional = true},
        {.key = "operations_per_iteration", .title = "Operations"},
        {.key = "flops_per_iteration", .title = "FLOPs", .optional = true},
        {.title = "Bytes"},
        {.key = "bytes_read_per_iteration"},
        {.key = "bytes_written_per_iteration"},
        {.key = "calls_per_iteration", .title = "Calls", .optional = true},
        {.title = "Recurrence", .needs = PART_GRAPH},
        {.key = "recurrence_operations", .needs = PART_GRAPH},
        {.key = "recurrence_cycles", .title = "Cycles", .needs = PART_GRAPH},
        {.key = "recurrence", .needs = PART_GRAPH},
        {.key = "function"},
        {.title = "Function", .elision = ELIDE_NAME},
        {.key = "module"},
        {.key = "offset"},
        LINE_COLUMNS,
    };
    TABLE_SET_COLUMNS(table, columns);
    g_autoptr(GArray) found = profile_find_loops(labels->profile);
    if (found->len == 0)
        return;
    g_autofree uint32_t *latencies = node_latencies(labels->profile, &labels->hardware);
    g_autoptr(GError) error = NULL;
    if (!loops_add_recurrences(found, labels->profile, latencies, &error))
        table_warn(table, "There are no recurrences: %s.", error->message);
    const ProfileLoop *loops = (const ProfileLoop *)(void *)found->data;
    uint32_t *ranked = g_new(uint32_t, found->len);
    uint32_t *first_inner = g_new(uint32_t, found->len);
    uint32_t *next = g_new(uint32_t, found->len);
    for (uint32_t i = 0; i < found->len; i++) {
        ranked[i] = i;
        first_inner[i] = PROFILE_NONE;
    }
    g_qsort_with_data(ranked, (int)found->len, sizeof *ranked, compare_costs, found->data);

    /* --top keeps the costliest loops wherever they are in the tree, so the others go last. */
    const uint32_t kept = table->top ? (uint32_t)MIN(table->top, found->len) : found->len;
    uint32_t first = PROFILE_NONE;
    for (uint32_t rank = kept; rank-- > 0;) {
        const uint32_t parent = loops[ranked[rank]].parent;
        uint32_t *head = parent == PROFILE_NONE ? &first : &first_inner[parent];
        next[ranked[rank]] = *head;
        *head = rank;
    }
    const Tree tree = {table, labels, loops, ranked, first_inner, next};
    add_rows(&tree, first);
    for (uint32_t rank = kept; rank < found->len; rank++)
        add_row(&tree, ranked[rank]);
    g_free(ranked);
    g_free(first_inner);
    g_free(next);
    table->shares_overlap = true;
    table_remark(table, "The columns after Iterations are per iteration. They include inner loops, "
                        "but not the functions that a loop calls.");
    if (labels->profile->has[PART_GRAPH])
        table_remark(
            table,
            "A recurrence is the longest chain of operations that each iteration has to wait for, "
            "callees included. It is blank if the graph has no two iterations in a row.");
}

const TableKind loop_tables[] = {
    {"loops", "Loops", tables_loops, .needs = PART_CALLS},
    {0},
};
