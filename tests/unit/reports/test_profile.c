/* The profile's sums, and its JSON both ways. */
#include "reports/profile/json/read.h"
#include "tests/unit/reports/sample.h"

#include <jansson.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static char *sample_json(void)
{
    g_autoptr(Profile) profile = sample_profile();
    return sample_screen(profile, "json");
}

static char *edited_json(const char *old, const char *new)
{
    g_autofree char *json = sample_json();
    GString *text = g_string_new(json);
    assert_int_equal(g_string_replace(text, old, new, 1), 1);
    return g_string_free(text, false);
}

static void assert_loads_as(const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = sample_load(text, strlen(text), &error);
    assert_string_equal(error ? error->message : "", "");
    g_autofree char *saved = sample_screen(profile, "json");
    assert_string_equal(saved, expected);
}

static void assert_refused(const char *text, size_t size, const char *cause)
{
    g_autoptr(GError) error = NULL;
    assert_null(sample_load(text, size, &error));
    assert_contains(error->message, "profile.json");
    assert_contains(error->message, cause);
}

static void sums_follow_from_the_instructions(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    profile_derive(profile); /* a second time, which must add nothing */
    const Cost totals = {4005, {2002, 65, 16016, 72}, 1000, 999, 1000};
    assert_memory_equal(&profile->totals, &totals, sizeof totals);
    assert_int_equal(ROW(profile->functions, ProfileFunction, 0)->self.instructions, 4003);
    assert_int_equal(ROW(profile->functions, ProfileFunction, 1)->self.traffic.stores, 64);
    /* xor once and movsd 1,000 times; then the classes of 1,000, by name */
    assert_string_equal(ROW(profile->classes, ProfileCount, 0)->name, "move");
    assert_int_equal(ROW(profile->classes, ProfileCount, 0)->count, 1001);
    assert_string_equal(ROW(profile->classes, ProfileCount, 1)->name, "branch");
    assert_int_equal(profile->opcodes->len, 8); /* nine instructions, two of them ret */
    assert_int_equal(profile->operations->len, 2);
}

static void the_fixed_keys_have_their_shape(void **state)
{
    g_autofree char *json = sample_json();
    assert_contains(json, "{\n  \"format\": \"stepcount-profile\",\n  \"version\": 1,\n"
                          "  \"complete\": true,\n");
    assert_contains(json, "\"totals\": {\"instructions\":4005,\"loads\":2002,\"stores\":65,"
                          "\"bytes_read\":16016,\"bytes_written\":72,\"branches\":1000,"
                          "\"branches_taken\":999,\"flops\":1000}");
    assert_contains(json, "\n    {\"op\":\"mul\",\"type\":\"f64\",\"count\":1000}\n");
    assert_contains(json, "{\"name\":\"ret\",\"count\":2}");
    assert_contains(json, "{\"name\":\"product\",\"module\":0,\"file\":0,\"line\":2,"
                          "\"instructions\":4003,");
    assert_contains(json, "\"address\":\"0xffff800000010000\",\"size\":8000,\"loads\":1000,"
                          "\"stores\":0,\"bytes_read\":8000,\"bytes_written\":0,");
}

static void saving_what_was_loaded_changes_nothing(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    sample_add_function(profile, SAMPLE_ODD_NAME "\xff計", (UINT64_C(1) << 62) + 1);
    profile->complete = false;
    profile->incomplete_reason = "interrupted";
    g_ptr_array_add(profile->notes, (gpointer) "A note.");
    profile_derive(profile);
    g_autofree char *json = sample_screen(profile, "json");
    assert_contains(json, "\ufffd計");
    assert_contains(json, "\"count\":4611686018427387905");
    assert_loads_as(json, json);
}

static void parts_not_recorded_have_no_keys(void **state)
{
    for (uint32_t parts = 0; parts < 8; parts++) {
        g_autoptr(Profile) profile = profile_new();
        profile->has[PART_CALLS] = parts & 1;
        profile->has[PART_ADDRESSES] = parts & 2;
        profile->has[PART_HEAP] = parts & 4;
        APPEND(profile->functions, ProfileFunction, "f", PROFILE_NONE, .file = PROFILE_NONE);
        g_autofree char *json = sample_screen(profile, "json");
        assert_int_equal(strstr(json, "\"inclusive\"") != NULL, profile->has[PART_CALLS]);
        assert_int_equal(strstr(json, "\"globals\"") != NULL, profile->has[PART_ADDRESSES]);
        assert_int_equal(strstr(json, "\"allocations\"") != NULL, profile->has[PART_HEAP]);
        assert_loads_as(json, json);
    }
}

static void layout_and_unknown_keys_make_no_difference(void **state)
{
    g_autofree char *json = sample_json();
    g_autoptr(json_t) tree = json_loads(json, 0, NULL);
    json_object_set_new(tree, "not_yet_invented", json_array());
    json_object_set_new(json_object_get(tree, "totals"), "not_yet_invented", json_integer(7));
    json_object_set_new(json_object_get(tree, "totals"), "flops", json_real(1e3));
    char *indented = json_dumps(tree, JSON_INDENT(4) | JSON_SORT_KEYS);
    g_autoptr(GString) text = g_string_append(g_string_new("\xef\xbb\xbf"), indented);
    free(indented);
    g_string_replace(text, "\n", "\r\n", 0);
    assert_loads_as(text->str, json);
}

static void the_fixed_keys_are_enough(void **state)
{
    const char *json =
        "{\"format\": \"stepcount-profile\", \"version\": 1, \"complete\": true,"
        " \"engine\": \"step\", \"arch\": \"x86-64\", \"calls\": 1, \"totals\": {"
        " \"instructions\": 8, \"loads\": 2, \"stores\": 0, \"bytes_read\": 16,"
        " \"bytes_written\": 0, \"branches\": 0, \"branches_taken\": 0, \"flops\": 4},"
        " \"opcodes\": [{\"name\": \"mulsd\", \"count\": 8}], \"operations\": [],"
        " \"functions\": [{\"name\": \"kernel\", \"instructions\": 8}], \"allocations\": ["
        " {\"size\": 64, \"loads\": 2, \"stores\": 0, \"bytes_read\": 16, \"bytes_written\": 0}]}";
    g_autoptr(Profile) profile = sample_load(json, strlen(json), NULL);
    assert_non_null(profile);
    g_autofree char *text = sample_screen(profile, "text");
    assert_contains(text, "FLOPs per byte  0.250"); /* 4 / 16 */
    assert_contains(text, "kernel");
    assert_contains(text, "64      2       0  100.0%");
}

static void other_files_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"\xef\xbb\xbf \r\n", "is empty"},
        {"\177ELF", "not valid JSON"},
        {"hello", "not valid JSON"},
        {"{\"a\": 1 2}", "not valid JSON"},
        {"[1]", "is JSON, but not a stepcount profile"},
        {"{\"format\": \"other\"}", "is JSON, but not a stepcount profile"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);

    g_autoptr(GError) error = NULL;
    assert_null(profile_load("no/such.json", &error));
    assert_contains(error->message, "no/such.json");
    assert_contains(error->message, "No such file");
}

static void damage_is_named(void **state)
{
    static const char *const cases[][3] = {
        {"\"version\": 1", "\"version\": 2", "version 2 profile"},
        {"\"version\": 1", "\"version\": \"1\"", ".version is"},
        {"\"complete\": true", "\"complete\": 1", ".complete is neither true nor false"},
        {"\"engine\": \"step\"", "\"engine\": null", ".engine is not a string"},
        {"\"totals\"", "\"sums\"", ".totals is missing"},
        {"\"loads\":2002", "\"loads\":-1", ".totals.loads is negative"},
        {"\"loads\":2002", "\"loads\":\"2002\"", ".totals.loads is not a number"},
        {"\"loads\":2002", "\"loads\":2.5", ".totals.loads is not an exact whole number"},
        {"\"loads\":2002", "\"loads\":1e17", ".totals.loads is not an exact whole number"},
        {"\"loads\":2002", "\"loads\":2002,\"loads\":1", "duplicate"},
        {"\"notes\": []", "\"notes\": [3]", ".notes[0] is not a string"},
        {"\"vdso_calls\": []", "\"vdso_calls\": {}", ".vdso_calls is not an array"},
        {"\"vdso_calls\": []", "\"vdso_calls\": [1]", ".vdso_calls[0] is not an object"},
        {"\"0x1102\"", "4354", ".instructions[1].offset is not a hexadecimal string"},
        {"\"module\":1", "\"module\":2", ".functions[1].module is out of range"},
        {"\"to\":1", "\"to\":9", ".jumps[0].to is out of range"},
        {"\"modules\"", "\"renamed\"", ".functions[0].module is out of range"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *json = edited_json(cases[i][0], cases[i][1]);
        assert_refused(json, strlen(json), cases[i][2]);
    }
}

static void a_cut_anywhere_is_refused(void **state)
{
    g_autofree char *json = edited_json("two words", "計\\u001b\\\"");
    /* The start has every kind of token. The final newline is not needed. */
    for (size_t size = 1; size < strlen(json) - 1; size += size < 600 ? 1 : 37)
        assert_refused(json, size, "or not a whole one");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_follow_from_the_instructions),
        cmocka_unit_test(the_fixed_keys_have_their_shape),
        cmocka_unit_test(saving_what_was_loaded_changes_nothing),
        cmocka_unit_test(parts_not_recorded_have_no_keys),
        cmocka_unit_test(layout_and_unknown_keys_make_no_difference),
        cmocka_unit_test(the_fixed_keys_are_enough),
        cmocka_unit_test(other_files_are_refused),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(a_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests_name("profile", tests, NULL, NULL);
}
