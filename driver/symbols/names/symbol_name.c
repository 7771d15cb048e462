/* Compilers name a clone by adding ".word" or ".word.number" to the symbol, once for each
 * transformation. C symbols have no dots of their own, but those of other languages may, so a dot
 * only starts a suffix where the rest of the symbol says that it does. */
#include "driver/symbols/names/symbol_name.h"

#include <stdlib.h>
#include <string.h>

#include "driver/symbols/names/demangle.h"

/* GCC names the type of a coroutine's state by adding this to the coroutine's symbol. */
#define FRAME_TYPE ".Frame"

typedef struct {
    const char *word;
    FunctionKind kind;
    bool is_prefix;
} Suffix;

/* Of a symbol's several suffixes, the one that comes first in this table gives the function's
 * kind. */
static const Suffix SUFFIXES[] = {
    {"cold", FUNCTION_COLD, false},
    {"resolver", FUNCTION_RESOLVER, false},
    {"_omp_", FUNCTION_OUTLINED, true},
    {"omp_outlined", FUNCTION_OUTLINED, true},
    {"_loopfn", FUNCTION_OUTLINED, false},
    {"part", FUNCTION_PART, false},
    {"constprop", FUNCTION_PLAIN, false},
    {"isra", FUNCTION_PLAIN, false},
    {"clone", FUNCTION_PLAIN, false},
    {"simdclone", FUNCTION_PLAIN, false},
    {"lto_priv", FUNCTION_PLAIN, false},
    {"localalias", FUNCTION_PLAIN, false},
    {"llvm", FUNCTION_PLAIN, false},
    {"__uniq", FUNCTION_PLAIN, false},
    {"specialized", FUNCTION_PLAIN, false},
    {&NAME_COROUTINE_MARK[1], FUNCTION_PLAIN, false},
    /* The rest name the versions that target_clones makes. */
    {"ifunc", FUNCTION_PLAIN, false},
    {"default", FUNCTION_PLAIN, false},
    {"arch_", FUNCTION_PLAIN, true},
    {"avx", FUNCTION_PLAIN, true},
    {"sse", FUNCTION_PLAIN, true},
    {"ssse3", FUNCTION_PLAIN, false},
    {"mmx", FUNCTION_PLAIN, false},
    {"fma", FUNCTION_PLAIN, true},
    {"bmi", FUNCTION_PLAIN, true},
    {"popcnt", FUNCTION_PLAIN, false},
    {"aes", FUNCTION_PLAIN, false},
    {"pclmul", FUNCTION_PLAIN, false},
    {"vpclmulqdq", FUNCTION_PLAIN, false},
    {"gfni", FUNCTION_PLAIN, false},
    {"xop", FUNCTION_PLAIN, false},
};

static bool is_suffix(const Suffix *suffix, const char *word)
{
    const size_t length = strlen(suffix->word);
    return strncmp(word, suffix->word, length) == 0 &&
           (suffix->is_prefix || word[length] == '.' || word[length] == '\0');
}

static bool starts_suffixes(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++)
        if (is_suffix(&SUFFIXES[i], word))
            return true;
    /* A bare number keeps apart the static functions or variables of one name. */
    return g_ascii_isdigit(*word);
}

bool name_is_mangled(const char *symbol)
{
    const Mangling mangling = mangling_of(symbol);
    return mangling != MANGLING_NONE && mangling != MANGLING_FORTRAN;
}

/* GCC has dots in the names that it makes up for types: f.Frame, and ._anon_0 or ._0. */
static bool is_in_type_name(const char *dot)
{
    return g_str_has_prefix(dot, FRAME_TYPE) || g_str_has_prefix(dot, "._anon_") ||
           (dot[1] == '_' && g_ascii_isdigit(dot[2]));
}

size_t name_base_length(const char *symbol)
{
    const char *dot = strchrnul(symbol, '.');
    if (!*dot)
        return (size_t)(dot - symbol);
    const char *end = mangling_legacy_rust_end(symbol);
    if (end)
        return (size_t)(end - symbol);
    const Mangling mangling = mangling_of(symbol);
    /* The dot before the name of a submodule comes before the first capital. */
    if (mangling == MANGLING_FORTRAN)
        dot = strchrnul(strpbrk(symbol, "MF"), '.');
    while (*dot && (mangling == MANGLING_NONE ? dot == symbol || !starts_suffixes(dot + 1)
                                              : is_in_type_name(dot)))
        dot = strchrnul(dot + 1, '.');
    return (size_t)(dot - symbol);
}

/* The one parameter of a part of GCC's coroutine f points to an f.Frame. The part's symbol ends in
 * the length and name of that type, which include f's symbol: ...17_Z7producei.Frame.actor. */
const char *name_owner(const char *symbol, size_t *length)
{
    *length = name_base_length(symbol);
    const char *end = symbol + *length;
    if (*length < strlen(FRAME_TYPE) || !g_str_has_prefix(end - strlen(FRAME_TYPE), FRAME_TYPE) ||
        !(g_str_has_prefix(end, ".actor") || g_str_has_prefix(end, ".destroy")))
        return symbol;
    for (const char *digits = symbol + 1; digits < end; digits++) {
        char *type = NULL;
        if (strchr("EP", digits[-1]) && g_ascii_isdigit(*digits) &&
            strtol(digits, &type, 10) == end - type && type + strlen(FRAME_TYPE) < end) {
            *length = (size_t)(end - type) - strlen(FRAME_TYPE);
            return type;
        }
    }
    return symbol;
}

FunctionKind name_kind(const char *symbol)
{
    const char *suffixes = symbol + name_base_length(symbol);
    for (size_t i = 0; *suffixes && i < G_N_ELEMENTS(SUFFIXES); i++)
        for (const char *dot = suffixes; dot; dot = strchr(dot + 1, '.'))
            if (is_suffix(&SUFFIXES[i], dot + 1))
                return SUFFIXES[i].kind;
    return FUNCTION_PLAIN;
}

const char *name_closure_part(const char *name)
{
    const char *part = g_strrstr(name, "::{");
    if (!part || part == name || part[-1] == '}' || !g_str_has_suffix(part, "}") ||
        strstr(part + 1, "::"))
        return NULL;
    return g_str_equal(part, "::{{closure}}") || g_str_has_prefix(part, "::{closure#") ? part
                                                                                       : NULL;
}

char *name_for_display(const char *symbol)
{
    const bool is_stub = g_str_has_suffix(symbol, "@plt");
    g_autofree char *target = g_strndup(symbol, strlen(symbol) - (is_stub ? strlen("@plt") : 0));
    size_t length;
    const char *start = name_owner(target, &length);
    g_autofree char *owner = g_strndup(start, length);
    g_autofree char *demangled = demangle(owner);
    GString *name = g_string_new(demangled ? demangled : owner);
    const char *closure = strstr(symbol, NAME_COROUTINE_MARK) ? name_closure_part(name->str) : NULL;
    if (closure)
        g_string_truncate(name, (size_t)(closure - name->str));
    return g_string_free(g_string_append(name, is_stub ? "@plt" : ""), false);
}
