/* The scanner and the writer's strings, against Jansson, and gzip in pieces of any size. */
#include "reports/profile/json/gzip.h"
#include "reports/profile/json/scanner.h"
#include "tests/unit/reports/sample.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum { SEED = 1, ROUNDS = 100000 };

static uint32_t below(GRand *random, size_t limit)
{
    return (uint32_t)g_rand_int_range(random, 0, (gint32)limit);
}

/* Returns where the next element begins, if the value is in an array. */
static const char *assert_same(JsonScanner *scanner, const char *start, json_t *expected)
{
    static const JsonKind kinds[] = {
        [JSON_OBJECT] = JSON_KIND_OBJECT, [JSON_ARRAY] = JSON_KIND_ARRAY,
        [JSON_STRING] = JSON_KIND_STRING, [JSON_INTEGER] = JSON_KIND_INTEGER,
        [JSON_REAL] = JSON_KIND_REAL,     [JSON_TRUE] = JSON_KIND_TRUE,
        [JSON_FALSE] = JSON_KIND_FALSE,   [JSON_NULL] = JSON_KIND_NULL};
    JsonValue value = json_scanner_open(scanner, start);
    assert_int_equal(value.kind, kinds[json_typeof(expected)]);
    assert_int_equal(value.count, json_array_size(expected) + json_object_size(expected));
    assert_true(value.kind != JSON_KIND_INTEGER || value.integer == json_integer_value(expected));
    assert_true(value.kind != JSON_KIND_REAL || value.real == json_real_value(expected));
    assert_int_equal(g_strcmp0(json_scanner_string(scanner, &value), json_string_value(expected)),
                     0);
    assert_int_equal(json_scanner_member(scanner, &value, "no such key").kind, JSON_KIND_ABSENT);
    const char *next = json_first_element(&value), *key;
    for (size_t i = 0; i < json_array_size(expected); i++)
        next = assert_same(scanner, next, json_array_get(expected, i));
    json_t *member;
    json_object_foreach(expected, key, member)
    {
        const JsonValue found = json_scanner_member(scanner, &value, key);
        assert_int_not_equal(found.kind, JSON_KIND_ABSENT);
        assert_same(scanner, found.start, member);
    }
    json_scanner_close(scanner, &value);
    return json_next_element(&value);
}

/* Returns whether the text is valid. */
static bool assert_agrees(const GString *text)
{
    /* The copy has no spare room, so that a sanitizer sees a read beyond its end. */
    g_autofree char *copy = g_memdup2(text->str, text->len + 1);
    /* Jansson overlooks a zero byte after a number or a word, which JSON does not allow. */
    g_autoptr(json_t) expected =
        strlen(copy) < text->len
            ? NULL
            : json_loadb(copy, text->len, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    g_autoptr(JsonScanner) scanner = json_scanner_new(copy, text->len);
    JsonValue root;
    if (json_scanner_check(scanner, &root, NULL) != (expected != NULL))
        fail_msg("Jansson %s %s", expected ? "accepts" : "refuses", g_strescape(copy, NULL));
    if (expected)
        assert_same(scanner, root.start, expected);
    return expected;
}

static void mutated_texts_read_as_in_jansson(void **state)
{
    static const char *const texts[] = {
        "{\"a\":1,\"b\":[true,false,null],\"\\u0063\":{\"a\":{},\"\":[]},\"ab\":[{\"a\":-0}]}",
        " [ 0 , -1.5e+3 ,\t1E-400,\r\n1e308, 10.0 ] ",
        "[9223372036854775807,-9223372036854775808,1844674407370955161]",
        "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u0001\\ud83d\\uDE00\\uffff\"",
        "{\"é計😀\x7f\":\"\xed\x9f\xbf\xf4\x8f\xbf\xbf\xef\xbf\xbe\xe0\xa0\x80\"}",
        "7",
    };
    static const char bytes[] = "{}[]\",:\\ \n\f-+.eE0189abcdu\x80\xa0\xbf\xc0\xed\xf4";
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    uint32_t valid = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) text = g_string_new(texts[below(random, G_N_ELEMENTS(texts))]);
        for (uint32_t count = 1 + below(random, 3); count > 0 && text->len > 0; count--) {
            const uint32_t at = below(random, text->len), action = below(random, 10);
            if (action == 0)
                g_string_truncate(text, at);
            else if (action < 7)
                g_string_erase(text, at, 1);
            if (action > 2)
                g_string_insert_c(text, at,
                                  (char)(below(random, 4)
                                             ? (uint8_t)bytes[below(random, sizeof bytes)]
                                             : below(random, 256)));
        }
        valid += assert_agrees(text);
    }
    assert_in_range(valid, ROUNDS / 20, ROUNDS / 2);
}

static void nesting_is_bounded(void **state)
{
    static const uint32_t depths[] = {2047, 2048, 1000000};
    for (size_t i = 0; i < G_N_ELEMENTS(depths); i++) {
        g_autofree char *open = g_strnfill(depths[i], '['), *close = g_strnfill(depths[i], ']');
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%s1%s", open, close);
        assert_int_equal(assert_agrees(text), depths[i] < 2048); /* The number is a level too. */
    }
}

static void a_duplicate_is_found_among_any_number_of_keys(void **state)
{
    for (uint32_t count = 1; count < 300; count++) {
        g_autoptr(GString) text = g_string_new("{");
        for (uint32_t i = 0; i < count; i++)
            g_string_append_printf(text, "\"k%u\":%u,", i, i);
        g_string_append_printf(text, "\"\\u006a%u\":0}", count / 2);
        assert_true(assert_agrees(text));
        g_string_replace(text, "u006a", "u006b", 1); /* This turns the j into a k. */
        assert_false(assert_agrees(text));
    }
}

static void a_fault_has_its_line_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"[1,\n2,\n", "line 3: the text ends too soon"},
        {"[1\n2]", "line 2: expected ',' or ']'"},
        {"{\"\\u001b\":1,\n\"\\u001B\":2}", "line 2: duplicate key \"\\033\""},
        {"9223372036854775808", "line 1: integer too large for 64 bits"},
        {"\"\\u0000\"", "line 1: invalid escape in a string"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(JsonScanner) scanner = json_scanner_new(cases[i][0], strlen(cases[i][0]));
        g_autoptr(GError) error = NULL;
        assert_false(json_scanner_check(scanner, &(JsonValue){0}, &error));
        assert_string_equal(error->message, cases[i][1]);
    }
}

static void strings_are_quoted_as_in_jansson(void **state)
{
    g_autoptr(GString) name = g_string_new(NULL);
    /* The name is longer than the writer's buffer. */
    for (uint32_t i = 0; i < 100000; i++)
        g_string_append_unichar(name, 1 + i % 300);
    g_autoptr(Profile) profile = sample_profile();
    sample_add_function(profile, name->str, 1);
    g_autofree char *json = sample_screen(profile, "json");
    g_autoptr(json_t) string = json_string(name->str);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    assert_non_null(strstr(json, quoted));
    free(quoted);
}

/* Takes ownership of `gzip`. Returns NULL if it fails. */
static GString *convert(Gzip *gzip, const char *data, size_t size, size_t piece)
{
    g_autoptr(Gzip) owned = gzip;
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t done = 0; done < size; done += piece)
        if (!gzip_convert(owned, data + done, MIN(piece, size - done), out, NULL))
            return NULL;
    return gzip_convert(owned, "", 0, out, NULL) ? g_steal_pointer(&out) : NULL;
}

static void gzip_takes_pieces_of_any_size(void **state)
{
    /* Noise does not shrink, and a run of one byte grows to many buffers from a small piece. */
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < 400000; i++)
        g_string_append_c(text, i < 100000 ? (char)below(random, 256) : 'a');
    for (size_t piece = 1; piece <= 1000000; piece *= 100) {
        g_autoptr(GString) packed = convert(gzip_new_compressor(), text->str, text->len, piece);
        g_autoptr(GString) back = convert(gzip_new_decompressor(), packed->str, packed->len, piece);
        assert_true(back && g_string_equal(back, text));
    }
}

static void gzip_that_is_cut_anywhere_is_refused(void **state)
{
    g_autoptr(GString) packed = convert(gzip_new_compressor(), "some text", 9, 9);
    for (size_t size = 0; size < packed->len; size++)
        assert_null(convert(gzip_new_decompressor(), packed->str, size, 7));
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutated_texts_read_as_in_jansson),
        cmocka_unit_test(nesting_is_bounded),
        cmocka_unit_test(a_duplicate_is_found_among_any_number_of_keys),
        cmocka_unit_test(a_fault_has_its_line_and_cause),
        cmocka_unit_test(strings_are_quoted_as_in_jansson),
        cmocka_unit_test(gzip_takes_pieces_of_any_size),
        cmocka_unit_test(gzip_that_is_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests_name("json_text", tests, NULL, NULL);
}
