/* A type is read as C declares it: specifiers in any order, and then a declarator. What mangling
 * drops is dropped here too: a parameter's name, its outermost const, and an array's first size. */
#include "driver/symbols/names/respell.h"

#include "driver/symbols/names/signature.h"

#include <string.h>

enum { DEPTH_LIMIT = 64 };

/* As on 64-bit Linux. */
static const char *const TYPEDEFS[][2] = {
    {"size_t", "unsigned long"},
    {"ssize_t", "long"},
    {"ptrdiff_t", "long"},
    {"intptr_t", "long"},
    {"uintptr_t", "unsigned long"},
    {"int8_t", "signed char"},
    {"uint8_t", "unsigned char"},
    {"int16_t", "short"},
    {"uint16_t", "unsigned short"},
    {"int32_t", "int"},
    {"uint32_t", "unsigned int"},
    {"int64_t", "long"},
    {"uint64_t", "unsigned long"},
    {"float16_t", "_Float16"},
    {"float32_t", "_Float32"},
    {"float64_t", "_Float64"},
    {"float128_t", "_Float128"},
    {"string", "std::__cxx11::basic_string<char,std::char_traits<char>,std::allocator<char>>"},
};

typedef struct {
    const char *at;
    GString *out;
    int depth;
} Reader;

typedef struct {
    bool is_const, is_volatile, is_signed, is_unsigned, is_short;
    int longs;
    const char *base; /* a built-in type that those can modify */
} Specifiers;

static void copy_list(Reader *reader);

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (signature_is_word_character(at[length]))
        length++;
    return length;
}

static void skip(Reader *reader, size_t length)
{
    reader->at += length;
    while (g_ascii_isspace(*reader->at))
        reader->at++;
}

static void copy(Reader *reader, size_t length)
{
    g_string_append_len(reader->out, reader->at, (gssize)length);
    skip(reader, length);
}

static bool take(Reader *reader, const char *word)
{
    const bool found =
        word_length(reader->at) == strlen(word) && g_str_has_prefix(reader->at, word);
    if (found)
        skip(reader, strlen(word));
    return found;
}

static bool take_specifier(Reader *reader, Specifiers *seen)
{
    const struct {
        const char *word;
        bool *flag;
    } flags[] = {{"const", &seen->is_const},
                 {"volatile", &seen->is_volatile},
                 {"signed", &seen->is_signed},
                 {"unsigned", &seen->is_unsigned},
                 {"short", &seen->is_short}};
    static const char *const bases[] = {"int", "char", "double", "__int128"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (take(reader, flags[i].word))
            return *flags[i].flag = true;
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        if (take(reader, bases[i])) {
            seen->base = bases[i];
            return true;
        }
    }
    if (take(reader, "long"))
        return ++seen->longs;
    return take(reader, "struct") || take(reader, "class") || take(reader, "union") ||
           take(reader, "enum");
}

static bool is_built_in(const Specifiers *seen)
{
    return seen->base || seen->longs || seen->is_short || seen->is_signed || seen->is_unsigned;
}

static void append_built_in(GString *out, const Specifiers *seen)
{
    const char *base = seen->base ? seen->base : "int";
    const char *size = seen->is_short ? "short" : seen->longs > 1 ? "long long" : "long";
    if (seen->is_unsigned)
        g_string_append(out, "unsigned ");
    else if (seen->is_signed && g_str_equal(base, "char"))
        g_string_append(out, "signed ");
    if (!seen->is_short && !seen->longs)
        g_string_append(out, base);
    else
        g_string_append_printf(out, "%s%s", size, g_str_equal(base, "double") ? " double" : "");
}

static void copy_name(Reader *reader)
{
    GString *out = reader->out;
    const size_t start = out->len;
    for (;;) {
        copy(reader, word_length(reader->at));
        if (*reader->at == '<')
            copy_list(reader);
        if (!g_str_has_prefix(reader->at, "::"))
            break;
        copy(reader, strlen("::"));
    }
    const char *name = out->str + start;
    name += g_str_has_prefix(name, "std::") ? strlen("std::") : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(TYPEDEFS); i++) {
        if (g_str_equal(name, TYPEDEFS[i][0])) {
            g_string_append(g_string_truncate(out, start), TYPEDEFS[i][1]);
            return;
        }
    }
}

static void copy_specifiers(Reader *reader)
{
    Specifiers seen = {0};
    for (bool is_named = false;;) {
        if (take_specifier(reader, &seen))
            continue;
        if (is_named || is_built_in(&seen) || word_length(reader->at) == 0)
            break;
        copy_name(reader);
        is_named = true;
    }
    if (is_built_in(&seen))
        append_built_in(reader->out, &seen);
    g_string_append_printf(reader->out, "%s%s", seen.is_const ? " const" : "",
                           seen.is_volatile ? " volatile" : "");
}

static void drop_suffix(GString *text, const char *suffix)
{
    if (g_str_has_suffix(text->str, suffix))
        g_string_truncate(text, text->len - strlen(suffix));
}

static void copy_type(Reader *reader, bool is_parameter)
{
    copy_specifiers(reader);
    for (bool decays = is_parameter; *reader->at && !strchr(",)>", *reader->at);) {
        if (take(reader, "const")) {
            g_string_append(reader->out, " const");
        } else if (word_length(reader->at) > 0) {
            skip(reader, word_length(reader->at));
        } else if (*reader->at == '(') {
            copy_list(reader);
            decays = false;
        } else if (*reader->at == '[' && strchr(reader->at, ']')) {
            const size_t length = strcspn(reader->at, "]") + 1;
            (decays ? skip : copy)(reader, length);
            if (decays)
                g_string_append(reader->out, *reader->at == '[' ? "(*)" : "*");
            decays = false;
        } else {
            copy(reader, 1);
        }
    }
    if (is_parameter) {
        drop_suffix(reader->out, " volatile");
        drop_suffix(reader->out, " const");
    }
}

/* Parameters or template arguments, with their brackets. */
static void copy_list(Reader *reader)
{
    const bool are_parameters = *reader->at == '(';
    if (reader->depth++ > DEPTH_LIMIT)
        copy(reader, strlen(reader->at));
    for (bool more = *reader->at; more; more = *reader->at == ',') {
        copy(reader, 1);
        copy_type(reader, are_parameters);
    }
    copy(reader, *reader->at ? 1 : 0);
    reader->depth--;
}

char *respell_signature(const char *text)
{
    Reader reader = {text, g_string_new(NULL)};
    while (*reader.at) {
        const size_t length = signature_operator_length(text, reader.at);
        if (length && take(&reader, "operator")) {
            g_string_append(reader.out, "operator ");
            if (word_length(reader.at) > 0)
                copy_type(&reader, false);
            else if (reader.at[-1] == 'r')
                copy(&reader, length - strlen("operator"));
        } else if (strchr("(<", *reader.at) && !g_str_has_prefix(reader.at, ANONYMOUS_NAMESPACE)) {
            copy_list(&reader);
        } else {
            g_string_append_c(reader.out, *reader.at++);
        }
    }
    signature_normalize(reader.out);
    return g_string_free(reader.out, false);
}
