/* The demangler gives only text, so the parts of a name are found again by matching brackets. What
 * makes that hard: operators are spelt with brackets, a template's name follows its return type,
 * and the scope of a lambda or local class holds the parameters of the function around it.
 * D's names are read the same way, with dots between their scopes. */
#include "driver/symbols/names/signature.h"

#include <string.h>

bool signature_is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '$' || (character & 0x80);
}

static bool starts_with(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_word_at(const char *text, const char *at, const char *word)
{
    return starts_with(at, word) && !signature_is_word_character(at[strlen(word)]) &&
           (at == text || !signature_is_word_character(at[-1]));
}

size_t signature_operator_length(const char *text, const char *at)
{
    /* Each comes before those that it starts with. */
    static const char *const symbols[] = {
        "()", "[]", "->*", "->", "<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=",
        "&&", "||", "++",  "--", "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "<",
        ">",  "+",  "-",   "*",  "/",   "%",   "&",   "|",  "^",  "~",  "!",  "=",  ",",
    };
    if (!is_word_at(text, at, "operator"))
        return 0;
    const char *end = at + strlen("operator");
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (starts_with(end, symbols[i]))
            return (size_t)(end - at) + strlen(symbols[i]);
    /* What is left is new, delete, a literal's suffix or a conversion. Its name runs up to the
     * parameters. */
    for (int depth = 0; *end && (depth > 0 || !strchr("()>,", *end)); end++)
        depth += (*end == '<') - (*end == '>');
    return (size_t)(end - at);
}

static const char *skip_brackets(const char *at, char open, char close)
{
    int depth = 0;
    do
        depth += (*at == open) - (*at == close);
    while (*++at && depth > 0);
    return at;
}

/* Expressions among template arguments have operators too, as in enable_if<(N)<(4), int>. */
static const char *skip_arguments(const char *text, const char *at)
{
    int depth = 0;
    do {
        const size_t length = signature_operator_length(text, at);
        if (length) {
            at += length;
        } else if (*at == '(') {
            at = skip_brackets(at, '(', ')');
            if (*at == '<')
                at += strspn(at, "<=");
        } else if (starts_with(at, "->") || starts_with(at, ">=") || starts_with(at, "<=") ||
                   starts_with(at, "<<") || (depth == 1 && starts_with(at, ">>("))) {
            at += 2;
        } else {
            depth += (*at == '<') - (*at == '>');
            at++;
        }
    } while (*at && depth > 0);
    return at;
}

/* Skips an operator's name, a pair of brackets with its contents, or else one character. */
static const char *skip_piece(const char *text, const char *at)
{
    const size_t length = signature_operator_length(text, at);
    if (length)
        return at + length + starts_with(at + length, " <");
    switch (*at) {
    case '<':
        return skip_arguments(text, at);
    case '(':
        return skip_brackets(at, '(', ')');
    case '[':
        return skip_brackets(at, '[', ']');
    case '{':
        return skip_brackets(at, '{', '}');
    default:
        return at + 1;
    }
}

static const char *skip_qualifiers(const char *at)
{
    static const char *const qualifiers[] = {" const", " volatile", " restrict", " &&", " &"};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        if (starts_with(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

Signature signature_parse(const char *demangled)
{
    const char *name = demangled, *at = demangled;
    while (*at) {
        const char *next = skip_piece(demangled, at);
        if (*at == ' ' || *at == '*' || *at == '&') {
            name = next;
        } else if (is_word_at(demangled, at, "decltype") && strchr(at, '(')) {
            next = skip_brackets(strchr(at, '('), '(', ')');
        } else if (*at == '(') {
            const char *end = skip_qualifiers(next);
            if (starts_with(end, "::") || (*end == '.' && signature_is_word_character(end[1])))
                next = end;
            else if (at == name) /* The function returns a function pointer: int (*f(char))(). */
                name = next = at + 1;
            else
                return (Signature){name, at, next, end};
        }
        at = next;
    }
    return (Signature){demangled, at, at, at};
}

void signature_shorten(GString *out, const char *start, const char *end, Omissions omissions)
{
    g_string_truncate(out, 0);
    const char *arguments_end = start; /* The template arguments that are being copied end here. */
    for (const char *at = start, *next; at < end; at = next) {
        bool omit = false;
        const size_t length = signature_operator_length(start, at);
        next = at + 1;
        if (length) {
            const char *tag = g_strstr_len(at, (gssize)length, "[abi:");
            next = tag ? tag : at + length;
        } else if (starts_with(at, "[abi:")) {
            next = skip_brackets(at, '[', ']');
            omit = omissions & OMIT_ABI_TAGS;
        } else if (starts_with(at, ANONYMOUS_NAMESPACE "::")) {
            next = at + strlen(ANONYMOUS_NAMESPACE "::");
            omit = omissions & OMIT_ANONYMOUS;
        } else if (*at == '<' && at > start && at >= arguments_end) {
            arguments_end = skip_arguments(start, at);
            omit = omissions & (arguments_end >= end ? OMIT_OWN_ARGUMENTS : OMIT_CLASS_ARGUMENTS);
            if (omit)
                next = arguments_end;
        }
        if (!omit)
            g_string_append_len(out, at, MIN(next, end) - at);
    }
}

static void remove_spaces(GString *text)
{
    size_t kept = 0;
    for (size_t i = 0; i < text->len; i++) {
        if (!g_ascii_isspace(text->str[i]))
            text->str[kept++] = text->str[i];
        else if (kept > 0 && signature_is_word_character(text->str[kept - 1]) &&
                 signature_is_word_character(text->str[i + 1]))
            text->str[kept++] = ' ';
    }
    g_string_truncate(text, kept);
}

/* People write "const char *", and the demangler "char const*". */
static void move_const_right(GString *text)
{
    for (size_t i = 1; i < text->len; i++) {
        if (strchr("(<,", text->str[i - 1]) && starts_with(text->str + i, "const ")) {
            g_string_erase(text, (gssize)i, (gssize)strlen("const "));
            const char *end = text->str + i;
            for (int depth = 0; *end && (depth > 0 || !strchr("*&,()>[", *end)); end++)
                depth += (*end == '<') - (*end == '>');
            g_string_insert(text, end - text->str, end[-1] == '>' ? "const" : " const");
        }
    }
}

void signature_normalize(GString *text)
{
    remove_spaces(text);
    move_const_right(text);
    g_string_replace(text, "(void)", "()", 0);
}

char *signature_bare_name(const char *name)
{
    const Signature parts = signature_parse(name);
    GString *bare = g_string_new(NULL);
    signature_shorten(bare, parts.name, parts.parameters, OMIT_ALL);
    signature_normalize(bare);
    return g_string_free(bare, false);
}
