/* Recursive descent over one line. Tuples and lists differ only in their brackets, so one rule
 * reads both. */
#include "mi/parser.h"

#include <string.h>

enum { MAX_DEPTH = 64 }; /* GDB nests only a few levels, so this limit just guards our stack. */

typedef struct {
    const char *at, *end;
} Scanner;

static bool parse_members(Scanner *scanner, MiValue *parent, uint32_t depth);

static bool take(Scanner *scanner, char wanted)
{
    if (scanner->at == scanner->end || *scanner->at != wanted)
        return false;
    scanner->at++;
    return true;
}

static char *parse_word(Scanner *scanner)
{
    const char *start = scanner->at;
    while (scanner->at < scanner->end &&
           (g_ascii_isalnum(*scanner->at) || *scanner->at == '-' || *scanner->at == '_'))
        scanner->at++;
    return scanner->at == start ? NULL : g_strndup(start, scanner->at - start);
}

static char parse_escape(Scanner *scanner)
{
    static const char letters[] = "abefnrtv";
    static const char meanings[] = "\a\b\033\f\n\r\t\v";
    uint32_t code = 0;
    uint32_t digits = 0;
    while (digits < 3 && scanner->at < scanner->end && *scanner->at >= '0' && *scanner->at <= '7') {
        code = code * 8 + (uint32_t)(*scanner->at++ - '0');
        digits++;
    }
    if (digits > 0)
        return (char)code;
    const char *letter = memchr(letters, *scanner->at, sizeof letters - 1);
    scanner->at++;
    if (letter)
        return meanings[letter - letters];
    return scanner->at[-1];
}

/* The opening quote has been taken. */
static char *parse_string(Scanner *scanner)
{
    GString *text = g_string_new(NULL);
    while (scanner->at < scanner->end) {
        char c = *scanner->at++;
        if (c == '"')
            return g_string_free(text, FALSE);
        if (c == '\\' && scanner->at < scanner->end)
            c = parse_escape(scanner);
        g_string_append_c(text, c);
    }
    g_string_free(text, TRUE);
    return NULL;
}

static bool parse_value(Scanner *scanner, MiValue *value, uint32_t depth)
{
    value->name = parse_word(scanner);
    if (value->name && !take(scanner, '='))
        return false;
    if (take(scanner, '"')) {
        value->text = parse_string(scanner);
        return value->text != NULL;
    }
    const bool tuple = take(scanner, '{');
    if (depth == MAX_DEPTH || !(tuple || take(scanner, '[')))
        return false;
    const char close = tuple ? '}' : ']';
    return take(scanner, close) ||
           (parse_members(scanner, value, depth + 1) && take(scanner, close));
}

static bool parse_members(Scanner *scanner, MiValue *parent, uint32_t depth)
{
    MiValue **link = &parent->first;
    do {
        *link = g_new0(MiValue, 1);
        if (!parse_value(scanner, *link, depth))
            return false;
        link = &(*link)->next;
    } while (take(scanner, ','));
    return true;
}

static bool parse_record(Scanner *scanner, MiRecord *record)
{
    static const char marks[] = "^*+=~@&"; /* These are in the order of MiKind. */
    while (scanner->at < scanner->end && g_ascii_isdigit(*scanner->at))
        record->token = record->token * 10 + (uint64_t)(*scanner->at++ - '0');
    const char *mark =
        scanner->at < scanner->end ? memchr(marks, *scanner->at++, sizeof marks - 1) : NULL;
    if (!mark)
        return false;
    record->kind = (MiKind)(mark - marks);
    if (record->kind >= MI_CONSOLE) {
        record->text = take(scanner, '"') ? parse_string(scanner) : NULL;
    } else {
        record->text = parse_word(scanner);
        if (take(scanner, ',') && !parse_members(scanner, &record->results, 0))
            return false;
    }
    return record->text && scanner->at == scanner->end;
}

MiRecord *mi_parse(const char *line, size_t length)
{
    while (length > 0 && g_ascii_isspace(line[length - 1]))
        length--;
    Scanner scanner = {line, line + length};
    MiRecord *record = g_new0(MiRecord, 1);
    if (parse_record(&scanner, record))
        return record;

    mi_record_free(record);
    record = g_new0(MiRecord, 1);
    record->text = g_strndup(line, length);
    record->kind = strcmp(record->text, "(gdb)") == 0 ? MI_PROMPT : MI_TEXT;
    return record;
}

static void free_values(MiValue *value)
{
    while (value) {
        MiValue *next = value->next;
        free_values(value->first);
        g_free(value->name);
        g_free(value->text);
        g_free(value);
        value = next;
    }
}

void mi_record_free(MiRecord *record)
{
    if (!record)
        return;
    free_values(record->results.first);
    g_free(record->text);
    g_free(record);
}

bool mi_record_is(const MiRecord *record, MiKind kind, const char *class)
{
    return record->kind == kind && strcmp(record->text, class) == 0;
}

const MiValue *mi_member(const MiValue *value, const char *name)
{
    for (const MiValue *member = value ? value->first : NULL; member; member = member->next)
        if (g_strcmp0(member->name, name) == 0)
            return member;
    return NULL;
}

const char *mi_text(const MiValue *value, const char *name)
{
    const MiValue *member = mi_member(value, name);
    return member ? member->text : NULL;
}

bool mi_number(const MiValue *value, const char *name, uint64_t *number)
{
    const char *text = mi_text(value, name);
    if (!text)
        return false;
    const bool hex = g_str_has_prefix(text, "0x");
    return g_ascii_string_to_unsigned(text + (hex ? 2 : 0), hex ? 16 : 10, 0, G_MAXUINT64, number,
                                      NULL);
}

char *mi_quote(const char *text)
{
    g_autofree char *escaped = g_strescape(text, NULL);
    return g_strconcat("\"", escaped, "\"", NULL);
}
