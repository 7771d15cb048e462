#include "reports/page/flame_graph.h"

#include "reports/tables/tables.h"

Table *flame_graph_new(const Labels *labels)
{
    static const Column columns[] = {
        {.title = "function"},     {.title = "parent"}, {.title = "calls"}, {.title = "self"},
        {.title = "instructions"}, {.title = "self"},   {.title = "loads"}, {.title = "self"},
        {.title = "stores"},       {.title = "self"},   {.title = "FLOPs"},
    };
    Table *table = table_new("flame", "Flame graph");
    TABLE_SET_COLUMNS(table, columns);
    const GArray *tree = labels->profile->call_details.tree;
    for (uint32_t i = 0; i < tree->len; i++) {
        const ProfileContext *context = &g_array_index(tree, ProfileContext, i);
        const ContextCost *self = &context->self, *inclusive = &context->inclusive;
        TABLE_ADD(table,
                  context->function == PROFILE_NONE ? cell_text(OTHER_CALLS)
                                                    : cell_function(labels, context->function),
                  cell_if(context->parent != PROFILE_NONE, cell_number(context->parent)),
                  cell_count(context->calls), cell_count(self->instructions),
                  cell_count(inclusive->instructions), cell_count(self->loads),
                  cell_count(inclusive->loads), cell_count(self->stores),
                  cell_count(inclusive->stores), cell_count(self->flops),
                  cell_count(inclusive->flops));
    }
    return table;
}
