/* Writes a profile with one row to a line, which suits grep and diff. Jansson quotes the strings.
 * The rest is streamed, as building a value for each counter takes several times as long. */
#include "reports/profile/json/write.h"

#include <inttypes.h>
#include <jansson.h>

/* The text before an array's first row, between its rows, and after the last. */
typedef struct {
    const char *first, *between, *last;
} Spacing;

static const Spacing inline_rows = {"", ",", ""}, row_to_a_line = {"\n    ", ",\n    ", "\n  "};

static void append_value(GString *out, const Profile *profile, const SchemaField *field,
                         const void *object, const Spacing *spacing);

static int append_chunk(const char *chunk, size_t size, void *out)
{
    g_string_append_len(out, chunk, (gssize)size);
    return 0;
}

static void append_string(GString *out, const char *text)
{
    json_t *json = text ? json_string(text) : json_null();
    g_assert(json); /* profile_string() has made the text valid UTF-8. */
    json_dump_callback(json, append_chunk, out, JSON_ENCODE_ANY);
    json_decref(json);
}

static void append_strings(GString *out, const GPtrArray *strings)
{
    g_string_append_c(out, '[');
    for (uint32_t i = 0; i < strings->len; i++)
        append_string(g_string_append(out, i ? "," : ""), strings->pdata[i]);
    g_string_append_c(out, ']');
}

static void append_count(GString *out, uint64_t count)
{
    char digits[sizeof "18446744073709551615"];
    g_string_append_len(out, digits, g_snprintf(digits, sizeof digits, "%" PRIu64, count));
}

/* The text before an object's first key, before each further key, and after a key. */
typedef struct {
    const char *first, *between, *after;
    const Spacing *rows;
} KeySpacing;

static const KeySpacing inline_keys = {"\"", ",\"", "\":", &inline_rows},
                        key_to_a_line = {",\n  \"", ",\n  \"", "\": ", &row_to_a_line};

static void append_members(GString *out, const Profile *profile, const Schema *schema,
                           const void *object, const KeySpacing *spacing)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        if (!profile->has[field->part])
            continue;
        if (field->type == FIELD_GROUP) {
            append_members(out, profile, field->schema, (const char *)object + field->offset,
                           spacing);
            continue;
        }
        g_string_append(out, out->str[out->len - 1] == '{' ? spacing->first : spacing->between);
        g_string_append(g_string_append(out, field->key), spacing->after);
        append_value(out, profile, field, object, spacing->rows);
    }
}

static void append_object(GString *out, const Profile *profile, const Schema *schema,
                          const void *object)
{
    append_members(g_string_append_c(out, '{'), profile, schema, object, &inline_keys);
    g_string_append_c(out, '}');
}

static void append_rows(GString *out, const Profile *profile, const Schema *schema,
                        const GArray *rows, const Spacing *spacing)
{
    uint32_t count = rows ? rows->len : 0;
    g_string_append_c(out, '[');
    for (uint32_t i = 0; i < count; i++) {
        g_string_append(out, i ? spacing->between : spacing->first);
        append_object(out, profile, schema, schema_row(schema, rows, i));
    }
    g_string_append_c(g_string_append(out, count ? spacing->last : ""), ']');
}

static void append_value(GString *out, const Profile *profile, const SchemaField *field,
                         const void *object, const Spacing *spacing)
{
    const void *member = (const char *)object + field->offset;
    switch (field->type) {
    case FIELD_COUNT:
        append_count(out, *(const uint64_t *)member);
        break;
    case FIELD_SIGNED:
        g_string_append_printf(out, "%" PRId64, *(const int64_t *)member);
        break;
    case FIELD_ADDRESS:
        g_string_append_printf(out, "\"0x%" PRIx64 "\"", *(const uint64_t *)member);
        break;
    case FIELD_NUMBER:
    case FIELD_INDEX:
        if (*(const uint32_t *)member == PROFILE_NONE)
            g_string_append(out, "null");
        else
            append_count(out, *(const uint32_t *)member);
        break;
    case FIELD_FLAG:
        g_string_append(out, *(const bool *)member ? "true" : "false");
        break;
    case FIELD_STRING:
        append_string(out, *(const char *const *)member);
        break;
    case FIELD_STRINGS:
        append_strings(out, *(GPtrArray *const *)member);
        break;
    case FIELD_OBJECT:
        append_object(out, profile, field->schema, member);
        break;
    case FIELD_ROWS:
        append_rows(out, profile, field->schema, *(GArray *const *)member, spacing);
        break;
    case FIELD_GROUP:
        g_assert_not_reached();
    }
}

void profile_to_open_json(const Profile *profile, GString *out)
{
    g_string_append_printf(out, "{\n  \"format\": \"%s\",\n  \"version\": %d", SCHEMA_FORMAT,
                           SCHEMA_VERSION);
    append_members(out, profile, &profile_schema, profile, &key_to_a_line);
}

void profile_to_json(const Profile *profile, GString *out)
{
    profile_to_open_json(profile, out);
    g_string_append(out, "\n}\n");
}
