/* An outlined body's owner is the code that calls it or passes its address to the runtime. Such
 * references are recognised by their bytes. The order of the functions cannot tell the owner, which
 * may have been inlined elsewhere and removed. */
#include "driver/symbols/functions/openmp_bodies.h"

#include <string.h>

#include "driver/symbols/dwarf/scopes.h"
#include "driver/symbols/elf/symbol_table.h"
#include "driver/symbols/elf/x86_references.h"
#include "driver/symbols/names/symbol_name.h"

enum { MAX_NESTING = 16 };

static bool lacks_owner(const char *symbol)
{
    return g_str_has_prefix(symbol, ".omp_") || g_str_has_prefix(symbol, ".omp.");
}

/* Maps each key of `references`, the address of an outlined body, to the address of a reference to
 * it. The last reference before the body is best: Clang puts a body after its owner, and other
 * references are in inlined copies. */
static void find_references(const Binary *binary, const ElfSection *section, GHashTable *references)
{
    const ByteCursor code = elf_file_cursor(binary_file(binary), section);
    for (size_t at = REFERENCE_LEAD; at + sizeof(int32_t) <= cursor_left(&code); at++) {
        const uint64_t address = section->header.sh_addr + at;
        const uint64_t target = reference_target(code.at + at, address);
        void *known = NULL;
        if (target &&
            g_hash_table_lookup_extended(references, GSIZE_TO_POINTER(target), NULL, &known) &&
            (!known || address < target))
            g_hash_table_insert(references, GSIZE_TO_POINTER(target), GSIZE_TO_POINTER(address));
    }
}

/* Returns the symbol of the function's owner, or NULL if that cannot be told. */
static const char *find_owner(Binary *binary, FunctionTable *table, GHashTable *references,
                              const Function *function)
{
    for (int depth = 0; function && depth < MAX_NESTING; depth++) {
        if (!lacks_owner(function->symbol))
            return function->kind == FUNCTION_UNNAMED ? NULL : function->symbol;
        const uint64_t reference =
            GPOINTER_TO_SIZE(g_hash_table_lookup(references, GSIZE_TO_POINTER(function->address)));
        g_autoptr(GArray) scopes = scopes_at(binary, reference);
        for (guint i = 0; i + 1 < scopes->len; i++) {
            const char *symbol = scopes_symbol(binary, &g_array_index(scopes, Dwarf_Die, i));
            if (symbol && !lacks_owner(symbol))
                return symbol;
        }
        function = reference ? function_table_at(table, reference) : NULL;
    }
    return NULL;
}

static void name_after_owner(Binary *binary, Function *function, const char *owner)
{
    static const char suffix[] = ".omp_outlined";
    g_autofree char *name =
        g_strdup_printf("%.*s%s%s", (int)name_base_length(owner), owner,
                        g_str_has_prefix(function->symbol, suffix) ? "" : suffix, function->symbol);
    function->symbol = g_string_chunk_insert(binary_strings(binary), name);
    function->kind = FUNCTION_OUTLINED;
}

void outlined_rename(Binary *binary, FunctionTable *table)
{
    GArray *functions = table->functions, *symbols = table->symbols;
    g_autoptr(GHashTable) references = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = &g_array_index(functions, Function, i);
        if (lacks_owner(function->symbol))
            g_hash_table_insert(references, GSIZE_TO_POINTER(function->address), NULL);
    }
    if (g_hash_table_size(references) == 0 || binary_file(binary)->header.e_machine != EM_X86_64)
        return;
    for (size_t i = 0; i < binary_file(binary)->section_count; i++)
        if (binary_file(binary)->sections[i].header.sh_flags & SHF_EXECINSTR)
            find_references(binary, &binary_file(binary)->sections[i], references);

    for (guint i = 0; i < functions->len; i++) {
        Function *function = &g_array_index(functions, Function, i);
        const char *owner =
            lacks_owner(function->symbol) ? find_owner(binary, table, references, function) : NULL;
        if (owner)
            name_after_owner(binary, function, owner);
    }
    for (guint i = 0; i < symbols->len; i++) {
        Symbol *symbol = &g_array_index(symbols, Symbol, i);
        if (symbol->function && lacks_owner(symbol->name)) {
            symbol->name = symbol->function->symbol;
            symbol->length = (uint32_t)strlen(symbol->name);
        }
    }
}
