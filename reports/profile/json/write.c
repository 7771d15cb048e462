/* Writes a profile with one row to a line, which suits grep and diff. A large profile has tens of
 * millions of values, so they are formatted by hand, straight into a buffer. */
#include "reports/profile/json/write.h"

#include "reports/profile/loops/loops.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const Profile *profile;
    JsonSink *sink;
    void *context;
    bool has_failed;
    bool is_first_key; /* The innermost object has no key yet. */
    size_t used;
    char buffer[1 << 16];
} Writer;

/* The text before an array's first row, between its rows, and after the last. */
typedef struct {
    const char *first, *between, *last;
} Spacing;

static const Spacing inline_rows = {"", ",", ""}, row_to_a_line = {"\n    ", ",\n    ", "\n  "};

static void put_value(Writer *out, const SchemaField *field, const void *object,
                      const Spacing *spacing);

static void flush(Writer *out)
{
    if (out->used && !out->has_failed)
        out->has_failed = !out->sink(out->buffer, out->used, out->context);
    out->used = 0;
}

/* Returns the place for the next `size` bytes, which must be fewer than the buffer holds. */
static inline char *reserve(Writer *out, size_t size)
{
    if (out->used + size > sizeof out->buffer)
        flush(out);
    out->used += size;
    return out->buffer + out->used - size;
}

static inline void put_char(Writer *out, char c)
{
    *reserve(out, 1) = c;
}

/* The text is a key or punctuation, and so is short. */
static inline void put(Writer *out, const char *text)
{
    const size_t size = strlen(text);
    memcpy(reserve(out, size), text, size);
}

static void put_escape(Writer *out, char c)
{
    static const char meanings[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *meaning = strchr(meanings, c);
    char escape[sizeof "\\u0000"];
    if (meaning)
        snprintf(escape, sizeof escape, "\\%c", letters[meaning - meanings]);
    else
        snprintf(escape, sizeof escape, "\\u%04X", (uint8_t)c);
    put(out, escape);
}

/* profile_string() has made the text valid UTF-8. */
static void put_string(Writer *out, const char *text)
{
    if (!text) {
        put(out, "null");
        return;
    }
    put_char(out, '"');
    for (; *text; text++)
        if ((uint8_t)*text < ' ' || *text == '"' || *text == '\\')
            put_escape(out, *text);
        else
            put_char(out, *text);
    put_char(out, '"');
}

static void put_strings(Writer *out, const GPtrArray *strings)
{
    put_char(out, '[');
    for (uint32_t i = 0; i < strings->len; i++) {
        put(out, i ? "," : "");
        put_string(out, strings->pdata[i]);
    }
    put_char(out, ']');
}

static inline void put_number(Writer *out, uint64_t number, uint32_t base)
{
    size_t length = 1;
    for (uint64_t rest = number; rest >= base; rest /= base)
        length++;
    for (char *digits = reserve(out, length); length > 0; number /= base)
        digits[--length] = "0123456789abcdef"[number % base];
}

static void put_signed(Writer *out, int64_t number)
{
    if (number < 0)
        put_char(out, '-');
    put_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

static void put_real(Writer *out, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    put(out, isnan(number) ? "null" : g_ascii_formatd(text, sizeof text, "%.15g", number));
}

static void put_scalar(Writer *out, Scalar scalar)
{
    const int64_t exact = INT64_C(1) << 53;
    g_autofree char *text = scalar_text(scalar);
    if (!text ||
        (scalar.kind == SCALAR_INTEGER && (scalar.integer > exact || scalar.integer < -exact)))
        put_string(out, text);
    else
        put(out, text);
}

static void put_numbers(Writer *out, const NumberList *list)
{
    g_autofree char *text = number_list_text(list, ",");
    put_char(out, '[');
    put(out, text);
    put_char(out, ']');
}

/* Only the profile's own keys, which are at the top level, have a line each. */
static void put_members(Writer *out, const Schema *schema, const void *object, bool is_top_level)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        if (!out->profile->has[field->part])
            continue;
        if (field->type == FIELD_GROUP) {
            put_members(out, field->schema, (const char *)object + field->offset, is_top_level);
            continue;
        }
        if (is_top_level)
            put(out, ",\n  ");
        else if (!out->is_first_key)
            put_char(out, ',');
        put_char(out, '"');
        put(out, field->key);
        put(out, "\":");
        if (is_top_level)
            put_char(out, ' ');
        put_value(out, field, object, is_top_level ? &row_to_a_line : &inline_rows);
        out->is_first_key = false;
    }
}

static void put_object(Writer *out, const Schema *schema, const void *object)
{
    if (schema->is_null && schema->is_null(object)) {
        put(out, "null");
        return;
    }
    put_char(out, '{');
    out->is_first_key = true;
    put_members(out, schema, object, false);
    put_char(out, '}');
}

static void put_rows(Writer *out, const Schema *schema, const GArray *rows, const Spacing *spacing)
{
    const uint32_t count = rows ? rows->len : 0;
    put_char(out, '[');
    for (uint32_t i = 0; i < count && !out->has_failed; i++) {
        put(out, i ? spacing->between : spacing->first);
        put_object(out, schema, schema_row(schema, rows, i));
    }
    put(out, count ? spacing->last : "");
    put_char(out, ']');
}

static void put_value(Writer *out, const SchemaField *field, const void *object,
                      const Spacing *spacing)
{
    const void *member = (const char *)object + field->offset;
    switch (field->type) {
    case FIELD_COUNT:
        put_number(out, *(const uint64_t *)member, 10);
        break;
    case FIELD_SIGNED:
        put_signed(out, *(const int64_t *)member);
        break;
    case FIELD_REAL:
        put_real(out, *(const double *)member);
        break;
    case FIELD_ADDRESS:
        put(out, "\"0x");
        put_number(out, *(const uint64_t *)member, 16);
        put_char(out, '"');
        break;
    case FIELD_NUMBER:
    case FIELD_INDEX:
        if (*(const uint32_t *)member == PROFILE_NONE)
            put(out, "null");
        else
            put_number(out, *(const uint32_t *)member, 10);
        break;
    case FIELD_FLAG:
        put(out, *(const bool *)member ? "true" : "false");
        break;
    case FIELD_STRING:
        put_string(out, *(const char *const *)member);
        break;
    case FIELD_STRINGS:
        put_strings(out, *(GPtrArray *const *)member);
        break;
    case FIELD_SCALAR:
        put_scalar(out, *(const Scalar *)member);
        break;
    case FIELD_NUMBERS:
        put_numbers(out, member);
        break;
    case FIELD_OBJECT:
        put_object(out, field->schema, member);
        break;
    case FIELD_ROWS:
        put_rows(out, field->schema, *(GArray *const *)member, spacing);
        break;
    case FIELD_GROUP:
        g_assert_not_reached();
    }
}

static bool write_profile(const Profile *profile, const uint32_t *latencies, const char *ending,
                          JsonSink *sink, void *context)
{
    Writer out = {profile, sink, context};
    put(&out, "{\n  \"format\": \"" SCHEMA_FORMAT "\",\n  \"version\": ");
    put_number(&out, SCHEMA_VERSION, 10);
    put_members(&out, &profile_schema, profile, true);
    if (profile->has[PART_CALLS]) {
        g_autoptr(GArray) loops = profile_find_loops(profile);
        loops_add_recurrences(loops, profile, latencies, NULL);
        put(&out, ",\n  \"loops\": ");
        put_rows(&out, &loop_schema, loops, &row_to_a_line);
    }
    put(&out, ending);
    flush(&out);
    return !out.has_failed;
}

bool profile_write_json(const Profile *profile, JsonSink *sink, void *context)
{
    return write_profile(profile, NULL, "\n}\n", sink, context);
}

static bool append_piece(const char *data, size_t size, void *out)
{
    g_string_append_len(out, data, (gssize)size);
    return true;
}

void profile_to_json(const Profile *profile, GString *out)
{
    profile_write_json(profile, append_piece, out);
}

void profile_to_open_json(const Profile *profile, const uint32_t *latencies, GString *out)
{
    write_profile(profile, latencies, "", append_piece, out);
}
