/* What a profile is made of: for each of its structs, the members and their JSON keys.
 *
 * Creating, freeing, writing and reading all walk these tables, so a new member is one row. */
#pragma once

#include "reports/profile/profile.h"

#include <stddef.h>

#define SCHEMA_FORMAT "stepcount-profile"
enum { SCHEMA_VERSION = 1 };

typedef enum {
    FIELD_COUNT,   /* uint64_t */
    FIELD_SIGNED,  /* int64_t */
    FIELD_ADDRESS, /* uint64_t, as a hexadecimal string */
    FIELD_NUMBER,  /* uint32_t; PROFILE_NONE is null */
    FIELD_INDEX,   /* uint32_t, a row of the array at `target`; PROFILE_NONE is null */
    FIELD_FLAG,    /* bool */
    FIELD_STRING,  /* const char *; NULL is null */
    FIELD_STRINGS, /* GPtrArray * of const char * */
    FIELD_OBJECT,  /* a struct that `schema` describes */
    FIELD_ROWS,    /* GArray * of such structs */
} FieldType;

typedef struct Schema Schema;

typedef struct {
    const char *key;
    size_t offset;
    const Schema *schema;
    size_t target; /* where in Profile the indexed array is */
    size_t part;   /* where in Profile the has_* flag is that this field depends on, or 0 */
    FieldType type;
    bool marks_part; /* the flag is true exactly if this key is present */
    bool required;
    bool sparse; /* the array is NULL while it has no rows */
} Field;

struct Schema {
    const Field *fields;
    size_t field_count;
    size_t size; /* of the struct */
};

extern const Schema schema_profile;

/* Gives a struct the values that absent keys stand for, with empty arrays; and frees its arrays. */
void schema_init(const Schema *schema, void *object);
void schema_clear(const Schema *schema, void *object);

/* False if the field belongs to a part that the run did not record. */
bool schema_is_recorded(const Field *field, const Profile *profile);

static inline void *schema_row(const Schema *schema, const GArray *rows, uint32_t index)
{
    return rows->data + index * schema->size;
}
