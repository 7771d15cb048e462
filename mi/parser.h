/* Parses one line of GDB/MI output into a generic tree. No I/O happens here.
 *
 * Parsing never fails. GDB breaks its own grammar (unnamed values in tuples, warnings between
 * records), so names are optional everywhere, and a line that is no record comes back as MI_TEXT.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct MiValue {
    char *name;            /* This is NULL for an unnamed value. */
    char *text;            /* A constant has its unescaped text here. A tuple or a list has NULL. */
    struct MiValue *first; /* This is the first member of a tuple or a list. */
    struct MiValue *next;
} MiValue;

typedef enum {
    MI_RESULT,  /* ^done */
    MI_EXEC,    /* *stopped */
    MI_STATUS,  /* +download */
    MI_NOTIFY,  /* =thread-created */
    MI_CONSOLE, /* ~"..." */
    MI_TARGET,  /* @"..." */
    MI_LOG,     /* &"..." */
    MI_PROMPT,
    MI_TEXT,
} MiKind;

typedef struct {
    MiKind kind;
    uint64_t token; /* This is 0 if the record has no token. */
    /* This is a class such as "done", a stream's text, or the whole line for MI_TEXT. */
    char *text;
    MiValue results;
} MiRecord;

/* `line` need not end in a NUL, and may end in CR or LF. The caller frees the record. */
MiRecord *mi_parse(const char *line, size_t length);
void mi_record_free(MiRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MiRecord, mi_record_free)

bool mi_record_is(const MiRecord *record, MiKind kind, const char *class);

/* These return NULL, or false, if `value` is NULL or has no such member. */
const MiValue *mi_member(const MiValue *value, const char *name);
const char *mi_text(const MiValue *value, const char *name);
/* The number may be decimal, or hexadecimal with 0x. */
bool mi_number(const MiValue *value, const char *name, uint64_t *number);

/* Quotes `text` as one argument of a command. The caller frees the result. */
char *mi_quote(const char *text);
