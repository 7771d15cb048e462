#include "driver/symbols/inlined/lexical_blocks.h"

#include <dwarf.h>

#include "driver/symbols/dwarf/location_expression.h"
#include "driver/symbols/inlined/copy_search.h"

static bool descend_to_address(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, scope)
    {
        const int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || scopes_is_block(tag)) &&
            dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

const void *inlined_scope_at(const InlinedCopy *copy, uint64_t address)
{
    Dwarf_Die scope = inlined_die(copy);
    while (descend_to_address(&scope, address))
        if (scopes_is_block(dwarf_tag(&scope)))
            return NULL;
    return scope.addr;
}

static void free_counter(void *counter)
{
    g_array_unref(((InlinedCounter *)counter)->values);
    g_free(counter);
}

static void add_counter(Dwarf_Die *variable, GPtrArray *counters)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(variable, DW_AT_location, &attribute))
        return;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(CounterValue));
    /* This maps a value to its index + 1. */
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    LocationExpression expression = {&attribute};
    Dwarf_Addr base, low, high;
    for (ptrdiff_t at = 0;
         (at = dwarf_getlocations(&attribute, at, &base, &low, &high, &expression.operations,
                                  &expression.count)) > 0;) {
        uint64_t constant;
        if (!expression_is_constant(&expression, &constant))
            return;
        void *key = GSIZE_TO_POINTER(constant);
        if (!g_hash_table_contains(indices, key))
            g_hash_table_insert(indices, key, GUINT_TO_POINTER(g_hash_table_size(indices) + 1));
        const CounterValue value = {{low, high},
                                    GPOINTER_TO_UINT(g_hash_table_lookup(indices, key)) - 1};
        g_array_append_val(values, value);
    }
    if (g_hash_table_size(indices) < 2)
        return;
    spans_sort(values);
    const InlinedCounter counter = {g_hash_table_size(indices), g_steal_pointer(&values)};
    g_ptr_array_add(counters, g_memdup2(&counter, sizeof counter));
}

GPtrArray *inlined_counters(Binary *binary, const InlinedCopy *copy)
{
    GPtrArray *counters = g_ptr_array_new_with_free_func(free_counter);
    const Dwarf_Die target = inlined_die(copy);
    Dwarf_Die scope, child;
    if (!scopes_function_at(binary, copy->host->address, &scope))
        return counters;
    for (; scope.addr != target.addr; scope = inlined_child_towards(&scope, copy)) {
        FOR_EACH_CHILD(child, &scope)
        {
            if (scopes_is_block(dwarf_tag(&scope)) && dwarf_tag(&child) == DW_TAG_variable)
                add_counter(&child, counters);
        }
    }
    return counters;
}
