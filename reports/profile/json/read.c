/* Loads a profile, trusting nothing in it. A complaint names the value as jq would, so that the
 * user can look at it: ".functions[3].instructions is negative". */
#include "reports/profile/json/read.h"

#include "reports/profile/json/gzip.h"
#include "reports/profile/json/scanner.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    Profile *profile;
    JsonScanner *scanner;
    JsonValue root;
    GHashTable *row_counts; /* This caches row_count(), by the address of the key. */
    uint32_t row;           /* The index of the row that was begun last. */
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

/* Returns 0 for a value that is not a number. */
static double number_value(const JsonValue *json)
{
    return json->kind == JSON_KIND_INTEGER ? (double)json->integer
           : json->kind == JSON_KIND_REAL  ? json->real
                                           : 0;
}

/* Returns the length of a top-level array, whose rows may not have been read yet. */
static uint32_t row_count(Reader *reader, const char *key)
{
    gpointer count;
    if (!g_hash_table_lookup_extended(reader->row_counts, key, NULL, &count)) {
        const JsonValue rows = json_scanner_member(reader->scanner, &reader->root, key);
        count = GUINT_TO_POINTER(rows.kind == JSON_KIND_ARRAY ? rows.count : 0);
        g_hash_table_insert(reader->row_counts, (gpointer)key, count);
    }
    return GPOINTER_TO_UINT(count);
}

static bool read_signed(Reader *reader, const JsonValue *json, int64_t *number)
{
    if (json->kind == JSON_KIND_INTEGER) {
        *number = json->integer;
        return true;
    }
    if (json->kind != JSON_KIND_REAL)
        return complain(reader, "is not a number");
    /* Other tools write 1e3 or 1000.0, which is exact up to 2^53. */
    const double value = json->real;
    if (value != floor(value) || fabs(value) > 0x1p53)
        return complain(reader, "is not an exact whole number");
    *number = (int64_t)value;
    return true;
}

static bool read_count(Reader *reader, const JsonValue *json, uint64_t *count)
{
    if (number_value(json) < 0)
        return complain(reader, "is negative");
    return read_signed(reader, json, (int64_t *)count);
}

static bool read_address(Reader *reader, const JsonValue *json, uint64_t *address)
{
    const char *text = json_scanner_string(reader->scanner, json);
    if (text && g_str_has_prefix(text, "0x") &&
        g_ascii_string_to_unsigned(text + 2, 16, 0, UINT64_MAX, address, NULL))
        return true;
    return complain(reader, "is not a hexadecimal string such as \"0x1f\"");
}

/* Reads a number below `limit`, or null. */
static bool read_number(Reader *reader, const JsonValue *json, uint64_t limit, uint32_t *number)
{
    uint64_t value = PROFILE_NONE;
    if (json->kind != JSON_KIND_NULL) {
        if (!read_count(reader, json, &value))
            return false;
        if (value >= limit)
            return complain(reader, "is out of range");
    }
    *number = (uint32_t)value;
    return true;
}

static bool read_string(Reader *reader, const JsonValue *json, const char **text)
{
    if (json->kind != JSON_KIND_STRING)
        return complain(reader, "is not a string");
    *text = profile_string(reader->profile, json_scanner_string(reader->scanner, json));
    return true;
}

static bool read_strings(Reader *reader, const JsonValue *json, GPtrArray *strings)
{
    if (json->kind != JSON_KIND_ARRAY)
        return complain(reader, "is not an array");
    const char *next = json_first_element(json);
    for (uint32_t i = 0; i < json->count; i++) {
        const JsonValue element = json_scanner_open(reader->scanner, next);
        const char *text = NULL;
        if (!read_string(reader, &element, &text))
            return blame_element(reader, i);
        next = json_next_element(&element);
        g_ptr_array_add(strings, (gpointer)text);
    }
    return true;
}

static bool read_scalar(Reader *reader, const JsonValue *json, Scalar *scalar)
{
    const char *text = json_scanner_string(reader->scanner, json);
    gint64 integer = 0;
    if (json->kind == JSON_KIND_INTEGER)
        *scalar = scalar_integer(json->integer);
    else if (json->kind == JSON_KIND_REAL && isfinite(json->real))
        *scalar = scalar_real(json->real);
    else if (text && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &integer, NULL))
        *scalar = scalar_integer(integer);
    else if (json->kind != JSON_KIND_NULL)
        return complain(reader, "is not a number");
    return true;
}

static bool read_numbers(Reader *reader, const JsonValue *json, NumberList *list)
{
    if (json->kind != JSON_KIND_ARRAY)
        return complain(reader, "is not an array");
    if (json->count > NUMBER_LIST_MOST)
        return complain(reader, "is too long");
    const char *next = json_first_element(json);
    for (; list->count < json->count; list->count++) {
        const JsonValue element = json_scanner_open(reader->scanner, next);
        if (!read_number(reader, &element, PROFILE_NONE, &list->items[list->count]) ||
            (element.kind == JSON_KIND_NULL && !complain(reader, "is not a number")))
            return blame_element(reader, list->count);
        next = json_next_element(&element);
    }
    return true;
}

static bool read_object(Reader *reader, const char **position, const Schema *schema, void *object);

static bool read_rows(Reader *reader, const JsonValue *json, const Schema *schema, GArray **rows)
{
    if (json->kind != JSON_KIND_ARRAY)
        return complain(reader, "is not an array");
    const char *next = json_first_element(json);
    for (uint32_t i = 0; i < json->count; i++) {
        if (!*rows)
            *rows = g_array_new(false, true, schema->size);
        void *row = schema_row(schema, g_array_set_size(*rows, i + 1), i);
        schema_init(schema, row);
        reader->row = i;
        if (!read_object(reader, &next, schema, row))
            return blame_element(reader, i);
    }
    return true;
}

static bool read_field(Reader *reader, const JsonValue *json, const SchemaField *field,
                       bool is_required, void *member)
{
    if (json->kind == JSON_KIND_ABSENT)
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
    case FIELD_INDEX:
        return read_number(reader, json,
                           field->is_earlier ? reader->row : row_count(reader, field->target),
                           member);
    case FIELD_FLAG:
        *(bool *)member = json->kind == JSON_KIND_TRUE;
        return json->kind == JSON_KIND_TRUE || json->kind == JSON_KIND_FALSE ||
               complain(reader, "is neither true nor false");
    case FIELD_STRING:
        return (json->kind == JSON_KIND_NULL && !is_required) || read_string(reader, json, member);
    case FIELD_STRINGS:
        return read_strings(reader, json, *(GPtrArray **)member);
    case FIELD_SCALAR:
        return read_scalar(reader, json, member);
    case FIELD_NUMBERS:
        return read_numbers(reader, json, member);
    case FIELD_OBJECT:
        return (json->kind == JSON_KIND_NULL && field->schema->is_null) ||
               read_object(reader, &(const char *){json->start}, field->schema, member);
    case FIELD_ROWS:
        return read_rows(reader, json, field->schema, member);
    case FIELD_REAL:
    case FIELD_GROUP:
        break;
    }
    g_assert_not_reached();
}

static bool read_members(Reader *reader, JsonValue *json, const Schema *schema, void *object,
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
            continue;
        }
        const JsonValue value = json_scanner_member(reader->scanner, json, field->key);
        if (!read_field(reader, &value, field, is_required, member))
            return blame_key(reader, field->key);
    }
    return true;
}

/* Reads the object at `position`, and moves that to the next element if it is in an array. */
static bool read_object(Reader *reader, const char **position, const Schema *schema, void *object)
{
    JsonValue json = json_scanner_open(reader->scanner, *position);
    if (json.kind != JSON_KIND_OBJECT)
        return complain(reader, "is not an object");
    const bool is_read = read_members(reader, &json, schema, object, false);
    json_scanner_close(reader->scanner, &json);
    *position = json_next_element(&json);
    return is_read;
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

static void find_parts(JsonScanner *scanner, JsonValue *root, bool has[PART_COUNT])
{
    JsonValue totals = json_scanner_member(scanner, root, "totals");
    if (totals.kind == JSON_KIND_OBJECT)
        totals = json_scanner_open(scanner, totals.start);
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++) {
        const char *marker = profile_part(id)->marker;
        has[id] = json_scanner_member(scanner, root, marker).kind != JSON_KIND_ABSENT ||
                  json_scanner_member(scanner, &totals, marker).kind != JSON_KIND_ABSENT;
    }
    json_scanner_close(scanner, &totals);
}

static Profile *read_profile(JsonScanner *scanner, JsonValue *root, const char *name,
                             GError **error)
{
    const JsonValue format = json_scanner_member(scanner, root, "format");
    if (g_strcmp0(json_scanner_string(scanner, &format), SCHEMA_FORMAT) != 0) {
        g_set_error(error, PROFILE_ERROR, 0,
                    "%s is JSON, but not a stepcount profile; 'stepcount -o FILE' saves one", name);
        return NULL;
    }
    const JsonValue stated = json_scanner_member(scanner, root, "version");
    const double version = number_value(&stated);
    if (!check_version(version, name, error))
        return NULL;

    g_autoptr(Profile) profile = profile_new();
    find_parts(scanner, root, profile->has);
    g_autoptr(GHashTable) row_counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) complaint = g_string_new(".version is missing or not a known version");
    Reader reader = {profile, scanner, *root, row_counts, .complaint = complaint};
    if (version != SCHEMA_VERSION ||
        !read_members(&reader, root, &profile_schema, profile, false)) {
        g_set_error(error, PROFILE_ERROR, 0, "%s is a damaged profile: %s", name, complaint->str);
        return NULL;
    }
    return g_steal_pointer(&profile);
}

static Profile *parse(const char *text, size_t size, const char *name, GError **error)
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
    g_autoptr(JsonScanner) scanner = json_scanner_new(text, size);
    g_autoptr(GError) fault = NULL;
    JsonValue root;
    if (json_scanner_check(scanner, &root, &fault))
        return read_profile(scanner, &root, name, error);
    g_set_error(error, PROFILE_ERROR, 0,
                "%s is not a stepcount profile, or not a whole one: it is not valid JSON (%s)",
                name, fault->message);
    return NULL;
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

/* Appends a piece of the file to its text. An empty piece is the end of the file. */
static bool add_piece(Gzip *gzip, const char *piece, size_t size, const char *name, GString *text,
                      GError **error)
{
    if (!gzip)
        g_string_append_len(text, piece, (gssize)size);
    else if (!gzip_convert(gzip, piece, size, text, error)) {
        g_prefix_error(error, "cannot decompress %s: the gzip data ", name);
        return false;
    }
    return true;
}

/* Gives up as soon as it can tell that the profile is too new or too large. */
static bool read_text(FILE *file, const char *name, GString *text, GError **error)
{
    struct stat status;
    const uint64_t size =
        fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    g_autoptr(Gzip) gzip = NULL;
    for (uint64_t total = 0;;) {
        char buffer[1 << 16];
        const bool is_first = total == 0;
        const size_t length = fread(buffer, 1, is_first ? BUFSIZ : sizeof buffer, file);
        if (ferror(file))
            return cannot_read(name, error);
        total += length;
        if (is_first && gzip_has_magic(buffer, length))
            gzip = gzip_new_decompressor();
        if (!add_piece(gzip, buffer, length, name, text, error) ||
            (is_first && !check_version(peek_version(text->str), name, error)) ||
            !profile_check_size(MAX(MAX(size, total), text->len), name, error))
            return false;
        if (length == 0)
            return true;
    }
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
    return is_read ? parse(text->str, text->len, name, error) : NULL;
}
