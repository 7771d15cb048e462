/* docs/profile.schema.json against the tables that the writer walks, so that neither can gain, lose
 * or retype a key alone. tests/e2e/saved.bats validates real profiles. */
#include "reports/profile/json/json.h"
#include "reports/profile/schema/schema.h"
#include "tests/unit/reports/sample.h"

#include <jansson.h>
#include <string.h>

#define DEFINITIONS "#/definitions/"

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_t *resolve(const json_t *document, const json_t *reference)
{
    const char *target = text_of(reference, "$ref");
    assert_true(target && g_str_has_prefix(target, DEFINITIONS));
    return json_object_get(json_object_get(document, "definitions"), target + strlen(DEFINITIONS));
}

/* With those of the groups that it includes. */
static void collect_properties(const json_t *document, const json_t *object, json_t *properties)
{
    json_object_update(properties, json_object_get(object, "properties"));
    const json_t *groups = json_object_get(object, "allOf");
    for (size_t i = 0; i < json_array_size(groups); i++)
        collect_properties(document, resolve(document, json_array_get(groups, i)), properties);
}

static bool is_required(const json_t *object, const char *key)
{
    const json_t *keys = json_object_get(object, "required");
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (g_str_equal(json_string_value(json_array_get(keys, i)), key))
            return true;
    return false;
}

static const char *type_for(const Field *field)
{
    static const char *const types[] = {
        [FIELD_COUNT] = DEFINITIONS "count",
        [FIELD_SIGNED] = "integer",
        [FIELD_ADDRESS] = DEFINITIONS "address",
        [FIELD_NUMBER] = DEFINITIONS "number",
        [FIELD_INDEX] = DEFINITIONS "index",
        [FIELD_FLAG] = "boolean",
        [FIELD_STRING] = DEFINITIONS "text",
        [FIELD_STRINGS] = DEFINITIONS "strings",
        [FIELD_ROWS] = "array",
    };
    return field->type == FIELD_STRING && field->required ? "string" : types[field->type];
}

/* `others` are the keys that it has beyond the table's, ending in NULL. */
static void compare(const json_t *document, const json_t *object, const Schema *schema,
                    const char *path, const char *const *others)
{
    json_t *properties = json_object();
    collect_properties(document, object, properties);
    for (const Field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        g_autofree char *place = g_strconcat(path, ".", field->key, NULL);
        const json_t *property = json_object_get(properties, field->key);
        if (!property)
            fail_msg("docs/profile.schema.json lacks %s", place);
        const char *type = text_of(property, json_object_get(property, "type") ? "type" : "$ref");
        if (is_required(object, field->key) != field->required ||
            (field->type != FIELD_OBJECT && g_strcmp0(type, type_for(field)) != 0))
            fail_msg("docs/profile.schema.json is wrong about %s", place);
        const json_t *items = json_object_get(property, "items");
        if (field->schema)
            compare(document, resolve(document, items ? items : property), field->schema, place,
                    NULL);
        json_object_del(properties, field->key);
    }
    for (; others && *others; others++)
        assert_int_equal(json_object_del(properties, *others), 0);
    if (json_object_size(properties) > 0)
        fail_msg("no profile has %s.%s", path, json_object_iter_key(json_object_iter(properties)));
    json_decref(properties);
}

static void the_schema_has_exactly_the_writers_keys(void **state)
{
    json_t *document = json_load_file("docs/profile.schema.json", JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(document);
    compare(document, document, &schema_profile, "",
            (const char *[]){"format", "version", "cpu", "estimate", "estimates", NULL});
    json_decref(document);
}

static void the_largest_profile_is_one_gibibyte(void **state)
{
    g_autoptr(GError) error = NULL;
    assert_true(profile_check_size(UINT64_C(1) << 30, "a.json", &error));
    assert_false(profile_check_size((UINT64_C(1) << 30) + 1, "a.json", &error));
    assert_contains(error->message, "a.json is over 1024 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_schema_has_exactly_the_writers_keys),
                                       cmocka_unit_test(the_largest_profile_is_one_gibibyte)};
    return cmocka_run_group_tests_name("schema", tests, NULL, NULL);
}
