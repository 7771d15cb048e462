/* libiberty demangles C++, Rust and D. Fortran's symbols only join a module's name to a
 * procedure's, and no library reads them. */
#include "driver/symbols/names/demangle.h"

#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    RUST_HASH_DIGITS = 16,
    /* libiberty refuses C++ symbols of over 1,024 characters to spare the stack, but templates make
     * longer ones. Up to this length, the stack of 8 MiB is enough. */
    LONGEST_CPP_SYMBOL = 16384,
};

#define GFORTRAN_SEPARATOR "_MOD_"
#define FORTRAN_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

const char *mangling_legacy_rust_end(const char *symbol)
{
    for (const char *at = symbol; g_str_has_prefix(symbol, "_ZN") && (at = strstr(at, "17h"));) {
        at += strlen("17h");
        if (strspn(at, "0123456789abcdef") == RUST_HASH_DIGITS && at[RUST_HASH_DIGITS] == 'E') {
            const char *end = at + RUST_HASH_DIGITS + 1;
            if (*end == '\0' || *end == '.')
                return end;
        }
    }
    return NULL;
}

/* GFortran writes __module_MOD_name, or __module.submodule_MOD_name, all names in lower case. */
static bool is_from_gfortran(const char *symbol)
{
    const char *capital = symbol + strspn(symbol, FORTRAN_LETTERS ".");
    return g_ascii_islower(symbol[2]) && g_str_has_prefix(capital - 1, GFORTRAN_SEPARATOR);
}

Mangling mangling_of(const char *symbol)
{
    if (symbol[0] != '_')
        return MANGLING_NONE;
    switch (symbol[1]) {
    case 'Z':
        return mangling_legacy_rust_end(symbol) ? MANGLING_RUST : MANGLING_CPP;
    case 'R':
        return symbol[2] == 'N' || symbol[2] == 'I' ? MANGLING_RUST : MANGLING_NONE;
    case 'D':
        return g_ascii_isdigit(symbol[2]) ? MANGLING_D : MANGLING_NONE;
    case 'Q':
        return symbol[2] == 'M' || symbol[2] == 'F' ? MANGLING_FORTRAN : MANGLING_NONE;
    case '_':
        return is_from_gfortran(symbol) ? MANGLING_FORTRAN : MANGLING_NONE;
    default:
        return MANGLING_NONE;
    }
}

/* Copies and frees a result of libiberty, which may be NULL. */
static GString *take_text(char *text)
{
    GString *copy = text ? g_string_new(text) : NULL;
    free(text);
    return copy;
}

/* A compiler may be newer than libiberty, and mangle such things as a template's constraints in a
 * way that libiberty cannot read. The name before the template's arguments is then still readable.
 * The whole symbol stands in for the arguments, which keeps the instances apart. */
static GString *demangle_template_name(const char *symbol, int options)
{
    const bool is_nested = symbol[2] == 'N';
    g_autoptr(GString) start = g_string_new(symbol);
    /* A method's qualifiers, such as const, would be printed between the name and its arguments. */
    if (is_nested)
        g_string_erase(start, strlen("_ZN"), (gssize)strspn(symbol + strlen("_ZN"), "rVKRO"));
    for (const char *arguments; (arguments = strrchr(start->str, 'I'));) {
        g_string_truncate(start, (size_t)(arguments - start->str));
        g_autofree char *closed = g_strconcat(start->str, is_nested ? "E" : "", NULL);
        GString *name = take_text(cplus_demangle_v3(closed, options));
        /* If the result has parameters, the symbol was cut among them and must be cut earlier. */
        if (name &&
            (!g_str_has_suffix(name->str, ")") || g_str_has_suffix(name->str, "operator()"))) {
            g_string_append_printf(name, "%s<%s>", g_str_has_suffix(name->str, "<") ? " " : "",
                                   symbol);
            return name;
        }
        if (name)
            g_string_free(name, true);
    }
    return NULL;
}

static GString *demangle_cpp(const char *symbol)
{
    if (strlen(symbol) > LONGEST_CPP_SYMBOL)
        return NULL;
    const int options = DMGL_NO_RECURSE_LIMIT;
    GString *name = take_text(cplus_demangle_v3(symbol, options | DMGL_PARAMS));
    if (name)
        return name;
    /* Without DMGL_PARAMS, libiberty stops reading at the end of the name. */
    name = take_text(cplus_demangle_v3(symbol, options));
    if (!name)
        return demangle_template_name(symbol, options | DMGL_PARAMS);
    g_string_append_printf(name, "(%s)", symbol);
    return name;
}

/* Returns the first `wanted` outside any brackets that open at or after `at`, or NULL. */
static const char *find_outside_brackets(const char *at, const char *wanted)
{
    for (int depth = 0; *at && depth >= 0; at++) {
        if (depth == 0 && g_str_has_prefix(at, wanted))
            return at;
        if (g_str_has_prefix(at, "->"))
            at++;
        else
            depth += (strchr("<([", *at) != NULL) - (strchr(">)]", *at) != NULL);
    }
    return NULL;
}

void demangle_simplify_rust(GString *path)
{
    for (const char *at = path->str; (at = strstr(at, "::<"));) {
        if (!g_str_has_prefix(at, "::<impl "))
            g_string_erase(path, at - path->str, (gssize)strlen("::"));
        at++;
    }
    if (path->str[0] != '<' || !(g_ascii_isalpha(path->str[1]) || path->str[1] == '_'))
        return;
    const char *close = find_outside_brackets(path->str + 1, ">::");
    /* Such types as "T as Trait", "dyn Trait" and "fn(u8)" need their brackets. */
    if (close && !find_outside_brackets(path->str + 1, " ") &&
        !find_outside_brackets(path->str + 1, "(")) {
        g_string_erase(path, close - path->str, 1);
        g_string_erase(path, 0, 1);
    }
}

/* libiberty leaves the escapes of non-ASCII letters in a legacy Rust symbol, such as $uf6$. */
static void decode_letters(GString *name)
{
    for (size_t i = 0; i < name->len; i++) {
        char *end = NULL;
        const uint64_t letter = g_str_has_prefix(name->str + i, "$u")
                                    ? g_ascii_strtoull(name->str + i + 2, &end, 16)
                                    : 0;
        if (letter && *end == '$' && g_unichar_validate((gunichar)letter)) {
            g_string_erase(name, (gssize)i, end + 1 - (name->str + i));
            g_string_insert_unichar(name, (gssize)i, (gunichar)letter);
        }
    }
}

static GString *demangle_rust(const char *symbol)
{
    GString *name = take_text(rust_demangle(symbol, 0));
    if (name && symbol[1] == 'R')
        demangle_simplify_rust(name);
    else if (name)
        decode_letters(name);
    return name;
}

/* libiberty knows a parameter's `scope return`, MNk, but not the newer order `return scope`. */
static GString *demangle_d(const char *symbol)
{
    GString *name = take_text(dlang_demangle(symbol, 0));
    if (name)
        return name;
    g_autoptr(GString) older = g_string_new(symbol);
    g_string_replace(older, "NkM", "MNk", 0);
    return take_text(dlang_demangle(older->str, 0));
}

static GString *demangle_gfortran(const char *symbol)
{
    const char *module = symbol + strlen("__"), *separator = strstr(module, GFORTRAN_SEPARATOR);
    GString *name = g_string_new_len(module, MIN(separator, strchrnul(module, '.')) - module);
    g_string_append_printf(name, "::%s", separator + strlen(GFORTRAN_SEPARATOR));
    return name;
}

/* Flang puts a capital before each name: M for a module, S for a submodule, F for the procedure
 * around another, P for a procedure and E for a variable. The main program's name is empty. */
static GString *demangle_flang(const char *symbol)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = symbol + strlen("_Q"); *at;) {
        const char kind = *at++;
        const size_t length = strspn(at, FORTRAN_LETTERS);
        if (!strchr("MSFPE", kind))
            return NULL;
        if (kind != 'S' && length > 0)
            g_string_append_printf(name, "%s%.*s", name->len ? "::" : "", (int)length, at);
        at += length;
    }
    return name->len ? g_steal_pointer(&name) : NULL;
}

char *demangle(const char *symbol)
{
    GString *name = NULL;
    switch (mangling_of(symbol)) {
    case MANGLING_NONE:
        break;
    case MANGLING_CPP:
        name = demangle_cpp(symbol);
        break;
    case MANGLING_RUST:
        name = demangle_rust(symbol);
        break;
    case MANGLING_D:
        name = demangle_d(symbol);
        break;
    case MANGLING_FORTRAN:
        name = symbol[1] == 'Q' ? demangle_flang(symbol) : demangle_gfortran(symbol);
        break;
    }
    return name ? g_string_free(name, false) : NULL;
}

/* A method is in <T as Trait>, or in a legacy symbol also in <impl T> or <impl Trait for T>. */
static char *shorten_rust(const char *name)
{
    const char *block = find_outside_brackets(name, "::<impl ");
    const char *type = block ? block + strlen("::<impl ") : name + 1;
    const char *close = block || name[0] == '<' ? find_outside_brackets(type, ">::") : NULL;
    if (!close)
        return NULL;
    const char *word = find_outside_brackets(type, block ? " for " : " as ");
    if (block && word)
        type = word + strlen(" for ");
    const char *end = !block && word ? word : close;
    return g_strdup_printf("%.*s%s", (int)(end - type), type, close + 1);
}

/* In D, a function template is a template that holds a function of the same name. */
static char *shorten_d(const char *name)
{
    GString *brief = g_string_new(NULL);
    for (const char *mark, *close; (mark = find_outside_brackets(name, "!(")) &&
                                   (close = find_outside_brackets(mark + 2, ")"));) {
        g_string_append_len(brief, name, mark - name);
        name = close + 1;
        const char *own = strrchr(brief->str, '.');
        if (own && g_str_has_prefix(name, own) && strchr(".(", name[strlen(own)]))
            name += strlen(own);
    }
    const bool is_same = brief->len == 0;
    return g_string_free(g_string_append(brief, name), is_same);
}

char *demangle_short_name(Mangling mangling, const char *name)
{
    if (mangling == MANGLING_RUST)
        return shorten_rust(name);
    if (mangling == MANGLING_D)
        return shorten_d(name);
    const char *colon = mangling == MANGLING_FORTRAN ? strrchr(name, ':') : NULL;
    return colon ? g_strdup(colon + 1) : NULL;
}
