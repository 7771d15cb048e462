/* A unit's tree of entries is walked once, to index its functions by address. The inlined copies at
 * an address are then found by descending from one function, which is quick. */
#include "driver/symbols/dwarf/scopes.h"

#include <dwarf.h>

#include "driver/symbols/dwarf/async_bodies.h"

/* No compiler nests this deep or chains this many references, but damaged DWARF can. */
enum { DEPTH_LIMIT = 1024, REFERENCE_LIMIT = 16 };

/* A function's entry can be anywhere: GCC puts a lambda's inside its class, inside another
 * function. */
static void index_subprograms(const Binary *binary, Dwarf_Die *parent, GArray *index, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, parent)
    {
        if (dwarf_tag(&child) == DW_TAG_subprogram) {
            for (RangeIterator range = {0}; debug_info_next_range(binary, &child, &range);) {
                const Subprogram entry = {range.span, child};
                g_array_append_val(index, entry);
            }
        }
        if (depth < DEPTH_LIMIT)
            index_subprograms(binary, &child, index, depth + 1);
    }
}

GArray *scopes_subprograms(Binary *binary, DwarfUnit *unit)
{
    if (!unit->subprograms) {
        unit->subprograms = g_array_new(false, false, sizeof(Subprogram));
        Dwarf_Die root = debug_info_unit_root(binary, unit);
        index_subprograms(binary, &root, unit->subprograms, 0);
        spans_sort(unit->subprograms);
    }
    return unit->subprograms;
}

bool scopes_function_at(Binary *binary, uint64_t address, Dwarf_Die *function)
{
    DwarfUnit *unit = debug_info_unit_at(binary, address);
    const Subprogram *entry = unit ? spans_find(scopes_subprograms(binary, unit), address) : NULL;
    if (entry)
        *function = entry->die;
    return entry != NULL;
}

Dwarf_Die scopes_declaration(const Dwarf_Die *entry)
{
    Dwarf_Die die = *entry, next;
    Dwarf_Attribute attribute;
    for (int i = 0; i < REFERENCE_LIMIT; i++) {
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &next) &&
            !dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &attribute), &next))
            break;
        die = next;
    }
    return die;
}

/* Moves `scope` one level down towards `target`, and returns false on reaching it. Entries have no
 * link to their parents, but they lie in order, so the target is under the last child that does not
 * start after it. */
static bool descend_towards(Dwarf_Die *scope, const Dwarf_Die *target)
{
    Dwarf_Die child, last = *target;
    FOR_EACH_CHILD(child, scope)
    {
        if (child.addr > target->addr)
            break;
        last = child;
    }
    *scope = last;
    return last.addr != target->addr;
}

bool scopes_language_is_c(int language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

bool scopes_language_is_fortran(int language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static void append_scopes(GString *name, Dwarf_Die *declaration)
{
    Dwarf_Die scope;
    if (!dwarf_diecu(declaration, &scope, NULL, NULL))
        return;
    /* Neither C's symbols nor those of nested Fortran procedures have scopes. */
    const int language = dwarf_srclang(&scope);
    if (scopes_language_is_c(language) || scopes_language_is_fortran(language))
        return;
    while (descend_towards(&scope, declaration)) {
        const int tag = dwarf_tag(&scope);
        const char *part = dwarf_diename(&scope);
        if (!part && tag == DW_TAG_namespace)
            part = "(anonymous namespace)";
        else if (!part && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type))
            part = "{unnamed type}";
        if (part)
            g_string_append_printf(name, "%s::", part);
    }
}

static const char *inherited_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

const char *scopes_symbol(Binary *binary, Dwarf_Die *function)
{
    const char *symbol = inherited_string(function, DW_AT_linkage_name);
    if (!symbol)
        symbol = inherited_string(function, DW_AT_MIPS_linkage_name);
    if (symbol)
        return async_entry_symbol(binary, function, symbol);

    GHashTable *names = debug_info_of(binary)->die_names;
    Dwarf_Die declaration = scopes_declaration(function);
    char *known = g_hash_table_lookup(names, declaration.addr);
    const char *plain = inherited_string(function, DW_AT_name);
    if (known || !plain)
        return known;
    g_autoptr(GString) name = g_string_new(NULL);
    append_scopes(name, &declaration);
    g_string_append(name, plain);
    known = g_string_chunk_insert_const(binary_strings(binary), name->str);
    g_hash_table_insert(names, declaration.addr, known);
    return known;
}

const char *scopes_defining_file(Binary *binary, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    return debug_info_attribute_file(binary,
                                     dwarf_attr_integrate(function, DW_AT_decl_file, &attribute));
}

const char *scopes_source_name(Binary *binary, Dwarf_Die *function)
{
    const char *symbol = scopes_symbol(binary, function);
    return symbol ? binary_display_name(binary, symbol) : NULL;
}

bool scopes_is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* Finds the copy that was inlined directly into `scope` and covers `address`. Every block is
 * searched, since the ranges of a block do not always include those of its contents. */
static bool find_copy(Dwarf_Die *scope, uint64_t address, Dwarf_Die *copy, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, scope)
    {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
            *copy = child;
            return true;
        }
        if (scopes_is_block(tag) && depth < DEPTH_LIMIT &&
            find_copy(&child, address, copy, depth + 1))
            return true;
    }
    return false;
}

GArray *scopes_at(Binary *binary, uint64_t address)
{
    GArray *scopes = g_array_new(false, false, sizeof(Dwarf_Die));
    Dwarf_Die scope;
    for (bool found = scopes_function_at(binary, address, &scope); found;) {
        g_array_prepend_val(scopes, scope);
        found = find_copy(&g_array_index(scopes, Dwarf_Die, 0), address, &scope, 0);
    }
    return scopes;
}
