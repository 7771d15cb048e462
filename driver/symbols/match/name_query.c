/* A symbol has several spellings: itself, the symbol that it is a clone of, and its demangled name
 * with or without each part that a user may leave out. A query matches if it is one of them.
 * Demangling is slow, so a symbol is first searched for a word of the query. */
#include "driver/symbols/match/name_query.h"

#include <fnmatch.h>
#include <string.h>

#include "driver/symbols/names/demangle.h"
#include "driver/symbols/names/respell.h"
#include "driver/symbols/names/symbol_name.h"

/* Within brackets, a * that follows a type is a pointer, and so is the one in "int (*)()". */
static bool is_wildcard(const char *at, int depth)
{
    if (*at == '*')
        return depth == 0 || at[-1] == '<' || at[-1] == ',' || (at[-1] == '(' && depth == 1);
    return *at == '?' || (*at == '[' && depth == 0 && strchr(at, ']'));
}

/* Returns a pattern for fnmatch() in which only the wildcards are special, or NULL if there are
 * none. */
static char *make_glob(const char *name)
{
    g_autoptr(GString) glob = g_string_new(NULL);
    bool has_wildcard = false;
    int depth = 0;
    for (const char *at = name; *at;) {
        size_t literal = signature_operator_length(name, at);
        if (g_str_has_prefix(at, "[abi:"))
            literal = strcspn(at, "]");
        else if (g_str_has_prefix(at, "->"))
            literal = strlen("->");
        if (literal == 0 && is_wildcard(at, depth)) {
            const size_t length = *at == '[' ? strcspn(at, "]") + 1 : 1;
            g_string_append_len(glob, at, (gssize)length);
            has_wildcard = true;
            at += length;
            continue;
        }
        if (literal == 0) {
            depth += (*at == '(' || *at == '<') - (depth > 0 && (*at == ')' || *at == '>'));
            literal = 1;
        }
        for (; literal > 0; literal--, at++)
            g_string_append_printf(glob, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    }
    return has_wildcard ? g_strdup(glob->str) : NULL;
}

/* Reports show a template's instance with its return type, as in "char* pick<char>(int)". That * is
 * not a wildcard. */
static bool returns_pointer(const char *text)
{
    const Signature parts = signature_parse(text);
    const size_t length = (size_t)(parts.name - text);
    return memchr(text, '*', length) && memchr(text, ' ', length) && *parts.name != '<' &&
           strchr(parts.name, '<');
}

/* Mangling abbreviates these words. It keeps every other name of a function, class or namespace. */
static bool is_abbreviated(const char *word)
{
    static const char *const words[] = {
        "std",     "allocator",     "string",   "basic_string",   "istream",  "basic_istream",
        "ostream", "basic_ostream", "iostream", "basic_iostream", "decltype", "char_traits",
        NULL,
    };
    return g_strv_contains(words, word);
}

/* Returns the last word of the qualified name that the query starts with. Rust encodes words that
 * are not ASCII, so those cannot be used. */
static char *find_required_word(const char *name)
{
    char *required_word = g_strdup("");
    for (const char *at = name; !signature_operator_length(name, at); at += strlen("::")) {
        const char *start = at;
        while (signature_is_word_character(*at))
            at++;
        g_autofree char *word = g_strndup(start, (size_t)(at - start));
        /* A word that anything else follows may be a return type, such as int. */
        const bool is_name = strchr(":<[", *at) || (*at == '(' && !strchr(name, '<'));
        if (*word && is_name && !is_abbreviated(word) && g_str_is_ascii(word)) {
            g_free(required_word);
            required_word = g_steal_pointer(&word);
        }
        if (!g_str_has_prefix(at, "::"))
            break;
    }
    return required_word;
}

void name_query_init(NameQuery *query, const char *text)
{
    GString *name = g_string_new(text);
    demangle_simplify_rust(name);
    signature_normalize(name);
    if (g_str_has_prefix(name->str, "::"))
        g_string_erase(name, 0, (gssize)strlen("::"));
    const char *bracket = strrchr(name->str, '(');

    query->text = g_strdup(text);
    query->glob = returns_pointer(text) ? NULL : make_glob(name->str);
    g_autofree char *respelled = respell_signature(text);
    const char *relative = respelled + (g_str_has_prefix(respelled, "::") ? strlen("::") : 0);
    query->respelled = query->glob ? make_glob(relative) : g_strdup(relative);
    if (g_strcmp0(query->respelled, query->glob ? query->glob : name->str) == 0)
        g_clear_pointer(&query->respelled, g_free);
    query->required_word = query->glob ? g_strdup("") : find_required_word(name->str);
    query->has_parameters = bracket && !g_str_has_prefix(bracket, ANONYMOUS_NAMESPACE);
    query->omissions = (strstr(name->str, "[abi:") ? 0 : OMIT_ABI_TAGS) |
                       (strstr(name->str, ANONYMOUS_NAMESPACE) ? 0 : OMIT_ANONYMOUS);
    query->lower_case = g_ascii_strdown(query->glob ? query->glob : name->str, -1);
    query->normalized = g_string_free(name, false);
}

void name_query_clear(NameQuery *query)
{
    g_free(query->text);
    g_free(query->normalized);
    g_free(query->glob);
    g_free(query->respelled);
    g_free(query->required_word);
    g_free(query->lower_case);
}

static bool is_spelling(const NameQuery *query, const char *spelling)
{
    if (query->glob)
        return fnmatch(query->glob, spelling, 0) == 0 ||
               (query->respelled && fnmatch(query->respelled, spelling, 0) == 0);
    return strcmp(query->normalized, spelling) == 0 || g_strcmp0(query->respelled, spelling) == 0;
}

/* Appends the text from `start` to `end` to `spelling`, and tells whether the query now matches. */
static bool extend_spelling(const NameQuery *query, GString *spelling, const char *start,
                            const char *end, Omissions omissions)
{
    g_autoptr(GString) part = g_string_new(NULL);
    signature_shorten(part, start, end, query->omissions | omissions);
    g_string_append(spelling, part->str);
    signature_normalize(spelling);
    return is_spelling(query, spelling->str);
}

static NameMatch match_demangled(const NameQuery *query, const char *demangled)
{
    static const Omissions choices[] = {0, OMIT_OWN_ARGUMENTS, OMIT_CLASS_ARGUMENTS,
                                        OMIT_OWN_ARGUMENTS | OMIT_CLASS_ARGUMENTS};
    const Signature parts = signature_parse(demangled);
    const size_t choice_count = strchr(parts.name, '<') ? G_N_ELEMENTS(choices) : 1;
    g_autoptr(GString) spelling = g_string_new(NULL);
    NameMatch match = MATCH_NONE;
    for (size_t i = 0; i < choice_count; i++) {
        g_string_truncate(spelling, 0);
        if (extend_spelling(query, spelling, parts.name, parts.parameters, choices[i]))
            return MATCH_FULL;
        if (!query->has_parameters)
            continue;
        if (extend_spelling(query, spelling, parts.parameters, parts.qualifiers, 0))
            match = MATCH_UNQUALIFIED;
        if (extend_spelling(query, spelling, parts.qualifiers, parts.end, 0))
            return MATCH_FULL;
    }
    /* Last, try the whole name as reports show it. A glob is not tried, since it would find its
     * words in the return type. */
    g_string_truncate(spelling, 0);
    if (!query->glob && extend_spelling(query, spelling, demangled, strchr(demangled, '\0'), 0))
        return MATCH_FULL;
    return match;
}

static bool matches_symbol(const NameQuery *query, const char *symbol)
{
    size_t length;
    const char *source = name_owner(symbol, &length);
    if (strcmp(query->text, symbol) == 0 ||
        (strncmp(query->normalized, source, length) == 0 && query->normalized[length] == '\0'))
        return true;
    /* A mangled symbol holds the types of the parameters, in which *node* should not be found. */
    if (!query->glob ||
        (name_is_mangled(symbol) && !name_is_mangled(query->glob) && !strchr(query->glob, '.')))
        return false;
    g_autofree char *owner = g_strndup(source, length);
    /* Only a glob with a dot is tried on a clone's suffix, so that *part* does not match
     * f.part.0. */
    return is_spelling(query, owner) || (strchr(query->glob, '.') && is_spelling(query, symbol));
}

static bool is_fortran_spelling(const NameQuery *query, const char *name)
{
    return query->glob ? fnmatch(query->lower_case, name, 0) == 0
                       : strcmp(query->lower_case, name) == 0;
}

bool name_query_match_fortran(const NameQuery *query, const char *symbol)
{
    /* Most symbols can be refused by their first letter. */
    if (!g_ascii_islower(*symbol) || (!query->glob && *symbol != *query->lower_case))
        return false;
    g_autofree char *name = g_strndup(symbol, name_base_length(symbol));
    if (g_str_has_suffix(name, "_"))
        name[strlen(name) - 1] = '\0';
    return is_fortran_spelling(query, name);
}

/* A Fortran program calls a module's procedure by its bare name. */
static bool matches_module_procedure(const NameQuery *query, const char *symbol)
{
    g_autofree char *name = name_for_display(symbol);
    g_autofree char *bare = demangle_short_name(MANGLING_FORTRAN, name);
    return is_fortran_spelling(query, name) || (bare && is_fortran_spelling(query, bare));
}

static NameMatch match_source_name(const NameQuery *query, const char *symbol)
{
    const Mangling mangling = mangling_of(symbol);
    if (mangling == MANGLING_FORTRAN)
        return matches_module_procedure(query, symbol) ? MATCH_FULL : MATCH_NONE;
    /* An unmangled name from DWARF may still be a C++ name. */
    if (!strstr(symbol, query->required_word) ||
        (mangling == MANGLING_NONE && !strpbrk(symbol, ":< ")))
        return MATCH_NONE;
    g_autofree char *name = name_for_display(symbol);
    if (name_is_mangled(name))
        return MATCH_NONE;
    const NameMatch match = match_demangled(query, name);
    g_autofree char *brief = match || query->glob ? NULL : demangle_short_name(mangling, name);
    return brief ? MIN(match_demangled(query, brief), MATCH_UNQUALIFIED) : match;
}

NameMatch name_query_match(const NameQuery *query, const char *symbol)
{
    const NameMatch match =
        matches_symbol(query, symbol) ? MATCH_FULL : match_source_name(query, symbol);
    const char *mark = match == MATCH_NONE ? strstr(symbol, NAME_COROUTINE_MARK) : NULL;
    if (!mark)
        return match;
    /* A coroutine's body can also be chosen alone, by the name that it has in the file. */
    g_autofree char *own =
        g_strdup_printf("%.*s%s", (int)(mark - symbol), symbol, mark + strlen(NAME_COROUTINE_MARK));
    return name_query_match(query, own);
}
