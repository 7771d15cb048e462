/* A large C++ program has millions of copies, so only those that are asked for are described. */
#include "driver/symbols/dwarf/inlined_private.h"

#include "driver/symbols/names/names.h"

#include <dwarf.h>
#include <string.h>

typedef struct {
    InlinedCopy copy;
    Dwarf_Die die;
} DescribedCopy;

Dwarf_Die inlined_die(const InlinedCopy *copy)
{
    return ((const DescribedCopy *)copy)->die;
}

bool inlined_is_system(const InlinedCopy *copy)
{
    const char *file = copy->source.file;
    return file && (g_str_has_prefix(file, "/usr/include/") ||
                    g_str_has_prefix(file, "/usr/lib/") || g_str_has_prefix(file, "/rustc/"));
}

const char *inlined_symbol(Binary *binary, const Nest *nest)
{
    Dwarf_Die die = nest->die;
    const char *symbol = scopes_symbol(binary, &die);
    if (!symbol || name_is_mangled(symbol))
        return symbol;
    /* Clang inlines the pieces of a parallel loop into each other. */
    if (g_str_has_prefix(symbol, ".omp"))
        return NULL;
    const Function *own = scopes_own_code(binary, nest->unit, &die);
    return own && name_is_mangled(own->symbol) ? own->symbol : symbol;
}

static bool is_cpp(Unit *unit, Binary *binary)
{
    Dwarf_Die root = debug_info_unit_root(binary, unit);
    const int language = dwarf_srclang(&root);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
           language == DW_LANG_C_plus_plus_14;
}

static void free_copy(void *copy)
{
    g_array_unref(((InlinedCopy *)copy)->spans);
    g_free(copy);
}

const InlinedCopy *inlined_copy(Binary *binary, const Nest *nest)
{
    DebugInfo *info = debug_info_of(binary);
    if (!info->copies)
        info->copies = g_hash_table_new_full(NULL, NULL, NULL, free_copy);
    InlinedCopy *copy = g_hash_table_lookup(info->copies, nest->die.addr);
    const char *symbol = inlined_symbol(binary, nest);
    if (copy || !symbol || !nest->host)
        return copy;

    Dwarf_Die die = nest->die;
    int line = 0;
    dwarf_decl_line(&die, &line);
    DescribedCopy *described = g_new(DescribedCopy, 1);
    described->die = die;
    copy = &described->copy;
    *copy = (InlinedCopy){
        .source = {binary_display_name(binary, symbol), scopes_defining_file(binary, &die),
                   (uint32_t)line},
        .own = scopes_own_code(binary, nest->unit, &die),
        .host = nest->host,
        .spans = g_array_new(false, false, sizeof(Span)),
        .lacks_parameters = !name_is_mangled(symbol) && is_cpp(nest->unit, binary),
    };
    for (const Nest *outer = nest->outer; outer && !copy->outer; outer = outer->outer)
        copy->outer = inlined_copy(binary, outer);
    for (RangeIterator range = {0}; debug_info_next_range(binary, &die, &range);)
        g_array_append_val(copy->spans, range.span);
    g_hash_table_insert(info->copies, nest->die.addr, copy);
    return copy;
}
