/* Compilers name a clone by adding ".word" or ".word.number" to the symbol, once for each
 * transformation. C and C++ symbols have no dots of their own, but Go's and Rust's do, so a dot
 * only starts a suffix where the rest of the symbol says that it does. */
#include "driver/symbols/names.h"

#include <stdlib.h>
#include <string.h>

/* From the C++ runtime, whose header is not for C. The name is the ABI's.
 * NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

enum { RUST_HASH_DIGITS = 16 };

typedef struct {
    const char *word;
    FunctionKind kind;
    bool is_prefix;
} Suffix;

/* In a chain of suffixes, the one that is first here gives the kind. */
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
    /* The versions of target_clones. */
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
    return symbol[0] == '_' && symbol[1] == 'Z';
}

/* Rust's legacy symbols are C++ names whose last part is a hash. Returns their end, or NULL. */
static const char *rust_symbol_end(const char *symbol)
{
    for (const char *at = symbol; (at = strstr(at, "17h"));) {
        at += strlen("17h");
        if (strspn(at, "0123456789abcdef") == RUST_HASH_DIGITS && at[RUST_HASH_DIGITS] == 'E') {
            const char *end = at + RUST_HASH_DIGITS + 1;
            if (*end == '\0' || *end == '.')
                return end;
        }
    }
    return NULL;
}

size_t name_base_length(const char *symbol)
{
    const char *dot = strchrnul(symbol, '.');
    if (!*dot)
        return (size_t)(dot - symbol);
    if (name_is_mangled(symbol)) {
        const char *end = rust_symbol_end(symbol);
        return (size_t)((end ? end : dot) - symbol);
    }
    while (*dot && (dot == symbol || !starts_suffixes(dot + 1)))
        dot = strchrnul(dot + 1, '.');
    return (size_t)(dot - symbol);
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

/* Rust spells the characters that C++ names cannot hold as $LT$ or $u20$. */
static void unescape_rust(GString *name)
{
    static const char *const escapes[][2] = {
        {"_$LT$", "<"}, {"_$u7b$", "{"}, {"..", "::"},   {"$LT$", "<"},   {"$GT$", ">"},
        {"$LP$", "("},  {"$RP$", ")"},   {"$RF$", "&"},  {"$BP$", "*"},   {"$C$", ","},
        {"$SP$", "@"},  {"$u20$", " "},  {"$u21$", "!"}, {"$u22$", "\""}, {"$u27$", "'"},
        {"$u2b$", "+"}, {"$u3b$", ";"},  {"$u3d$", "="}, {"$u5b$", "["},  {"$u5d$", "]"},
        {"$u7b$", "{"}, {"$u7d$", "}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(name, escapes[i][0], escapes[i][1], 0);
}

/* Only for mangled names: the demangler also takes types, and would turn f into float. */
static void demangle(GString *name)
{
    const bool is_rust = rust_symbol_end(name->str) != NULL;
    int status;
    char *text = __cxa_demangle(name->str, NULL, NULL, &status);
    if (!text)
        return;
    g_string_assign(name, text);
    free(text);
    const size_t hash_length = strlen("::h") + RUST_HASH_DIGITS;
    if (is_rust && name->len > hash_length &&
        g_str_has_prefix(name->str + name->len - hash_length, "::h")) {
        g_string_truncate(name, name->len - hash_length);
        unescape_rust(name);
    }
}

char *name_for_display(const char *symbol)
{
    const bool is_stub = g_str_has_suffix(symbol, "@plt");
    GString *name = g_string_new(symbol);
    if (is_stub)
        g_string_truncate(name, name->len - strlen("@plt"));
    g_string_truncate(name, name_base_length(name->str));
    if (name_is_mangled(name->str))
        demangle(name);
    if (is_stub)
        g_string_append(name, "@plt");
    return g_string_free(name, false);
}
