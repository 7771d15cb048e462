/* A type is read as C declares it: specifiers in any order, and then a declarator. What mangling
 * drops is dropped here too: a parameter's name, its outermost const, and an array's first size. */
#include "driver/symbols/names/respell.h"

#include <string.h>

#include "driver/symbols/names/signature.h"

enum { DEPTH_LIMIT = 64 };

/* These are the definitions of 64-bit Linux. */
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
} Parser;

typedef struct {
    bool is_const, is_volatile, is_signed, is_unsigned, is_short;
    int longs;
    const char *base; /* This is the built-in type that the other specifiers modify. */
} Specifiers;

static void copy_list(Parser *parser);

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (signature_is_word_character(at[length]))
        length++;
    return length;
}

static void skip(Parser *parser, size_t length)
{
    parser->at += length;
    while (g_ascii_isspace(*parser->at))
        parser->at++;
}

static void copy(Parser *parser, size_t length)
{
    g_string_append_len(parser->out, parser->at, (gssize)length);
    skip(parser, length);
}

static bool take(Parser *parser, const char *word)
{
    const bool found =
        word_length(parser->at) == strlen(word) && g_str_has_prefix(parser->at, word);
    if (found)
        skip(parser, strlen(word));
    return found;
}

static bool take_specifier(Parser *parser, Specifiers *seen)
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
        if (take(parser, flags[i].word))
            return *flags[i].flag = true;
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        if (take(parser, bases[i])) {
            seen->base = bases[i];
            return true;
        }
    }
    if (take(parser, "long"))
        return ++seen->longs;
    return take(parser, "struct") || take(parser, "class") || take(parser, "union") ||
           take(parser, "enum");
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

static void copy_name(Parser *parser)
{
    GString *out = parser->out;
    const size_t start = out->len;
    for (;;) {
        copy(parser, word_length(parser->at));
        if (*parser->at == '<')
            copy_list(parser);
        if (!g_str_has_prefix(parser->at, "::"))
            break;
        copy(parser, strlen("::"));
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

static void copy_specifiers(Parser *parser)
{
    Specifiers seen = {0};
    for (bool is_named = false;;) {
        if (take_specifier(parser, &seen))
            continue;
        if (is_named || is_built_in(&seen) || word_length(parser->at) == 0)
            break;
        copy_name(parser);
        is_named = true;
    }
    if (is_built_in(&seen))
        append_built_in(parser->out, &seen);
    g_string_append_printf(parser->out, "%s%s", seen.is_const ? " const" : "",
                           seen.is_volatile ? " volatile" : "");
}

static void drop_suffix(GString *text, const char *suffix)
{
    if (g_str_has_suffix(text->str, suffix))
        g_string_truncate(text, text->len - strlen(suffix));
}

static void copy_type(Parser *parser, bool is_parameter)
{
    copy_specifiers(parser);
    for (bool decays = is_parameter; *parser->at && !strchr(",)>", *parser->at);) {
        if (take(parser, "const")) {
            g_string_append(parser->out, " const");
        } else if (word_length(parser->at) > 0) {
            skip(parser, word_length(parser->at));
        } else if (*parser->at == '(') {
            copy_list(parser);
            decays = false;
        } else if (*parser->at == '[' && strchr(parser->at, ']')) {
            const size_t length = strcspn(parser->at, "]") + 1;
            (decays ? skip : copy)(parser, length);
            if (decays)
                g_string_append(parser->out, *parser->at == '[' ? "(*)" : "*");
            decays = false;
        } else {
            copy(parser, 1);
        }
    }
    if (is_parameter) {
        drop_suffix(parser->out, " volatile");
        drop_suffix(parser->out, " const");
    }
}

/* Copies a list of parameters or template arguments, with its brackets. */
static void copy_list(Parser *parser)
{
    const bool are_parameters = *parser->at == '(';
    if (parser->depth++ > DEPTH_LIMIT)
        copy(parser, strlen(parser->at));
    for (bool more = *parser->at; more; more = *parser->at == ',') {
        copy(parser, 1);
        copy_type(parser, are_parameters);
    }
    copy(parser, *parser->at ? 1 : 0);
    parser->depth--;
}

char *respell_signature(const char *text)
{
    Parser parser = {text, g_string_new(NULL)};
    while (*parser.at) {
        const size_t length = signature_operator_length(text, parser.at);
        if (length && take(&parser, "operator")) {
            g_string_append(parser.out, "operator ");
            if (word_length(parser.at) > 0)
                copy_type(&parser, false);
            else if (parser.at[-1] == 'r')
                copy(&parser, length - strlen("operator"));
        } else if (strchr("(<", *parser.at) && !g_str_has_prefix(parser.at, ANONYMOUS_NAMESPACE)) {
            copy_list(&parser);
        } else {
            g_string_append_c(parser.out, *parser.at++);
        }
    }
    signature_normalize(parser.out);
    return g_string_free(parser.out, false);
}
