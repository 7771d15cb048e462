#include "driver/symbols/match/identical_code.h"

#include <dwarf.h>
#include <string.h>

#include "driver/symbols/dwarf/scopes.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/inlined/copy_search.h"
#include "driver/symbols/names/paths.h"
#include "driver/symbols/names/symbol_name.h"

enum { DEPTH_LIMIT = 64 };

static bool is_reserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1]));
}

/* Strips the prefixes and suffixes with which the C library makes other names for one function. */
static char *stem_of(const char *name)
{
    static const char *const prefixes[] = {"GI_", "libc_", "IO_", "new_"};
    static const char *const suffixes[][2] = {
        {"f64x", "l"}, {"f32x", ""}, {"f64", ""}, {"f32", "f"}, {"64", ""}};
    const bool may_have_prefixes = is_reserved(name);
    name += strspn(name, "_");
    for (size_t i = 0; may_have_prefixes && i < G_N_ELEMENTS(prefixes); i++) {
        name += g_str_has_prefix(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
        name += strspn(name, "_");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i][0]))
            return g_strdup_printf("%.*s%s", (int)(strlen(name) - strlen(suffixes[i][0])), name,
                                   suffixes[i][1]);
    return g_strdup(name);
}

static gboolean is_spelling_of(const void *chosen, const void *other)
{
    g_autofree char *left = stem_of(chosen);
    g_autofree char *right = stem_of(other);
    return (is_reserved(other) && !is_reserved(chosen)) || g_str_equal(left, right);
}

/* Returns the names of a function that the pattern matches if `matching`, or else the other
 * names. */
static GPtrArray *names_of(const Pattern *pattern, Binary *binary, const Function *function,
                           bool matching)
{
    GPtrArray *names = g_ptr_array_new();
    size_t count;
    const Symbol *symbols = functions_symbols_of(binary, function, &count);
    for (size_t i = 0; i < count; i++) {
        const Symbol *symbol = &symbols[i];
        if (symbol->old_version || symbol_is_local_label(symbol))
            continue;
        /* The resolver's own symbol does not name the function that it picks. */
        if (function->kind == FUNCTION_RESOLVER && symbol->type != STT_GNU_IFUNC)
            continue;
        const bool matches = pattern->is_address
                                 ? i == 0 && symbol->address == pattern->address
                                 : name_query_match(&pattern->name, symbol->name) != MATCH_NONE;
        if (matches == matching)
            g_ptr_array_add(names, (void *)binary_display_name(binary, symbol->name));
    }
    return names;
}

void folding_add_aliases(const Pattern *pattern, Binary *binary, const Function *chosen,
                         const Function *other, GHashTable *names)
{
    g_autoptr(GPtrArray) others = names_of(pattern, binary, other, false);
    g_autoptr(GPtrArray) known = others->len ? names_of(pattern, binary, chosen, true) : NULL;
    for (guint i = 0; known && known->len > 0 && i < others->len; i++) {
        if (!g_ptr_array_find_with_equal_func(known, others->pdata[i], is_spelling_of, NULL)) {
            g_ptr_array_add(known, others->pdata[i]);
            g_hash_table_add(names, others->pdata[i]);
        }
    }
}

static bool is_bare_definition(Dwarf_Die *die)
{
    static const unsigned signs[] = {DW_AT_declaration, DW_AT_low_pc,          DW_AT_ranges,
                                     DW_AT_inline,      DW_AT_abstract_origin, DW_AT_artificial};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (dwarf_hasattr(die, signs[i]))
            return false;
    return true;
}

static void find_bare_definitions(Dwarf_Die *scope, GArray *found, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, scope)
    {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram && is_bare_definition(&child))
            g_array_append_val(found, child);
        else if (tag == DW_TAG_namespace && depth < DEPTH_LIMIT)
            find_bare_definitions(&child, found, depth + 1);
    }
}

static const GArray *bare_definitions(Binary *binary, Dwarf_Die *root)
{
    static const BinaryTableKey key = {(GDestroyNotify)g_hash_table_unref};
    GHashTable *by_unit = binary_table(binary, &key);
    if (!by_unit)
        by_unit = binary_attach(
            binary, &key, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref));
    GArray *found = g_hash_table_lookup(by_unit, root->addr);
    if (!found) {
        found = g_array_new(false, false, sizeof(Dwarf_Die));
        find_bare_definitions(root, found, 0);
        g_hash_table_insert(by_unit, root->addr, found);
    }
    return found;
}

static const BinaryTableKey INLINED_SYMBOLS = {(GDestroyNotify)g_hash_table_unref};

static void add_inlined_symbol(const InlinedSubroutine *subroutine, void *binary)
{
    Dwarf_Die die = subroutine->die;
    const char *symbol = scopes_symbol(binary, &die);
    if (symbol)
        g_hash_table_add(binary_table(binary, &INLINED_SYMBOLS), (void *)symbol);
}

/* After link-time optimisation no definition has code, which is described elsewhere. So the symbols
 * and the inlined copies are searched too. */
static bool is_eliminated(Binary *binary, const char *symbol)
{
    GHashTable *inlined = binary_table(binary, &INLINED_SYMBOLS);
    if (!inlined) {
        inlined =
            binary_attach(binary, &INLINED_SYMBOLS, g_hash_table_new(g_str_hash, g_str_equal));
        inlined_visit_all(binary, add_inlined_symbol, binary);
    }
    if (g_hash_table_contains(inlined, symbol))
        return false;
    g_autoptr(Pattern) pattern = pattern_new(symbol, NULL);
    g_autoptr(GPtrArray) functions = pattern ? pattern_match(pattern, binary) : NULL;
    return functions && functions->len == 0;
}

bool folding_find_eliminated(const Pattern *pattern, Binary *binary, SourceFrame *definition)
{
    Dwarf *dwarf = pattern->is_address ? NULL : debug_info_of(binary)->dwarf;
    for (Dwarf_CU *handle = NULL;
         dwarf && dwarf_get_units(dwarf, handle, &handle, NULL, NULL, NULL, NULL) == 0;) {
        DwarfUnit *unit = debug_info_unit_of(binary, handle);
        if (!unit)
            continue;
        Dwarf_Die root = debug_info_unit_root(binary, unit);
        const GArray *bare = bare_definitions(binary, &root);
        for (guint i = 0; i < bare->len; i++) {
            Dwarf_Die *die = &g_array_index(bare, Dwarf_Die, i);
            const char *symbol = scopes_symbol(binary, die);
            if (!symbol || name_query_match(&pattern->name, symbol) == MATCH_NONE)
                continue;
            int line = 0;
            dwarf_decl_line(die, &line);
            *definition = (SourceFrame){binary_display_name(binary, symbol),
                                        scopes_defining_file(binary, die), (uint32_t)line};
            if ((!pattern->file || path_ends_with(definition->file, pattern->file)) &&
                is_eliminated(binary, symbol))
                return true;
        }
    }
    return false;
}

static void append_types(GString *out, Dwarf_Die *die, int depth)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type, child;
    if (dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type))
        g_string_append_printf(out, "%d:%p ", dwarf_tag(die), type.addr);
    FOR_EACH_CHILD(child, die)
    {
        const int tag = dwarf_tag(&child);
        if (depth < DEPTH_LIMIT && (tag == DW_TAG_formal_parameter || tag == DW_TAG_variable ||
                                    tag == DW_TAG_lexical_block))
            append_types(out, &child, depth + 1);
    }
}

static bool have_same_types(Dwarf_Die *a, Dwarf_Die *b)
{
    g_autoptr(GString) left = g_string_new(NULL);
    g_autoptr(GString) right = g_string_new(NULL);
    append_types(left, a, 0);
    append_types(right, b, 0);
    return g_string_equal(left, right);
}

void folding_add_candidates(Binary *binary, const Function *function, GHashTable *names)
{
    Dwarf_Die own, origin, root;
    Dwarf_Attribute attribute;
    if (!scopes_function_at(binary, function->address, &own))
        return;
    for (int i = 0; i < DEPTH_LIMIT &&
                    dwarf_formref_die(dwarf_attr(&own, DW_AT_abstract_origin, &attribute), &origin);
         i++)
        own = origin;
    const GArray *bare =
        dwarf_diecu(&own, &root, NULL, NULL) ? bare_definitions(binary, &root) : NULL;
    for (guint i = 0; bare && i < bare->len; i++) {
        Dwarf_Die *die = &g_array_index(bare, Dwarf_Die, i);
        const char *symbol = have_same_types(&own, die) ? scopes_symbol(binary, die) : NULL;
        if (symbol && is_eliminated(binary, symbol))
            g_hash_table_add(names, (void *)binary_display_name(binary, symbol));
    }
}
