/* A recursive descent. Each scan_ function takes the position of its first byte, and returns the
 * position after its last, or NULL if the text is faulty. No token may hold a zero byte, so the one
 * after the text stops every loop. */
#include "reports/profile/json/scanner.h"

#include "reports/profile/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 2048, FEW_KEYS = 64 };

typedef struct {
    const char *key; /* The key is decoded, and need not end in a zero byte. */
    size_t length;
    JsonValue value;
} Member;

struct JsonScanner {
    const char *text, *end;
    bool is_checked;
    /* This is a stack of the members of the objects that are open or being scanned. */
    Member *members;
    uint32_t member_count, capacity;
    GString *decoded;
    GStringChunk *escaped_keys;
    const char *fault, *fault_position;
};

JsonScanner *json_scanner_new(const char *text, size_t size)
{
    JsonScanner *scanner = g_new(JsonScanner, 1);
    *scanner = (JsonScanner){text, text + size, .decoded = g_string_new(NULL),
                             .escaped_keys = g_string_chunk_new(256)};
    return scanner;
}

void json_scanner_free(JsonScanner *scanner)
{
    g_free(scanner->members);
    g_string_free(scanner->decoded, true);
    g_string_chunk_free(scanner->escaped_keys);
    g_free(scanner);
}

static const char *fail(JsonScanner *scanner, const char *at, const char *fault)
{
    scanner->fault = at == scanner->end ? "the text ends too soon" : fault;
    scanner->fault_position = at;
    return NULL;
}

static inline const char *skip_space(const char *at)
{
    while ((uint8_t)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

/* Returns the code unit of an escape such as \u00e9, or 0 if there is none. */
static gunichar code_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return 0;
    gunichar unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return 0;
        unit = unit << 4 | (gunichar)g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

/* Returns the length of the escape at a backslash, or 0 if it is invalid. */
static size_t decode_escape(const char *at, gunichar *character)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, at[1], sizeof letters - 1);
    *character = letter ? (gunichar)meanings[letter - letters] : code_unit(at);
    if (*character < 0xd800 || *character > 0xdfff)
        return letter ? 2 : *character ? 6 : 0;
    const gunichar low = code_unit(at + 6);
    if (*character > 0xdbff || low < 0xdc00 || low > 0xdfff)
        return 0;
    *character = 0x10000 + ((*character - 0xd800) << 10) + (low - 0xdc00);
    return 12;
}

/* Scans an escape or a character that is not printable ASCII. */
static const char *scan_special(JsonScanner *scanner, const char *at)
{
    gunichar character;
    if (*at == '\\') {
        const size_t length = decode_escape(at, &character);
        return length ? at + length : fail(scanner, at, "invalid escape in a string");
    }
    if ((uint8_t)*at < ' ')
        return fail(scanner, at, "control character in a string");
    character = g_utf8_get_char_validated(at, scanner->end - at);
    return g_unichar_validate(character) ? g_utf8_next_char(at)
                                         : fail(scanner, at, "invalid UTF-8 in a string");
}

static inline const char *scan_string(JsonScanner *scanner, const char *at, JsonValue *value)
{
    static const bool is_plain[256] = {
        [' ' ... '!'] = true, ['#' ... '['] = true, [']' ... 0x7f] = true};
    value->kind = JSON_KIND_STRING;
    value->has_escapes = false;
    for (at++; at; at = scan_special(scanner, at)) {
        while (is_plain[(uint8_t)*at])
            at++;
        if (*at == '"')
            return at + 1;
        value->has_escapes |= *at == '\\';
    }
    return NULL;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *scan_digits(JsonScanner *scanner, const char *at)
{
    if (!is_digit(*at))
        return fail(scanner, at, "expected a digit");
    while (is_digit(*at))
        at++;
    return at;
}

/* Scans the fraction and the exponent that follow a number's whole part. */
static const char *scan_real(JsonScanner *scanner, const char *at, JsonValue *value)
{
    if (*at == '.')
        at = scan_digits(scanner, at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = scan_digits(scanner, at + 1 + (at[1] == '+' || at[1] == '-'));
    if (!at)
        return NULL;
    value->kind = JSON_KIND_REAL;
    value->real = g_ascii_strtod(value->start, NULL);
    return isinf(value->real) ? fail(scanner, value->start, "number too large") : at;
}

static inline const char *scan_number(JsonScanner *scanner, const char *at, JsonValue *value)
{
    enum { MAX_DIGITS = 19 }; /* So many digits cannot overflow a uint64_t. */
    const bool is_negative = *at == '-';
    const char *digits = at += is_negative;
    uint64_t magnitude = 0;
    for (; is_digit(*at); at++)
        magnitude = magnitude * 10 + (uint64_t)(*at - '0');
    if (at == digits)
        return fail(scanner, at, is_negative ? "expected a digit" : "expected a value");
    if (*digits == '0' && at - digits > 1)
        return fail(scanner, digits, "number with a leading zero");
    if (*at == '.' || *at == 'e' || *at == 'E')
        return scan_real(scanner, at, value);
    if (at - digits > MAX_DIGITS || magnitude > (uint64_t)INT64_MAX + is_negative)
        return fail(scanner, digits, "integer too large for 64 bits");
    value->kind = JSON_KIND_INTEGER;
    value->integer = (int64_t)(is_negative ? -magnitude : magnitude);
    return at;
}

static const char *scan_word(JsonScanner *scanner, const char *at, const char *word, JsonKind kind,
                             JsonValue *value)
{
    value->kind = kind;
    for (; *word; word++, at++)
        if (*at != *word)
            return fail(scanner, at, "expected a value");
    return at;
}

static const char *scan_array(JsonScanner *scanner, const char *at, int depth, JsonValue *array);
static const char *scan_object(JsonScanner *scanner, const char *at, int depth, JsonValue *object);

/* Skips space before the value, and leaves an object open. */
__attribute__((always_inline)) static inline const char *
scan_value(JsonScanner *scanner, const char *at, int depth, JsonValue *value)
{
    at = skip_space(at);
    *value = (JsonValue){.start = at};
    if (depth >= MAX_DEPTH)
        return fail(scanner, at, "nested too deeply");
    switch (*at) {
    case '{':
        return value->end = scan_object(scanner, at, depth + 1, value);
    case '[':
        return value->end = scan_array(scanner, at, depth + 1, value);
    case '"':
        return value->end = scan_string(scanner, at, value);
    case 'n':
        return value->end = scan_word(scanner, at, "null", JSON_KIND_NULL, value);
    case 'f':
        return value->end = scan_word(scanner, at, "false", JSON_KIND_FALSE, value);
    case 't':
        return value->end = scan_word(scanner, at, "true", JSON_KIND_TRUE, value);
    default:
        return value->end = scan_number(scanner, at, value);
    }
}

static const char *scan_array(JsonScanner *scanner, const char *at, int depth, JsonValue *array)
{
    array->kind = JSON_KIND_ARRAY;
    if (*skip_space(at + 1) == ']')
        return skip_space(at + 1) + 1;
    do {
        JsonValue element;
        if (!scan_value(scanner, at + 1, depth, &element))
            return NULL;
        json_scanner_close(scanner, &element);
        array->count++;
        at = skip_space(element.end);
    } while (*at == ',');
    return *at == ']' ? at + 1 : fail(scanner, at, "expected ',' or ']'");
}

static const char *scan_member(JsonScanner *scanner, const char *at, int depth)
{
    JsonValue key = {.start = at};
    if (*at != '"')
        return fail(scanner, at, "expected a key");
    if (!(key.end = scan_string(scanner, at, &key)))
        return NULL;
    Member member = {at + 1, (size_t)(key.end - at) - 2};
    if (key.has_escapes) {
        member.key =
            g_string_chunk_insert_const(scanner->escaped_keys, json_scanner_string(scanner, &key));
        member.length = strlen(member.key);
    }
    at = skip_space(key.end);
    if (*at != ':')
        return fail(scanner, at, "expected ':'");
    if (!scan_value(scanner, at + 1, depth, &member.value))
        return NULL;
    json_scanner_close(scanner, &member.value);
    if (scanner->member_count == scanner->capacity) {
        scanner->capacity = 2 * scanner->capacity + FEW_KEYS;
        scanner->members = g_renew(Member, scanner->members, scanner->capacity);
    }
    scanner->members[scanner->member_count++] = member;
    return member.value.end;
}

static inline int key_order(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->key, b->key, a->length);
}

/* Returns a member whose key another has too, or NULL. It may reorder the members. */
static const Member *find_duplicate(Member *members, uint32_t count)
{
    if (count > FEW_KEYS) {
        qsort(members, count, sizeof *members, key_order);
        for (uint32_t i = 1; i < count; i++)
            if (key_order(&members[i - 1], &members[i]) == 0)
                return &members[i];
        return NULL;
    }
    /* In this hash table, a slot holds one more than the index of a member, or 0 if it is free. */
    uint8_t slots[UINT8_MAX + 1] = {0};
    for (uint32_t i = 0; i < count; i++) {
        const Member *member = &members[i];
        uint8_t slot = (uint8_t)(member->length * 37 + (uint8_t)member->key[0] * 5 +
                                 (uint8_t)member->key[member->length / 2]);
        for (; slots[slot]; slot++)
            if (key_order(&members[slots[slot] - 1], member) == 0)
                return member;
        slots[slot] = (uint8_t)(i + 1);
    }
    return NULL;
}

static const char *scan_object(JsonScanner *scanner, const char *at, int depth, JsonValue *object)
{
    object->kind = JSON_KIND_OBJECT;
    object->members.first = scanner->member_count;
    object->members.likely = 0;
    if (*skip_space(at + 1) == '}')
        return skip_space(at + 1) + 1;
    do {
        if (!(at = scan_member(scanner, skip_space(at + 1), depth)))
            return NULL;
        at = skip_space(at);
    } while (*at == ',');
    if (*at != '}')
        return fail(scanner, at, "expected ',' or '}'");
    object->count = scanner->member_count - object->members.first;
    const Member *duplicate =
        scanner->is_checked
            ? NULL
            : find_duplicate(&scanner->members[object->members.first], object->count);
    if (!duplicate)
        return at + 1;
    /* The key is escaped, so that it cannot control the terminal. */
    g_autofree char *key = g_strndup(duplicate->key, MIN(duplicate->length, 40));
    g_autofree char *shown = g_strescape(key, NULL);
    g_string_printf(scanner->decoded, "duplicate key \"%s\"", shown);
    return fail(scanner, duplicate->value.start, scanner->decoded->str);
}

bool json_scanner_check(JsonScanner *scanner, JsonValue *root, GError **error)
{
    if (scan_value(scanner, scanner->text, 0, root) && skip_space(root->end) != scanner->end)
        fail(scanner, skip_space(root->end), "expected the end of the text");
    scanner->is_checked = !scanner->fault;
    if (scanner->is_checked)
        return true;
    uint32_t line = 1;
    for (const char *at = scanner->text; at < scanner->fault_position; at++)
        line += *at == '\n';
    g_set_error(error, PROFILE_ERROR, 0, "line %u: %s", line, scanner->fault);
    return false;
}

JsonValue json_scanner_open(JsonScanner *scanner, const char *start)
{
    JsonValue value;
    scan_value(scanner, start, 0, &value);
    return value;
}

void json_scanner_close(JsonScanner *scanner, const JsonValue *value)
{
    if (value->kind == JSON_KIND_OBJECT)
        scanner->member_count = value->members.first;
}

JsonValue json_scanner_member(const JsonScanner *scanner, JsonValue *object, const char *key)
{
    const Member wanted = {key, strlen(key)};
    const uint32_t count = object->kind == JSON_KIND_OBJECT ? object->count : 0;
    for (uint32_t tried = 0; tried < count; tried++) {
        const uint32_t index = object->members.likely < count ? object->members.likely : 0;
        const Member *member = &scanner->members[object->members.first + index];
        object->members.likely = index + 1;
        if (key_order(member, &wanted) == 0)
            return member->value;
    }
    return (JsonValue){JSON_KIND_ABSENT};
}

const char *json_scanner_string(JsonScanner *scanner, const JsonValue *value)
{
    if (value->kind != JSON_KIND_STRING)
        return NULL;
    GString *text = g_string_truncate(scanner->decoded, 0);
    const char *at = value->start + 1, *end = value->end - 1;
    for (const char *escape;
         value->has_escapes && (escape = memchr(at, '\\', (size_t)(end - at)));) {
        gunichar character;
        g_string_append_len(text, at, escape - at);
        at = escape + decode_escape(escape, &character);
        g_string_append_unichar(text, character);
    }
    return g_string_append_len(text, at, end - at)->str;
}

const char *json_next_element(const JsonValue *element)
{
    return skip_space(element->end) + 1;
}
