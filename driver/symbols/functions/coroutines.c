/* Where there is no DWARF, the body of a Rust async function is recognised by its code: it panics
 * if it is resumed after it has finished, which a closure does not. */
#include "driver/symbols/functions/coroutines.h"

#include <string.h>

#include "driver/symbols/dwarf/async_bodies.h"
#include "driver/symbols/dwarf/scopes.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/got.h"
#include "driver/symbols/elf/symbol_table.h"
#include "driver/symbols/elf/x86_references.h"
#include "driver/symbols/names/symbol_name.h"

/* In either mangling the name has its length before it, which rules out longer names. */
static bool is_resumed_panic(const char *symbol)
{
    return symbol && strstr(symbol, "28panic_const_async_fn_resumed");
}

/* Returns the address of the function that panics when a finished body is resumed. If Rust's
 * library is a shared one, returns the address of the function's GOT slot. Returns 0 if neither
 * exists. */
static uint64_t find_resumed_panic(const ElfFile *file, const GArray *symbols)
{
    for (guint i = 0; i < symbols->len; i++)
        if (is_resumed_panic(g_array_index(symbols, Symbol, i).name))
            return g_array_index(symbols, Symbol, i).address;
    const ElfSection *imports = elf_file_section_of_type(file, SHT_DYNSYM);
    Elf_Data *relocations = section_data(elf_file_section_named(file, ".rela.dyn"));
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; imports && gelf_getrela(relocations, i, &relocation); i++)
        if (gelf_getsym(section_data(imports), (int)GELF_R_SYM(relocation.r_info), &symbol) &&
            is_resumed_panic(elf_strptr(file->elf, imports->header.sh_link, symbol.st_name)))
            return relocation.r_offset;
    return 0;
}

/* Older compilers have no function just for that panic, and pass its message to the general one. */
static bool is_resumed_message(Binary *binary, uint64_t address)
{
    static const char message[] = "`async fn` resumed after completion";
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(binary, address, &size);
    return bytes && size >= strlen(message) && memcmp(bytes, message, strlen(message)) == 0;
}

static bool panics_if_resumed(Binary *binary, const Function *function, uint64_t callee)
{
    size_t size = 0;
    const uint8_t *code = binary_bytes_at(binary, function->address, &size);
    if (!code || binary_file(binary)->header.e_machine != EM_X86_64)
        return false;
    size = MIN(size, function->size);
    for (size_t at = REFERENCE_LEAD; at + sizeof(int32_t) <= size; at++) {
        uint64_t target = reference_target(code + at, function->address + at);
        if (!target)
            continue;
        if (callee ? target == callee ||
                         (binary_got_entry(binary, target, &target) && target == callee)
                   : is_resumed_message(binary, target))
            return true;
    }
    return false;
}

static bool is_rust_body(Binary *binary, const Function *function, uint64_t resumed_panic)
{
    Dwarf_Die entry;
    return async_may_be_closure(function->symbol) &&
           (scopes_function_at(binary, function->address, &entry)
                ? async_is_body(&entry)
                : panics_if_resumed(binary, function, resumed_panic)) &&
           async_is_direct_closure(function->symbol);
}

static bool has_part(const FunctionTable *table, const char *symbol, size_t length,
                     const char *suffix)
{
    g_autofree char *part = g_strdup_printf("%.*s%s", (int)length, symbol, suffix);
    return function_table_by_symbol(table, part) != NULL;
}

/* For a part of a coroutine f with C linkage, such as f.resume, returns the length of f. Returns 0
 * for any other symbol. */
static size_t c_owner_length(const FunctionTable *table, const char *symbol)
{
    static const char *const parts[] = {".resume", ".actor", ".destroy", ".cleanup", NULL};
    const size_t length = strcspn(symbol, ".");
    if (!symbol[length] || name_is_mangled(symbol))
        return 0;
    g_autofree char *part = g_strndup(symbol + length, name_base_length(symbol) - length);
    const bool is_part =
        g_strv_contains(parts, part) && has_part(table, symbol, length, "") &&
        has_part(table, symbol, length, ".destroy") &&
        (has_part(table, symbol, length, ".resume") || has_part(table, symbol, length, ".actor"));
    return is_part ? length : 0;
}

void coroutines_mark(Binary *binary, FunctionTable *table)
{
    GArray *functions = table->functions, *symbols = table->symbols;
    bool has_closures = false;
    for (guint i = 0; !has_closures && i < functions->len; i++)
        has_closures = async_may_be_closure(g_array_index(functions, Function, i).symbol);
    const uint64_t resumed_panic =
        has_closures ? find_resumed_panic(binary_file(binary), symbols) : 0;
    g_autoptr(GHashTable) renamed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < functions->len; i++) {
        Function *function = &g_array_index(functions, Function, i);
        const char *symbol = function->symbol;
        if (function->kind == FUNCTION_STUB)
            continue;
        const size_t length = is_rust_body(binary, function, resumed_panic)
                                  ? name_base_length(symbol)
                                  : c_owner_length(table, symbol);
        if (length > 0) {
            function->symbol = async_mark_symbol(binary, symbol, length);
            g_hash_table_insert(renamed, (void *)symbol, (void *)function->symbol);
        }
    }
    for (guint i = 0; g_hash_table_size(renamed) > 0 && i < symbols->len; i++) {
        Symbol *symbol = &g_array_index(symbols, Symbol, i);
        const char *name = g_hash_table_lookup(renamed, symbol->name);
        if (name) {
            symbol->name = name;
            symbol->length = (uint32_t)strlen(name);
        }
    }
}
