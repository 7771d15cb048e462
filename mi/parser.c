/* Recursive descent over one line. Tuples and lists differ only in their brackets, so one rule
 * reads both. */
#include "mi/parser.h"

#include <string.h>

enum { MAX_DEPTH = 64 }; /* GDB nests a few levels; the limit only guards our stack */

typedef struct {
    const char *at, *end;
} Cursor;

static bool parse_members(Cursor *cursor, MiValue *parent, uint32_t depth);

static bool take(Cursor *cursor, char wanted)
{
    if (cursor->at == cursor->end || *cursor->at != wanted)
        return false;
    cursor->at++;
    return true;
}

static char *parse_word(Cursor *cursor)
{
    const char *start = cursor->at;
    while (cursor->at < cursor->end &&
           (g_ascii_isalnum(*cursor->at) || *cursor->at == '-' || *cursor->at == '_'))
        cursor->at++;
    return cursor->at == start ? NULL : g_strndup(start, cursor->at - start);
}

static char parse_escape(Cursor *cursor)
{
    static const char letters[] = "abefnrtv";
    static const char meanings[] = "\a\b\033\f\n\r\t\v";
    uint32_t code = 0;
    uint32_t digits = 0;
    while (digits < 3 && cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '7') {
        code = code * 8 + (uint32_t)(*cursor->at++ - '0');
        digits++;
    }
    if (digits > 0)
        return (char)code;
    const char *letter = memchr(letters, *cursor->at, sizeof letters - 1);
    cursor->at++;
    if (letter)
        return meanings[letter - letters];
    return cursor->at[-1];
}

/* The opening quote has been taken. */
static char *parse_string(Cursor *cursor)
{
    GString *text = g_string_new(NULL);
    while (cursor->at < cursor->end) {
        char c = *cursor->at++;
        if (c == '"')
            return g_string_free(text, FALSE);
        if (c == '\\' && cursor->at < cursor->end)
            c = parse_escape(cursor);
        g_string_append_c(text, c);
    }
    g_string_free(text, TRUE);
    return NULL;
}

static bool parse_value(Cursor *cursor, MiValue *value, uint32_t depth)
{
    value->name = parse_word(cursor);
    if (value->name && !take(cursor, '='))
        return false;
    if (take(cursor, '"')) {
        value->text = parse_string(cursor);
        return value->text != NULL;
    }
    const bool tuple = take(cursor, '{');
    if (depth == MAX_DEPTH || !(tuple || take(cursor, '[')))
        return false;
    const char close = tuple ? '}' : ']';
    return take(cursor, close) || (parse_members(cursor, value, depth + 1) && take(cursor, close));
}

static bool parse_members(Cursor *cursor, MiValue *parent, uint32_t depth)
{
    MiValue **link = &parent->first;
    do {
        *link = g_new0(MiValue, 1);
        if (!parse_value(cursor, *link, depth))
            return false;
        link = &(*link)->next;
    } while (take(cursor, ','));
    return true;
}

static bool parse_record(Cursor *cursor, MiRecord *record)
{
    static const char marks[] = "^*+=~@&"; /* in the order of MiKind */
    while (cursor->at < cursor->end && g_ascii_isdigit(*cursor->at))
        record->token = record->token * 10 + (uint64_t)(*cursor->at++ - '0');
    const char *mark =
        cursor->at < cursor->end ? memchr(marks, *cursor->at++, sizeof marks - 1) : NULL;
    if (!mark)
        return false;
    record->kind = (MiKind)(mark - marks);
    if (record->kind >= MI_CONSOLE) {
        record->text = take(cursor, '"') ? parse_string(cursor) : NULL;
    } else {
        record->text = parse_word(cursor);
        if (take(cursor, ',') && !parse_members(cursor, &record->results, 0))
            return false;
    }
    return record->text && cursor->at == cursor->end;
}

MiRecord *mi_parse(const char *line, size_t length)
{
    while (length > 0 && g_ascii_isspace(line[length - 1]))
        length--;
    Cursor cursor = {line, line + length};
    MiRecord *record = g_new0(MiRecord, 1);
    if (parse_record(&cursor, record))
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
