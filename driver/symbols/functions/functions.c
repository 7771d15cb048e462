#include "driver/symbols/functions/functions.h"

#include <elf.h>

#include "driver/symbols/functions/coroutines.h"
#include "driver/symbols/functions/openmp_bodies.h"
#include "driver/symbols/names/symbol_name.h"

static FunctionTable *function_table(Binary *binary)
{
    static const BinaryTableKey key = {(GDestroyNotify)function_table_free};
    FunctionTable *table = binary_table(binary, &key);
    if (!table) {
        table = binary_attach(binary, &key, function_table_new(binary));
        coroutines_mark(binary, table);
        outlined_rename(binary, table);
    }
    return table;
}

const Function *binary_function_at(Binary *binary, uint64_t address)
{
    return function_table_at(function_table(binary), address);
}

const Function *binary_function_by_symbol(Binary *binary, const char *symbol)
{
    return function_table_by_symbol(function_table(binary), symbol);
}

const Function *functions_starting_at(Binary *binary, uint64_t address)
{
    return function_table_assume(function_table(binary), binary, address);
}

const Function *binary_functions(Binary *binary, size_t *count)
{
    const FunctionTable *table = function_table(binary);
    *count = table->functions->len;
    return (const Function *)table->functions->data;
}

const Symbol *functions_symbols(Binary *binary, size_t *count)
{
    const FunctionTable *table = function_table(binary);
    *count = table->symbols->len;
    return (const Symbol *)table->symbols->data;
}

const Symbol *functions_symbols_of(Binary *binary, const Function *function, size_t *count)
{
    GArray *all = function_table(binary)->symbols;
    const size_t end = addresses_up_to(all, function->address);
    size_t first = end;
    while (first > 0 && g_array_index(all, Symbol, first - 1).address == function->address)
        first--;
    *count = end - first;
    return *count ? &g_array_index(all, Symbol, first) : NULL;
}

void binary_add_stub_names(Binary *binary, const Function *function, GHashTable *names)
{
    size_t count;
    const Symbol *symbols = functions_symbols_of(binary, function, &count);
    for (size_t i = 0; i < count; i++)
        if (symbols[i].binding != STB_LOCAL || function->kind == FUNCTION_RESOLVER)
            g_hash_table_add(names, g_strconcat(symbols[i].name, "@plt", NULL));
}

const char *binary_function_name(Binary *binary, const Function *function)
{
    return binary_display_name(binary, function->symbol);
}
