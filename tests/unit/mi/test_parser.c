#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "mi/parser.h"

static MiRecord *parse(const char *line)
{
    return mi_parse(line, strlen(line));
}

static void reads_a_stop(void **state)
{
    g_autoptr(MiRecord) record =
        parse("*stopped,reason=\"breakpoint-hit\",frame={addr=\"0x0000000000401160\",func=\"??\","
              "args=[]},thread-id=\"12\",stopped-threads=[\"12\"]\r\n");
    assert_true(mi_record_is(record, MI_EXEC, "stopped"));
    assert_string_equal(mi_text(&record->results, "reason"), "breakpoint-hit");
    uint64_t number = 0;
    assert_true(mi_number(mi_member(&record->results, "frame"), "addr", &number));
    assert_int_equal(number, 0x401160);
    assert_true(mi_number(&record->results, "thread-id", &number));
    assert_int_equal(number, 12);
    assert_string_equal(mi_member(&record->results, "stopped-threads")->first->text, "12");
    assert_false(mi_number(&record->results, "reason", &number));
    assert_null(mi_text(mi_member(&record->results, "absent"), "addr"));
}

static void reads_tokens_and_every_kind(void **state)
{
    static const struct {
        const char *line;
        MiKind kind;
        uint64_t token;
        const char *text;
    } cases[] = {
        {"42^done", MI_RESULT, 42, "done"},
        {"+download,{section=\".text\"}", MI_STATUS, 0, "download"},
        {"=thread-created,id=\"1\"", MI_NOTIFY, 0, "thread-created"},
        {"~\"a\\tb\\n\\e\\\\\\\"\"", MI_CONSOLE, 0, "a\tb\n\033\\\""},
        {"@\"out\"", MI_TARGET, 0, "out"},
        {"&\"\\342\\232\\2401\"", MI_LOG, 0, "\342\232\2401"},
        {"(gdb) ", MI_PROMPT, 0, "(gdb)"},
        {"warning: no", MI_TEXT, 0, "warning: no"},
        {"7^done,a=\"cut", MI_TEXT, 0, "7^done,a=\"cut"},
        {"", MI_TEXT, 0, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MiRecord) record = parse(cases[i].line);
        assert_int_equal(record->kind, cases[i].kind);
        assert_int_equal(record->token, cases[i].token);
        assert_string_equal(record->text, cases[i].text);
    }
}

static void tolerates_unnamed_values(void **state)
{
    g_autoptr(MiRecord) record =
        parse("^done,bkpt={number=\"1\",script={\"silent\",\"go\"}},{number=\"1.1\"}");
    assert_true(mi_record_is(record, MI_RESULT, "done"));
    const MiValue *breakpoint = mi_member(&record->results, "bkpt");
    assert_string_equal(mi_member(breakpoint, "script")->first->next->text, "go");
    assert_string_equal(mi_text(breakpoint->next, "number"), "1.1");
}

static void refuses_endless_nesting(void **state)
{
    g_autofree char *brackets = g_strnfill(1000000, '[');
    g_autofree char *line = g_strconcat("^done,a=", brackets, NULL);
    g_autoptr(MiRecord) record = parse(line);
    assert_int_equal(record->kind, MI_TEXT);
}

/* Writes a random value to `line`, and what a walk of its tree should see to `walk`. */
static void generate(GRand *random, uint32_t depth, GString *line, GString *walk)
{
    if (g_rand_boolean(random)) {
        const int32_t name = g_rand_int_range(random, 0, 100);
        g_string_append_printf(line, "n-%d=", name);
        g_string_append_printf(walk, "n-%d:", name);
    }
    if (depth == 0 || g_rand_boolean(random)) {
        char text[12] = {0};
        for (int32_t i = g_rand_int_range(random, 0, sizeof text); i-- > 0;)
            text[i] = (char)g_rand_int_range(random, 1, 256);
        g_autofree char *quoted = mi_quote(text);
        g_string_append(line, quoted);
        g_string_append_printf(walk, "<%s>", text);
        return;
    }
    const char *brackets = g_rand_boolean(random) ? "{}" : "[]";
    g_string_append_c(line, brackets[0]);
    g_string_append_c(walk, '(');
    for (int32_t left = g_rand_int_range(random, 0, 5); left > 0; left--) {
        generate(random, depth - 1, line, walk);
        g_string_append(line, left > 1 ? "," : "");
    }
    g_string_append_c(line, brackets[1]);
    g_string_append_c(walk, ')');
}

static void walk_values(const MiValue *value, GString *walk)
{
    for (; value; value = value->next) {
        if (value->name)
            g_string_append_printf(walk, "%s:", value->name);
        if (value->text) {
            g_string_append_printf(walk, "<%s>", value->text);
            continue;
        }
        g_string_append_c(walk, '(');
        walk_values(value->first, walk);
        g_string_append_c(walk, ')');
    }
}

static void random_trees_come_back_whole_and_cut_ones_as_text(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t round = 0; round < 3000; round++) {
        g_autoptr(GString) line = g_string_new("^done,");
        g_autoptr(GString) expected = g_string_new(NULL);
        g_autoptr(GString) seen = g_string_new(NULL);
        generate(random, 4, line, expected);
        g_autoptr(MiRecord) record = mi_parse(line->str, line->len);
        walk_values(record->results.first, seen);
        assert_string_equal(seen->str, expected->str);

        /* An exact copy lets the sanitizer see a read past the end. */
        const size_t length = (size_t)g_rand_int_range(random, 6, (int32_t)line->len);
        g_autofree char *cut = g_memdup2(line->str, length);
        g_autoptr(MiRecord) broken = mi_parse(cut, length);
        assert_int_equal(broken->kind, MI_TEXT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_stop),
        cmocka_unit_test(reads_tokens_and_every_kind),
        cmocka_unit_test(tolerates_unnamed_values),
        cmocka_unit_test(refuses_endless_nesting),
        cmocka_unit_test(random_trees_come_back_whole_and_cut_ones_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
