#include "reports/tables/calls/callers.h"

#include "reports/profile/call_pairs.h"
#include "reports/profile/schema/order.h"

static const ProfileFunction *function_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->functions, ProfileFunction, index);
}

static int compare_costs(const CallPair *a, const CallPair *b)
{
    const int order = ORDER(b->instructions, a->instructions);
    return order ? order : ORDER(b->calls, a->calls);
}

/* The question is who called the hot function, so those with the most cost of their own lead. */
static int compare_by_callee(gconstpointer left, gconstpointer right, gpointer profile)
{
    const CallPair *a = left, *b = right;
    int order = ORDER(function_at(profile, b->callee)->self.instructions,
                      function_at(profile, a->callee)->self.instructions);
    order = order ? order : ORDER(a->callee, b->callee);
    return order ? order : compare_costs(a, b);
}

static int compare_by_caller(gconstpointer left, gconstpointer right, gpointer profile)
{
    const CallPair *a = left, *b = right;
    int order = ORDER(function_at(profile, b->caller)->inclusive.instructions,
                      function_at(profile, a->caller)->inclusive.instructions);
    order = order ? order : ORDER(a->caller, b->caller);
    return order ? order : compare_costs(a, b);
}

#define PAIR_COLUMNS(other_key, other_title)                                                       \
    {.key = "function"}, {.key = (other_key)}, {.key = "calls", .title = "Calls"},                 \
        {.key = "inclusive_instructions", .title = "Inclusive"},                                   \
        {.key = "percent", .title = "Of function"}, {.title = "Function", .elision = ELIDE_NAME},  \
        {.title = (other_title), .elision = ELIDE_NAME}, LINE_COLUMNS,                             \
    {                                                                                              \
        .title = "At", .elision = ELIDE_START, .optional = true                                    \
    }

static void add_pairs(Table *table, const Labels *labels, bool is_by_callee)
{
    const Profile *profile = labels->profile;
    g_autoptr(GArray) pairs = call_pairs_find(profile);
    g_array_sort_with_data(pairs, is_by_callee ? compare_by_callee : compare_by_caller,
                           (gpointer)profile);
    table->shares_overlap = true;
    for (uint32_t i = 0; i < pairs->len; i++) {
        const CallPair *pair = &g_array_index(pairs, CallPair, i);
        const uint32_t one = is_by_callee ? pair->callee : pair->caller;
        const uint32_t other = is_by_callee ? pair->caller : pair->callee;
        const ProfileInstruction *call =
            &g_array_index(profile->instructions, ProfileInstruction, pair->from);
        const uint64_t cost = pair->instructions;
        const uint64_t whole = function_at(profile, one)->inclusive.instructions;
        TABLE_ADD(table, cell_text(function_at(profile, one)->name),
                  cell_text(function_at(profile, other)->name), cell_count(pair->calls),
                  cell_if(cost > 0, cell_count(cost)), cell_if(cost > 0, cell_share(cost, whole)),
                  cell_function(labels, one), cell_function(labels, other),
                  LINE_CELLS(labels, call),
                  cell_text(table_keep(table, labels_line(labels, call->file, call->line))));
        if (cost == 0 && table->remarks->len == 0)
            table_remark(table, "A call of a function that is already running has no cost of its "
                                "own here, so that recursion counts once.");
    }
}

static void tables_callers(Table *table, const Labels *labels)
{
    static const Column columns[] = {PAIR_COLUMNS("caller", "Caller")};
    TABLE_SET_COLUMNS(table, columns);
    add_pairs(table, labels, true);
}

static void tables_callees(Table *table, const Labels *labels)
{
    static const Column columns[] = {PAIR_COLUMNS("callee", "Callee")};
    TABLE_SET_COLUMNS(table, columns);
    add_pairs(table, labels, false);
}

const TableKind caller_tables[] = {
    {"callers", "Callers", tables_callers, .needs = PART_CALLS},
    {"callees", "Callees", tables_callees, .needs = PART_CALLS},
    {0},
};
