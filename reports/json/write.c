/* Writes a profile with one row to a line, which suits grep and diff. Only one row at a time is
 * held as Jansson values, so a large profile needs no more memory than its text. */
#include "reports/json/schema.h"
#include "reports/profile_json.h"

#include <inttypes.h>
#include <jansson.h>

static json_t *encode_field(const Profile *profile, const Field *field, const void *object);

static json_t *encode_object(const Profile *profile, const Schema *schema, const void *object)
{
    json_t *json = json_object();
    for (size_t i = 0; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        if (schema_is_recorded(field, profile))
            json_object_set_new_nocheck(json, field->key, encode_field(profile, field, object));
    }
    return json;
}

static json_t *encode_rows(const Profile *profile, const Schema *schema, const GArray *rows)
{
    json_t *json = json_array();
    for (uint32_t i = 0; rows && i < rows->len; i++)
        json_array_append_new(json, encode_object(profile, schema, schema_row(schema, rows, i)));
    return json;
}

static json_t *encode_string(const char *text)
{
    return text ? json_string(text) : json_null();
}

static json_t *encode_strings(const GPtrArray *strings)
{
    json_t *json = json_array();
    for (uint32_t i = 0; i < strings->len; i++)
        json_array_append_new(json, encode_string(strings->pdata[i]));
    return json;
}

static json_t *encode_field(const Profile *profile, const Field *field, const void *object)
{
    const void *member = (const char *)object + field->offset;
    switch (field->type) {
    case FIELD_COUNT:
        return json_integer(*(const int64_t *)member);
    case FIELD_ADDRESS:
        return json_sprintf("0x%" PRIx64, *(const uint64_t *)member);
    case FIELD_NUMBER:
    case FIELD_INDEX: {
        uint32_t number = *(const uint32_t *)member;
        return number == PROFILE_NONE ? json_null() : json_integer(number);
    }
    case FIELD_FLAG:
        return json_boolean(*(const bool *)member);
    case FIELD_STRING:
        return encode_string(*(const char *const *)member);
    case FIELD_STRINGS:
        return encode_strings(*(GPtrArray *const *)member);
    case FIELD_OBJECT:
        return encode_object(profile, field->schema, member);
    case FIELD_ROWS:
        return encode_rows(profile, field->schema, *(GArray *const *)member);
    }
    g_assert_not_reached();
}

static int append_chunk(const char *chunk, size_t size, void *out)
{
    g_string_append_len(out, chunk, (gssize)size);
    return 0;
}

/* Takes ownership of `json`. */
static void append_json(GString *out, json_t *json)
{
    json_dump_callback(json, append_chunk, out, JSON_ENCODE_ANY | JSON_COMPACT);
    json_decref(json);
}

static void append_rows(GString *out, const Profile *profile, const Schema *schema,
                        const GArray *rows)
{
    g_string_append_c(out, '[');
    for (uint32_t i = 0; i < rows->len; i++) {
        g_string_append(out, i ? ",\n    " : "\n    ");
        append_json(out, encode_object(profile, schema, schema_row(schema, rows, i)));
    }
    g_string_append(out, rows->len ? "\n  ]" : "]");
}

void profile_to_json(const Profile *profile, GString *out)
{
    g_string_append_printf(out, "{\n  \"format\": \"%s\",\n  \"version\": %d", SCHEMA_FORMAT,
                           SCHEMA_VERSION);
    for (size_t i = 0; i < schema_profile.field_count; i++) {
        const Field *field = &schema_profile.fields[i];
        if (!schema_is_recorded(field, profile))
            continue;
        g_string_append_printf(out, ",\n  \"%s\": ", field->key);
        if (field->type == FIELD_ROWS)
            append_rows(out, profile, field->schema,
                        G_STRUCT_MEMBER(GArray *, profile, field->offset));
        else
            append_json(out, encode_field(profile, field, profile));
    }
    g_string_append(out, "\n}\n");
}
