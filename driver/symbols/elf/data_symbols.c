/* Variables are the data symbols that have a size. Overlapping ones are dropped, so that a caller
 * can reuse an answer for every address within the bounds that came with it. */
#include "driver/symbols/elf/data_symbols.h"

#include "driver/symbols/elf/symbol_table.h"

static GArray *read_variables(Binary *binary, SymbolClass wanted)
{
    g_autoptr(GArray) symbols = symbol_table_read(binary, wanted);
    GArray *variables = g_array_new(false, false, sizeof(Variable));
    Variable *last = NULL;
    for (guint i = 0; i < symbols->len; i++) {
        const Symbol *symbol = &g_array_index(symbols, Symbol, i);
        const Variable variable = {symbol->address, symbol->size, symbol->name};
        if (!last || symbol->address - last->address >= last->size) {
            g_array_append_val(variables, variable);
            last = &g_array_index(variables, Variable, variables->len - 1);
        } else if (symbol->address == last->address && symbol->size > last->size) {
            *last = variable;
        }
    }
    return variables;
}

static GArray *variables_of(Binary *binary)
{
    static const BinaryTableKey key = {(GDestroyNotify)g_array_unref};
    GArray *variables = binary_table(binary, &key);
    return variables ? variables
                     : binary_attach(binary, &key, read_variables(binary, SYMBOLS_OF_DATA));
}

static const Variable *find_variable(GArray *variables, uint64_t address, uint64_t *low,
                                     uint64_t *high)
{
    const Variable *all = (const Variable *)variables->data;
    const size_t next = addresses_up_to(variables, address);
    const uint64_t end = next > 0 ? all[next - 1].address + all[next - 1].size : 0;
    if (address < end) {
        *low = all[next - 1].address;
        *high = end;
        return &all[next - 1];
    }
    *low = end;
    *high = next < variables->len ? all[next].address : UINT64_MAX;
    return NULL;
}

const Variable *binary_variable_at(Binary *binary, uint64_t address, uint64_t *low, uint64_t *high)
{
    return find_variable(variables_of(binary), address, low, high);
}

const Variable *binary_thread_variable_at(Binary *binary, uint64_t offset, uint64_t *low,
                                          uint64_t *high)
{
    static const BinaryTableKey key = {(GDestroyNotify)g_array_unref};
    GArray *variables = binary_table(binary, &key);
    if (!variables)
        variables = binary_attach(binary, &key, read_variables(binary, SYMBOLS_OF_THREADS));
    return find_variable(variables, offset, low, high);
}

const Variable *binary_variable_by_symbol(Binary *binary, const char *symbol)
{
    GArray *variables = variables_of(binary);
    for (guint i = 0; i < variables->len; i++) {
        const Variable *variable = &g_array_index(variables, Variable, i);
        if (g_str_equal(variable->symbol, symbol))
            return variable;
    }
    return NULL;
}

const char *binary_variable_name(Binary *binary, const Variable *variable)
{
    return binary_display_name(binary, variable->symbol);
}
