/* docs/profile.schema.json against the tables that the writer walks, so that neither can gain, lose
 * or retype a key alone. tests/e2e/saved.bats validates real profiles. */
#include "reports/profile/json/read.h"
#include "reports/profile/json/write.h"
#include "reports/profile/loops/loops.h"
#include "reports/profile/schema/schema.h"
#include "tests/unit/reports/sample.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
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

static const char *type_for(const SchemaField *field, bool required)
{
    static const char *const types[] = {
        [FIELD_COUNT] = DEFINITIONS "count",
        [FIELD_SIGNED] = "integer",
        [FIELD_REAL] = "number",
        [FIELD_ADDRESS] = DEFINITIONS "address",
        [FIELD_NUMBER] = DEFINITIONS "number",
        [FIELD_INDEX] = DEFINITIONS "index",
        [FIELD_FLAG] = "boolean",
        [FIELD_STRING] = DEFINITIONS "text",
        [FIELD_STRINGS] = DEFINITIONS "strings",
        [FIELD_SCALAR] = DEFINITIONS "scalar",
        [FIELD_NUMBERS] = DEFINITIONS "numbers",
        [FIELD_ROWS] = "array",
    };
    return field->type == FIELD_STRING && required ? "string" : types[field->type];
}

static json_t *describe_field(const SchemaField *field);

static void describe_members(const Schema *schema, json_t *properties)
{
    for (const SchemaField *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        if (field->type == FIELD_GROUP)
            describe_members(field->schema, properties);
        else
            json_object_set_new(properties, field->key, describe_field(field));
    }
}

/* Returns what the document would have to say of a key. */
static json_t *describe_field(const SchemaField *field)
{
    if (!field->schema) {
        const char *type = type_for(field, field->required);
        return json_pack("{ss}", *type == '#' ? "$ref" : "type", type);
    }
    json_t *properties = json_object(), *required = json_array();
    describe_members(field->schema, properties);
    for (size_t i = 0; i < field->schema->field_count; i++)
        if (field->schema->fields[i].required && field->schema->fields[i].key)
            json_array_append_new(required, json_string(field->schema->fields[i].key));
    json_t *object =
        json_pack("{ss so so}", "type", "object", "required", required, "properties", properties);
    if (json_array_size(required) == 0)
        json_object_del(object, "required");
    return field->type == FIELD_ROWS ? json_pack("{ss so}", "type", "array", "items", object)
                                     : object;
}

/* The comparison of one object of the document with its key table. */
typedef struct {
    const json_t *document, *object;
    const char *name;   /* the object's place in the document */
    json_t *unmatched;  /* its properties that no key has claimed yet */
    GHashTable *faults; /* sentences; a set, as many objects share a table */
} Check;

static void check_object(Check check, const Schema *schema);

static void check_field(Check check, const SchemaField *field, bool must_be_required)
{
    const json_t *property = json_object_get(check.unmatched, field->key);
    /* A value that may be null has its own type first in a list. */
    const json_t *types = json_object_get(property, "type");
    const char *type =
        types ? json_string_value(json_array_get(types, 0) ?: types) : text_of(property, "$ref");
    if (!property ||
        (field->type != FIELD_OBJECT && g_strcmp0(type, type_for(field, must_be_required)) != 0)) {
        json_t *wanted = describe_field(field);
        char *text = json_dumps(wanted, 0);
        g_hash_table_add(check.faults, g_strdup_printf("In %s.properties, put \"%s\": %s",
                                                       check.name, field->key, text));
        free(text);
        json_decref(wanted);
    } else if (field->schema) {
        const json_t *inner =
            field->type == FIELD_ROWS ? json_object_get(property, "items") : property;
        const char *target = text_of(inner, "$ref");
        g_autofree char *name =
            target ? g_strconcat(".definitions.", target + strlen(DEFINITIONS), NULL)
                   : g_strconcat(check.name, ".properties.", field->key,
                                 inner == property ? "" : ".items", NULL);
        check_object((Check){check.document, target ? resolve(check.document, inner) : inner, name,
                             .faults = check.faults},
                     field->schema);
    }
    if (is_required(check.object, field->key) != must_be_required)
        g_hash_table_add(check.faults,
                         g_strdup_printf("In %s.required, %s \"%s\"", check.name,
                                         must_be_required ? "put" : "remove", field->key));
    json_object_del(check.unmatched, field->key);
}

static void check_members(Check check, const Schema *schema, bool are_required)
{
    for (const SchemaField *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        Check inner = check;
        if (field->part != PART_CORE && field->schema == &profile_part(field->part)->counters)
            inner.name = ".definitions.counters";
        if (field->type == FIELD_GROUP)
            check_members(inner, field->schema, are_required || field->required);
        else
            check_field(inner, field, are_required || field->required);
    }
}

static void check_object(Check check, const Schema *schema)
{
    static const char *const not_in_the_table[] = {"format",    "version", "cpu", "estimate",
                                                   "estimates", "loops",   NULL};
    check.unmatched = json_object();
    collect_properties(check.document, check.object, check.unmatched);
    check_members(check, schema, false);
    for (void *at = json_object_iter(check.unmatched); at;
         at = json_object_iter_next(check.unmatched, at))
        if (schema != &profile_schema ||
            !g_strv_contains(not_in_the_table, json_object_iter_key(at)))
            g_hash_table_add(check.faults, g_strdup_printf("From %s.properties, remove \"%s\"",
                                                           check.name, json_object_iter_key(at)));
    json_decref(check.unmatched);
}

static void the_schema_has_exactly_the_writers_keys(void **state)
{
    json_t *document = json_load_file("docs/profile.schema.json", JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(document);
    g_autoptr(GHashTable) faults = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    check_object((Check){document, document, "", .faults = faults}, &profile_schema);
    const json_t *loop = json_object_get(json_object_get(document, "definitions"), "loop");
    check_object((Check){document, loop, ".definitions.loop", .faults = faults}, &loop_schema);
    json_decref(document);
    g_autofree char **lines = (char **)g_hash_table_get_keys_as_array(faults, NULL);
    for (char **line = lines; *line; line++)
        fprintf(stderr, "%s\n", *line);
    if (*lines)
        fail_msg("docs/profile.schema.json differs from the key tables; change it as shown above");
}

/* A mistake here would otherwise show only as wrong numbers, or as a part that is lost on loading.
 */
static void every_part_is_well_formed(void **state)
{
    size_t counter_bytes = 0;
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++) {
        const ProfilePart *part = profile_part(id);
        assert_true(part->name && part->marker && g_str_has_prefix(part->option, "--"));
        assert_true(part->depends_on < id);
        for (size_t i = 0; i < part->counters.field_count; i++)
            assert_int_equal(part->counters.fields[i].type, FIELD_COUNT);
        counter_bytes += part->counters.field_count * sizeof(uint64_t);

        g_autoptr(Profile) saved = profile_new();
        saved->has[id] = saved->has[part->depends_on] = true;
        g_autoptr(GString) json = g_string_new(NULL);
        profile_to_json(saved, json);
        g_autoptr(Profile) loaded = sample_load(json->str, json->len, NULL);
        assert_non_null(loaded);
        if (memcmp(loaded->has, saved->has, sizeof saved->has) != 0)
            fail_msg("'%s' does not tell whether a profile has %s", part->marker, part->name);
    }
    assert_int_equal(counter_bytes, sizeof(Counters));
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
                                       cmocka_unit_test(every_part_is_well_formed),
                                       cmocka_unit_test(the_largest_profile_is_one_gibibyte)};
    return cmocka_run_group_tests_name("schema", tests, NULL, NULL);
}
