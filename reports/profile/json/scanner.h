/* Reads JSON text in place, without building a tree of it.
 *
 * One pass checks the whole text. After that, any value can be opened, which scans it again and
 * lists its members if it is an object. The memory used thus depends on the objects that are open,
 * and not on the length of the text. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    JSON_KIND_ABSENT, /* An object has no member with the key that was asked for. */
    JSON_KIND_NULL,
    JSON_KIND_FALSE,
    JSON_KIND_TRUE,
    JSON_KIND_INTEGER,
    JSON_KIND_REAL,
    JSON_KIND_STRING,
    JSON_KIND_ARRAY,
    JSON_KIND_OBJECT,
} JsonKind;

typedef struct {
    JsonKind kind;
    uint32_t count; /* This is the number of an array's elements or of an object's members. */
    const char *start, *end;
    union {
        int64_t integer;
        double real;
        bool has_escapes;
        /* These locate an open object's members, and the one that is likely to be wanted next. */
        struct {
            uint32_t first, likely;
        } members;
    };
} JsonValue;

typedef struct JsonScanner JsonScanner;

/* The text must be shorter than 4 GiB, be followed by a zero byte, and outlive the scanner. */
JsonScanner *json_scanner_new(const char *text, size_t size);
void json_scanner_free(JsonScanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonScanner, json_scanner_free)

/* Checks that the text is one value by RFC 8259, and opens that value. It also refuses a duplicate
 * key, \u0000, half a surrogate pair, a number that overflows an int64_t or a double, and nesting
 * deeper than 2,048. The error gives the line and the cause. The functions below need it to have
 * succeeded. */
bool json_scanner_check(JsonScanner *scanner, JsonValue *root, GError **error);

/* Opens the value that begins at `start`. Closing a value also closes those opened after it. */
JsonValue json_scanner_open(JsonScanner *scanner, const char *start);
void json_scanner_close(JsonScanner *scanner, const JsonValue *value);

/* Finds a member of an open value. The member is not open. Keys are found fastest in the order of
 * the text. */
JsonValue json_scanner_member(const JsonScanner *scanner, JsonValue *object, const char *key);

/* Returns a string's text, which lasts until the next call on the scanner, or NULL if the value is
 * not a string. */
const char *json_scanner_string(JsonScanner *scanner, const JsonValue *value);

/* These return where an array's first element begins, and where the one after `element` does. That
 * element must exist for the result to be opened. */
static inline const char *json_first_element(const JsonValue *array)
{
    return array->start + 1;
}

const char *json_next_element(const JsonValue *element);
