/* Splits a pattern into its address, or its file and name, and finds the functions that fit. Names
 * are compared in name_query.c. Where the file of a function cannot be told, it does not match:
 * that gives an error with a suggestion, while a guess could count the wrong function. */
#include "driver/symbols/match/pattern.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "driver/symbols/functions/functions.h"
#include "driver/symbols/inlined/copy_search.h"
#include "driver/symbols/names/demangle.h"
#include "driver/symbols/names/paths.h"
#include "driver/symbols/names/symbol_name.h"

GQuark pattern_error_quark(void)
{
    return g_quark_from_static_string("stepcount-pattern-error");
}

/* Finds the colon after a file's name. It is neither part of :: nor within brackets, as in
 * [abi:tag]. */
static const char *find_separator(const char *text)
{
    int depth = 0;
    for (const char *at = text; *at;) {
        const size_t run = strspn(at, ":");
        if (run % 2 == 1 && depth == 0)
            return at;
        if (strchr("([{", *at))
            depth++;
        else if (depth > 0 && strchr(")]}", *at))
            depth--;
        at += MAX(run, 1);
    }
    return NULL;
}

static bool parse_address(Pattern *pattern, GError **error)
{
    const char *digits = pattern->text + strlen("0x");
    guint64 address = 0;
    pattern->is_address = g_ascii_string_to_unsigned(digits, 16, 0, G_MAXUINT64, &address, NULL);
    pattern->address = address;
    if (!pattern->is_address)
        g_set_error(error, PATTERN_ERROR, 0,
                    "'%s' is not an address; write it in hexadecimal, such as 0x1139",
                    pattern->text);
    return pattern->is_address;
}

static bool parse_name(Pattern *pattern, GError **error)
{
    const char *separator = find_separator(pattern->text);
    g_autofree char *name = g_strdup(separator ? separator + 1 : pattern->text);
    name_query_init(&pattern->name, g_strstrip(name));
    if (separator) {
        g_autofree char *file = g_strndup(pattern->text, (size_t)(separator - pattern->text));
        pattern->file = path_resolve(NULL, g_strstrip(file));
    }

    if (!*pattern->text)
        g_set_error(error, PATTERN_ERROR, 0, "the name of a function cannot be empty");
    else if (!*pattern->name.normalized)
        g_set_error(error, PATTERN_ERROR, 0, "'%s' has no function's name after the colon",
                    pattern->text);
    else if (pattern->file && !*pattern->file)
        g_set_error(error, PATTERN_ERROR, 0, "'%s' has no file's name before the colon",
                    pattern->text);
    else
        return true;
    return false;
}

Pattern *pattern_new(const char *text, GError **error)
{
    Pattern *pattern = g_new0(Pattern, 1);
    pattern->text = g_strdup(text);
    g_strstrip(pattern->text);
    const bool is_valid = g_ascii_strncasecmp(pattern->text, "0x", 2) == 0
                              ? parse_address(pattern, error)
                              : parse_name(pattern, error);
    if (is_valid)
        return pattern;
    pattern_free(pattern);
    return NULL;
}

void pattern_free(Pattern *pattern)
{
    if (!pattern)
        return;
    name_query_clear(&pattern->name);
    g_free(pattern->file);
    g_free(pattern->text);
    g_free(pattern);
}

const char *pattern_text(const Pattern *pattern)
{
    return pattern->text;
}

bool pattern_is_address(const Pattern *pattern)
{
    return pattern->is_address;
}

static bool pattern_is_glob(const Pattern *pattern)
{
    return pattern->name.glob != NULL;
}

bool pattern_has_parameters(const Pattern *pattern)
{
    return pattern->name.has_parameters;
}

/* Returns the source file according to the symbol table. A global function has none. Its clones are
 * local and have one, but it is ignored: they alone would match, and only part of the function's
 * work would be counted. */
static const char *recorded_file(Binary *binary, const Symbol *symbol)
{
    const size_t base = name_base_length(symbol->name);
    if (!symbol->file || base == symbol->length)
        return symbol->file;
    size_t count;
    const Symbol *symbols = functions_symbols(binary, &count);
    const char *file = symbol->file;
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].length != base || strncmp(symbols[i].name, symbol->name, base) != 0)
            continue;
        if (symbols[i].file == symbol->file)
            return symbol->file;
        if (!symbols[i].file)
            file = NULL;
    }
    return file;
}

/* A function from a header counts as being both in the header and in the file that included it. */
static bool is_in_file(const char *file, Binary *binary, const Symbol *symbol)
{
    Dwarf_Die function;
    if (scopes_function_at(binary, symbol->address, &function) &&
        path_ends_with(scopes_defining_file(binary, &function), file))
        return true;
    DwarfUnit *unit = debug_info_unit_at(binary, symbol->address);
    const char *source = unit ? debug_info_unit_source(binary, unit) : NULL;
    return path_ends_with(source ? source : recorded_file(binary, symbol), file);
}

/* Code without DWARF is taken for Fortran if its file needs that language's library. */
static bool is_fortran(Binary *binary, DwarfUnit *unit)
{
    if (unit) {
        Dwarf_Die root = debug_info_unit_root(binary, unit);
        return scopes_language_is_fortran(dwarf_srclang(&root));
    }
    return binary_needs_library(binary, "libgfortran.");
}

/* The symbol of a Fortran program is MAIN__, and that of a bind(c) procedure can be anything, so
 * only DWARF has their names. */
static bool matches_fortran_entry(const NameQuery *query, const Dwarf_Die *function)
{
    Dwarf_Die declaration = scopes_declaration(function), *scopes = NULL;
    const char *name = dwarf_diename(&declaration);
    if (!name || !strstr(query->text, "::"))
        return name && name_query_match_fortran(query, name);
    const char *module =
        dwarf_getscopes_die(&declaration, &scopes) > 1 && dwarf_tag(&scopes[1]) == DW_TAG_module
            ? dwarf_diename(&scopes[1])
            : NULL;
    free(scopes);
    g_autofree char *qualified = module ? g_strconcat(module, "::", name, NULL) : NULL;
    return qualified && name_query_match_fortran(query, qualified);
}

/* This test spares other programs the reading of their DWARF for every symbol. */
static bool may_have_fortran(Binary *binary)
{
    size_t count;
    const Symbol *symbols = functions_symbols(binary, &count);
    for (size_t i = 0; i < count; i++)
        if (symbols[i].name[0] == '_' && g_str_has_prefix(symbols[i].name, "_gfortran_"))
            return true;
    return binary_needs_library(binary, "libgfortran.");
}

static bool matches_fortran_function(const NameQuery *query, Binary *binary, const Symbol *symbol)
{
    DwarfUnit *unit = debug_info_unit_at(binary, symbol->address);
    Dwarf_Die function;
    return unit && is_fortran(binary, unit) && mangling_of(symbol->name) == MANGLING_NONE &&
           scopes_function_at(binary, symbol->address, &function) &&
           matches_fortran_entry(query, &function);
}

static NameMatch match_symbol(const Pattern *pattern, Binary *binary, const Symbol *symbol,
                              bool has_fortran)
{
    if (!symbol->function)
        return MATCH_NONE;
    /* A symbol may have a colon of its own. */
    if (pattern->file && strcmp(pattern->text, symbol->name) == 0)
        return MATCH_FULL;
    NameMatch match = name_query_match(&pattern->name, symbol->name);
    if (match == MATCH_NONE && name_query_match_fortran(&pattern->name, symbol->name) &&
        is_fortran(binary, debug_info_unit_at(binary, symbol->address)))
        match = MATCH_FULL;
    if (match == MATCH_NONE && has_fortran &&
        matches_fortran_function(&pattern->name, binary, symbol))
        match = MATCH_FULL;
    if (match != MATCH_NONE && pattern->file && !is_in_file(pattern->file, binary, symbol))
        return MATCH_NONE;
    return match;
}

GPtrArray *pattern_match(const Pattern *pattern, Binary *binary)
{
    GPtrArray *matches = g_ptr_array_new();
    if (pattern->is_address) {
        const Function *function = functions_starting_at(binary, pattern->address);
        if (function)
            g_ptr_array_add(matches, (void *)function);
        return matches;
    }

    size_t count;
    const Symbol *symbols = functions_symbols(binary, &count);
    const bool has_fortran = may_have_fortran(binary);
    NameMatch best = MATCH_UNQUALIFIED;
    for (size_t i = 0; i < count; i++) {
        NameMatch match = match_symbol(pattern, binary, &symbols[i], has_fortran);
        if (match == MATCH_UNQUALIFIED && pattern_is_glob(pattern))
            match = MATCH_FULL;
        if (match < best)
            continue;
        if (match > best)
            g_ptr_array_set_size(matches, 0);
        best = match;
        if (matches->len == 0 || matches->pdata[matches->len - 1] != symbols[i].function)
            g_ptr_array_add(matches, (void *)symbols[i].function);
    }
    return matches;
}

typedef struct {
    const Pattern *pattern;
    Binary *binary;
    NameQuery bare;      /* This is the pattern's name without parameters. */
    GHashTable *matches; /* This caches the NameMatch of each symbol, by the address of its text. */
    GPtrArray *copies[MATCH_FULL + 1];
} InlinedSearch;

static NameMatch match_inlined_name(InlinedSearch *search, const InlinedSubroutine *subroutine,
                                    const char *symbol)
{
    void *known;
    if (!g_hash_table_lookup_extended(search->matches, symbol, NULL, &known)) {
        /* A name that DWARF gives unmangled has no parameters to compare. */
        const NameQuery *query = name_is_mangled(symbol) ? &search->pattern->name : &search->bare;
        NameMatch match = name_query_match(query, symbol);
        if (match == MATCH_NONE && is_fortran(search->binary, subroutine->unit) &&
            (name_query_match_fortran(query, symbol) ||
             matches_fortran_entry(query, &subroutine->die)))
            match = MATCH_FULL;
        known = GINT_TO_POINTER(match);
        g_hash_table_insert(search->matches, (void *)symbol, known);
    }
    return GPOINTER_TO_INT(known);
}

static bool is_within_itself(const InlinedCopy *copy, const char *host_name)
{
    for (const InlinedCopy *outer = copy->outer; outer; outer = outer->outer)
        if (strcmp(outer->source.function, copy->source.function) == 0 &&
            outer->source.line == copy->source.line)
            return true;
    return strcmp(copy->source.function, host_name) == 0;
}

static void match_copy(const InlinedSubroutine *subroutine, void *context)
{
    InlinedSearch *search = context;
    Binary *binary = search->binary;
    const char *symbol = inlined_symbol(binary, subroutine), *file = search->pattern->file;
    const NameMatch match = symbol ? match_inlined_name(search, subroutine, symbol) : MATCH_NONE;
    const InlinedCopy *copy = match != MATCH_NONE ? inlined_copy(binary, subroutine) : NULL;
    if (!copy || is_within_itself(copy, subroutine->host_name))
        return;
    if (!file || path_ends_with(copy->source.file, file) ||
        path_ends_with(debug_info_unit_source(binary, subroutine->unit), file))
        g_ptr_array_add(search->copies[pattern_is_glob(search->pattern) ? MATCH_FULL : match],
                        (void *)copy);
}

static bool has_full_match(const Pattern *pattern, Binary *binary)
{
    size_t count;
    const Symbol *symbols = functions_symbols(binary, &count);
    const bool has_fortran = may_have_fortran(binary);
    for (size_t i = 0; i < count; i++)
        if (match_symbol(pattern, binary, &symbols[i], has_fortran) == MATCH_FULL)
            return true;
    return false;
}

GPtrArray *pattern_match_inlined(const Pattern *pattern, Binary *binary)
{
    GPtrArray *full = g_ptr_array_new();
    if (pattern->is_address)
        return full;
    g_autoptr(GPtrArray) unqualified = g_ptr_array_new();
    g_autoptr(GHashTable) matches = g_hash_table_new(NULL, NULL);
    InlinedSearch search = {pattern, binary, .matches = matches,
                            .copies = {[MATCH_UNQUALIFIED] = unqualified, [MATCH_FULL] = full}};
    const char *text = pattern->name.normalized;
    g_autofree char *bare = g_strndup(text, (size_t)(signature_parse(text).parameters - text));
    name_query_init(&search.bare, bare);
    inlined_visit_all(binary, match_copy, &search);
    name_query_clear(&search.bare);
    if (full->len == 0 && unqualified->len > 0 && !has_full_match(pattern, binary))
        g_ptr_array_extend(full, unqualified, NULL, NULL);
    return full;
}
