/* Loads a profile, trusting nothing in it. A complaint names the value as jq would, so that the
 * user can look at it: ".functions[3].instructions is negative". */
#include "reports/profile/json/read.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
    Profile *profile;
    const json_t *root;
    /* Each level of the JSON prepends its key as the error returns through it. */
    GString *complaint;
} Reader;

static bool complain(Reader *reader, const char *problem)
{
    g_string_printf(reader->complaint, " %s", problem);
    return false;
}

static bool blame_element(Reader *reader, size_t index)
{
    g_autofree char *subscript = g_strdup_printf("[%zu]", index);
    g_string_prepend(reader->complaint, subscript);
    return false;
}

static bool blame_key(Reader *reader, const char *key)
{
    g_string_prepend_c(g_string_prepend(reader->complaint, key), '.');
    return false;
}

static bool read_signed(Reader *reader, const json_t *json, int64_t *number)
{
    if (!json_is_number(json))
        return complain(reader, "is not a number");
    if (json_is_integer(json)) {
        *number = json_integer_value(json);
        return true;
    }
    /* Other tools write 1e3 or 1000.0, which is exact up to 2^53. */
    const double value = json_number_value(json);
    if (value != floor(value) || fabs(value) > 0x1p53)
        return complain(reader, "is not an exact whole number");
    *number = (int64_t)value;
    return true;
}

static bool read_count(Reader *reader, const json_t *json, uint64_t *count)
{
    if (json_number_value(json) < 0)
        return complain(reader, "is negative");
    return read_signed(reader, json, (int64_t *)count);
}

static bool read_address(Reader *reader, const json_t *json, uint64_t *address)
{
    const char *text = json_string_value(json);
    if (text && g_str_has_prefix(text, "0x") &&
        g_ascii_string_to_unsigned(text + 2, 16, 0, UINT64_MAX, address, NULL))
        return true;
    return complain(reader, "is not a hexadecimal string such as \"0x1f\"");
}

/* Reads a number below `limit`, or null. */
static bool read_number(Reader *reader, const json_t *json, uint64_t limit, uint32_t *number)
{
    uint64_t value = PROFILE_NONE;
    if (!json_is_null(json)) {
        if (!read_count(reader, json, &value))
            return false;
        if (value >= limit)
            return complain(reader, "is out of range");
    }
    *number = (uint32_t)value;
    return true;
}

static bool read_string(Reader *reader, const json_t *json, const char **text)
{
    if (!json_is_string(json))
        return complain(reader, "is not a string");
    *text = profile_string(reader->profile, json_string_value(json));
    return true;
}

static bool read_strings(Reader *reader, const json_t *json, GPtrArray *strings)
{
    if (!json_is_array(json))
        return complain(reader, "is not an array");
    for (size_t i = 0; i < json_array_size(json); i++) {
        const char *text = NULL;
        if (!read_string(reader, json_array_get(json, i), &text))
            return blame_element(reader, i);
        g_ptr_array_add(strings, (gpointer)text);
    }
    return true;
}

static bool read_object(Reader *reader, const json_t *json, const Schema *schema, void *object);

static bool read_rows(Reader *reader, const json_t *json, const Schema *schema, GArray **rows)
{
    if (!json_is_array(json))
        return complain(reader, "is not an array");
    for (uint32_t i = 0; i < json_array_size(json); i++) {
        if (!*rows)
            *rows = g_array_new(false, true, schema->size);
        void *row = schema_row(schema, g_array_set_size(*rows, i + 1), i);
        schema_init(schema, row);
        if (!read_object(reader, json_array_get(json, i), schema, row))
            return blame_element(reader, i);
    }
    return true;
}

static bool read_field(Reader *reader, const json_t *json, const SchemaField *field,
                       bool is_required, void *member)
{
    if (!json)
        return !is_required || complain(reader, "is missing");
    switch (field->type) {
    case FIELD_COUNT:
        return read_count(reader, json, member);
    case FIELD_SIGNED:
        return read_signed(reader, json, member);
    case FIELD_ADDRESS:
        return read_address(reader, json, member);
    case FIELD_NUMBER:
        return read_number(reader, json, PROFILE_NONE, member);
    case FIELD_INDEX: /* The rows that it refers to may not have been read yet. */
        return read_number(reader, json,
                           json_array_size(json_object_get(reader->root, field->target)), member);
    case FIELD_FLAG:
        *(bool *)member = json_is_true(json);
        return json_is_boolean(json) || complain(reader, "is neither true nor false");
    case FIELD_STRING:
        return (json_is_null(json) && !is_required) || read_string(reader, json, member);
    case FIELD_STRINGS:
        return read_strings(reader, json, *(GPtrArray **)member);
    case FIELD_OBJECT:
        return read_object(reader, json, field->schema, member);
    case FIELD_ROWS:
        return read_rows(reader, json, field->schema, member);
    case FIELD_GROUP:
        break;
    }
    g_assert_not_reached();
}

static bool read_members(Reader *reader, const json_t *json, const Schema *schema, void *object,
                         bool are_required)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const SchemaField *field = &schema->fields[i];
        void *member = (char *)object + field->offset;
        const bool is_required = are_required || field->required;
        if (!reader->profile->has[field->part])
            continue;
        if (field->type == FIELD_GROUP) {
            if (!read_members(reader, json, field->schema, member, is_required))
                return false;
        } else if (!read_field(reader, json_object_get(json, field->key), field, is_required,
                               member)) {
            return blame_key(reader, field->key);
        }
    }
    return true;
}

static bool read_object(Reader *reader, const json_t *json, const Schema *schema, void *object)
{
    if (!json_is_object(json))
        return complain(reader, "is not an object");
    return read_members(reader, json, schema, object, false);
}

static bool check_version(double version, const char *name, GError **error)
{
    if (version > SCHEMA_VERSION)
        g_set_error(error, PROFILE_ERROR, 0,
                    "%s is a version %g profile, and this stepcount reads version %d; "
                    "use a newer stepcount",
                    name, version, SCHEMA_VERSION);
    return version <= SCHEMA_VERSION;
}

static Profile *read_profile(const json_t *root, const char *name, GError **error)
{
    if (g_strcmp0(json_string_value(json_object_get(root, "format")), SCHEMA_FORMAT) != 0) {
        g_set_error(error, PROFILE_ERROR, 0,
                    "%s is JSON, but not a stepcount profile; 'stepcount -o FILE' saves one", name);
        return NULL;
    }
    double version = json_number_value(json_object_get(root, "version"));
    if (!check_version(version, name, error))
        return NULL;

    g_autoptr(Profile) profile = profile_new();
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++) {
        const char *marker = profile_part(id)->marker;
        profile->has[id] = json_object_get(root, marker) ||
                           json_object_get(json_object_get(root, "totals"), marker);
    }
    g_autoptr(GString) complaint = g_string_new(".version is missing or not a known version");
    Reader reader = {profile, root, complaint};
    if (version != SCHEMA_VERSION || !read_object(&reader, root, &profile_schema, profile)) {
        g_set_error(error, PROFILE_ERROR, 0, "%s is a damaged profile: %s", name, complaint->str);
        return NULL;
    }
    return g_steal_pointer(&profile);
}

static json_t *parse(const char *text, size_t size, const char *name, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (g_str_has_prefix(text, byte_order_mark)) {
        text += strlen(byte_order_mark);
        size -= strlen(byte_order_mark);
    }
    if (strspn(text, " \t\r\n") == size) {
        g_set_error(error, PROFILE_ERROR, 0, "%s is empty; 'stepcount -o FILE' saves a profile",
                    name);
        return NULL;
    }
    json_error_t failure;
    json_t *root = json_loadb(text, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &failure);
    if (!root)
        g_set_error(
            error, PROFILE_ERROR, 0,
            "%s is not a stepcount profile, or not a whole one: it is not valid JSON (line %d: %s)",
            name, failure.line, failure.text);
    return root;
}

bool profile_check_size(uint64_t bytes, const char *name, GError **error)
{
    if (bytes > PROFILE_MAX_BYTES)
        g_set_error(error, PROFILE_ERROR, 0,
                    "%s is over %d MiB, too large for stepcount to load as a profile; keep fewer "
                    "blocks with --allocation-rows, and list them all with --allocations-csv",
                    name, PROFILE_MAX_MEBIBYTES);
    return bytes <= PROFILE_MAX_BYTES;
}

/* Returns the version if the text begins the way that stepcount writes a profile, and otherwise
 * 0. */
static double peek_version(const char *text)
{
    g_autoptr(GRegex) start = g_regex_new("^\\s*{\\s*\"format\"\\s*:\\s*\"" SCHEMA_FORMAT
                                          "\"\\s*,\\s*\"version\"\\s*:\\s*(\\d+)\\s*,",
                                          G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(start, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return digits ? g_ascii_strtod(digits, NULL) : 0;
}

static bool cannot_read(const char *name, GError **error)
{
    const int code = errno;
    g_set_error(error, PROFILE_ERROR, 0, "cannot read %s: %s", name,
                code == EISDIR ? "it is a folder; name a profile that -o saved" : g_strerror(code));
    return false;
}

/* Gives up as soon as it can tell that the profile is too new or too large. */
static bool read_text(FILE *file, const char *name, GString *text, GError **error)
{
    struct stat status;
    const uint64_t size =
        fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    while (!feof(file)) {
        char buffer[BUFSIZ];
        const bool is_first = text->len == 0;
        const size_t length = fread(buffer, 1, sizeof buffer, file);
        if (ferror(file))
            return cannot_read(name, error);
        g_string_append_len(text, buffer, (gssize)length);
        if ((is_first && !check_version(peek_version(text->str), name, error)) ||
            !profile_check_size(MAX(size, text->len), name, error))
            return false;
    }
    return true;
}

Profile *profile_load(const char *path, GError **error)
{
    const bool is_input = g_str_equal(path, "-");
    const char *name = is_input ? "standard input" : path;
    g_autoptr(GString) text = g_string_new(NULL);
    FILE *file = is_input ? stdin : fopen(path, "re");
    const bool is_read = file ? read_text(file, name, text, error) : cannot_read(name, error);
    if (file && !is_input)
        fclose(file);
    if (!is_read)
        return NULL;
    g_autoptr(json_t) root = parse(text->str, text->len, name, error);
    return root ? read_profile(root, name, error) : NULL;
}
