#include "driver/symbols/dwarf/async_bodies.h"

#include <string.h>

const char *async_mark_symbol(Binary *binary, const char *symbol, size_t length)
{
    g_autofree char *text =
        g_strdup_printf("%.*s" NAME_COROUTINE_MARK "%s", (int)length, symbol, symbol + length);
    return g_string_chunk_insert_const(binary_strings(binary), text);
}

bool async_may_be_closure(const char *symbol)
{
    return g_str_has_prefix(symbol, "_RNC") || strstr(symbol, "$closure$");
}

bool async_is_direct_closure(const char *symbol)
{
    g_autofree char *name = name_for_display(symbol);
    return name_closure_part(name) != NULL;
}

bool async_is_body(Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    return name &&
           (g_str_has_prefix(name, "{async_fn#") || g_str_has_prefix(name, "{async_block#"));
}

const char *async_entry_symbol(Binary *binary, Dwarf_Die *function, const char *symbol)
{
    const bool is_body =
        async_may_be_closure(symbol) && async_is_body(function) && async_is_direct_closure(symbol);
    return is_body ? async_mark_symbol(binary, symbol, name_base_length(symbol)) : symbol;
}
