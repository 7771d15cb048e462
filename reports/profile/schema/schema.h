/* Describes the structs of a profile: each member's type, its JSON key and how it merges.
 *
 * Creating, freeing, writing, reading, comparing and merging all follow these key tables, so a new
 * member takes one row. keys.h has the macros that the tables are written with. */
#pragma once

#include "reports/profile/schema/part_list.h"
#include "reports/profile/schema/scalar.h"

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCHEMA_FORMAT "stepcount-profile"
enum { SCHEMA_VERSION = 1 };

/* As an index this refers to no row, and as a number it means unknown. */
#define PROFILE_NONE UINT32_MAX

/* The comments give each member's C type and, where it is not obvious, its form in JSON. */
typedef enum {
    FIELD_COUNT,   /* uint64_t */
    FIELD_SIGNED,  /* int64_t */
    FIELD_REAL,    /* double; NAN is null. Only rows that are never read have one */
    FIELD_ADDRESS, /* uint64_t, as a hexadecimal string */
    FIELD_NUMBER,  /* uint32_t; PROFILE_NONE is null */
    FIELD_INDEX,   /* uint32_t, a row of the array `target`; PROFILE_NONE is null */
    FIELD_FLAG,    /* bool */
    FIELD_STRING,  /* const char *; NULL is null */
    FIELD_STRINGS, /* GPtrArray * of const char * */
    /* Scalar. An integer beyond 2^53 is a string of digits, as many readers of JSON would round it.
     */
    FIELD_SCALAR,
    FIELD_NUMBERS, /* NumberList */
    FIELD_OBJECT,  /* a struct that `schema` describes */
    FIELD_GROUP,   /* such a struct without a key: its keys stand in the enclosing object */
    FIELD_ROWS,    /* GArray * of such structs */
} SchemaFieldType;

/* What becomes of a member when profiles are merged. */
typedef enum {
    /* A count is summed, a struct or an array is merged by its own table, and any other member is
     * treated as MERGE_FIRST. */
    MERGE_BY_TYPE,
    /* The member identifies its row: rows that agree in all such members become one. Rows that have
     * no such member stay apart. A struct contributes those of its own table. */
    MERGE_KEY,
    /* The first profile that has the row gives the value. */
    MERGE_FIRST,
    /* The largest count is kept. */
    MERGE_MAX,
    /* The flag is true if it is true in any profile. */
    MERGE_ANY,
    /* The count is a setting. Its part is left out unless all profiles agree on it. */
    MERGE_SETTING,
    /* The tables leave the member alone, and code such as the schema's `merge` handles it. */
    MERGE_BY_HAND,
} MergeRule;

typedef struct {
    const char *key;
    size_t offset;
    SchemaFieldType type;
    const Schema *schema;
    /* An index refers to the top-level array with this key. That array must be merged first, so a
     * part can refer to the code, to earlier parts and to its own earlier arrays. */
    const char *target;
    /* The index refers to an earlier row of its own array, so that the rows form no cycle. */
    bool is_earlier;
    /* The key exists only in a profile that has this part. */
    PartId part;
    MergeRule merge;
    /* Merged rows are sorted with this. An array that indexes refer to must have none. */
    GCompareFunc order;
    /* A part's counter that has a title is a row of a diff's summary, and --fail-if can test it. */
    const char *title;
    /* A profile without the key is refused. On a group, this holds for each of its keys. */
    bool required;
    /* The array is NULL while it has no rows. */
    bool sparse;
} SchemaField;

typedef struct Merger Merger;

struct Schema {
    const SchemaField *fields;
    size_t field_count;
    size_t size; /* This is the size of the struct. */
    /* If this optional function returns true, the struct is written as null. */
    bool (*is_null)(const void *object);

    /* The remaining members are for merging, and are optional. */

    /* Two rows of one profile may have the same key. They then pair off in order with those of
     * another profile, and are not summed with each other. */
    bool has_namesakes;
    /* Returns a further number that is part of a row's key. */
    uint64_t (*identify)(Merger *merger, const void *row);
    /* Merges what the table cannot express, after the table's own members. */
    void (*merge)(Merger *merger, void *sum, const void *input);
};

/* All that the rest of stepcount needs to know of a part. part_list.h registers it. */
struct ProfilePart {
    /* Messages call the part by this plural noun, in lower case. */
    const char *name;
    /* This option records the part or, if `is_default`, leaves it out. */
    const char *option;
    bool is_default;
    /* A saved profile has the part exactly if it has this key, at its top level or in its totals.
     */
    const char *marker;

    /* These describe the part's Data and Counters. Counters are all of the type FIELD_COUNT. */
    Schema data, counters;
    /* Messages call the members that are MERGE_SETTING by this name. */
    const char *settings;

    /* A merge that loses this other part loses this one too. */
    PartId depends_on;
    /* The part only adds detail to the one that it depends on, so messages name that one alone. */
    bool is_detail;
    /* The part cannot be summed, and so a merge of several profiles leaves it out. */
    bool is_of_one_run;
};

/* Gives a struct the values that absent keys stand for, with empty arrays. */
void schema_init(const Schema *schema, void *object);
/* Frees the arrays in a struct. */
void schema_clear(const Schema *schema, void *object);

/* Finds a key that must exist, also inside groups. The copy's offset is from the start of the
 * struct that `schema` describes. */
SchemaField schema_find(const Schema *schema, const char *key);

/* Tells whether two structs agree in their members that are MERGE_SETTING. */
bool schema_settings_agree(const Schema *schema, const void *a, const void *b);

/* Calls `visit` for each member of a struct, and of the structs and rows inside it. */
typedef void SchemaVisitor(const SchemaField *field, void *member, void *context);
void schema_visit(const Schema *schema, void *object, SchemaVisitor *visit, void *context);

static inline void *schema_row(const Schema *schema, const GArray *rows, uint32_t index)
{
    return rows->data + index * schema->size;
}

/* Tells whether the member is a struct that `field->schema` describes. */
static inline bool schema_is_struct(const SchemaField *field)
{
    return field->type == FIELD_OBJECT || field->type == FIELD_GROUP;
}
