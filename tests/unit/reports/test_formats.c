/* Which tables are shown, and how each format shows them. */
#include "reports/util/display.h"
#include "tests/unit/reports/sample.h"

static const char *const table_formats[] = {"text", "csv", "markdown"};

static void assert_fits(const char *text, uint32_t width, uint32_t height)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    assert_in_range(g_strv_length(lines), 1, height);
    for (char **line = lines; *line; line++)
        if (display_width(*line) > width)
            fail_msg("wider than %u: %s", width, *line);
}

static void the_default_screen(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    g_autofree char *text = sample_screen(profile, "text");
    assert_fits(text, 100, 60);
    assert_contains(text, "  Instructions    4,005     Stores             65 ");
    assert_contains(text, "Operations by type\n"
                          "  Operation    i64    f64  Total  Share\n"
                          "  add        1,000         1,000  50.0%\n"
                          "  mul               1,000  1,000  50.0%\n");
    assert_contains(text, "Instruction classes  ");
    assert_contains(text, "  Opcodes\n");
    assert_true(g_str_has_prefix(text, "Findings\n"));
    assert_contains(text, "  50.0% of the instructions are on one line  app.c:3   --table lines\n");
    assert_contains(text, "More with --annotate or --table");
    assert_true(g_str_has_suffix(text, " untouched\n"));
    assert_lacks(text, "Threads");
    assert_lacks(text, "System calls");
    assert_lacks(text, " \n");

    APPEND(profile->threads, ProfileThread, .number = 2);
    APPEND(profile->system_calls, ProfileCount, "write", 3);
    g_autofree char *busier = sample_screen(profile, "text");
    assert_contains(busier, "Threads");
    assert_contains(busier, "System calls");
}

static void cut_lists_say_so_and_keep_what_is_unknown(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    sample_add_function(profile, "odd", 1)->class = "unclassified";
    profile_derive(profile);
    g_autofree char *text =
        sample_render(profile, "text", (ReportOptions){.tables = TABLES("classes"), .top = 1});
    /* The six that are hidden have 4,006 - 1,001 - 1 = 3,004 instructions. */
    assert_string_equal(text, "Instruction classes\n"
                              "  Class         Count  Share\n"
                              "  move          1,001  25.0%\n"
                              "  unclassified      1  <0.1%\n"
                              "  ... 6 more (75.0%); --top 0 shows all\n");
    for (size_t i = 0; i < G_N_ELEMENTS(table_formats); i++) {
        g_autofree char *operations = sample_table(profile, table_formats[i], "operations");
        assert_contains(operations, "1 unclassified instruction ran");
    }
}

static void caveats_reach_every_format(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    profile->complete = false;
    profile->incomplete_reason = "stopped by Ctrl-C";
    profile->uncounted_threads = 2;
    g_ptr_array_add(profile->notes, (gpointer) "A child was not followed.");
    for (size_t i = 0; i < G_N_ELEMENTS(table_formats); i++) {
        g_autofree char *screen = sample_screen(profile, table_formats[i]);
        assert_contains(screen, "stopped by Ctrl-C");
        assert_contains(screen, "2 threads ran uncounted");
        assert_contains(screen, "A child was not followed.");
        g_autofree char *empty = sample_table(profile, table_formats[i], "syscalls");
        assert_contains(empty, "stopped by Ctrl-C");
    }
    g_autofree char *csv = sample_table(profile, "csv", "operations");
    assert_string_equal(csv, "op,type,count,percent,incomplete\n"
                             "add,i64,1000,50.0000,stopped by Ctrl-C\n"
                             "mul,f64,1000,50.0000,stopped by Ctrl-C\n");
}

static void a_table_not_recorded_names_the_option(void **state)
{
    g_autoptr(Profile) profile = profile_new();
    for (size_t i = 0; i < G_N_ELEMENTS(table_formats); i++) {
        profile->has[PART_ADDRESSES] = true;
        g_autofree char *no_heap = sample_table(profile, table_formats[i], "sites");
        assert_contains(no_heap, "not recorded; run again without --no-heap");
        profile->has[PART_ADDRESSES] = false;
        g_autofree char *counts_only = sample_table(profile, table_formats[i], "memory");
        assert_contains(counts_only, "not recorded; run again without --counts-only");
    }
}

static void unknown_names_list_the_known(void **state)
{
    g_autoptr(GError) format = NULL;
    assert_null(report_format_find("xml", &format));
    assert_string_equal(format->message, "no format 'xml'; choose from text, csv, markdown, html, "
                                         "json, callgrind, dhat, folded, dot");
    g_autoptr(GError) table = NULL;
    assert_false(report_check_tables(TABLES("lines", "line"), &table));
    assert_contains(table->message, "no table 'line'; choose from findings, summary, ");

    g_autofree char *names = report_table_names();
    g_auto(GStrv) each = g_strsplit(names, ", ", -1);
    assert_true(report_check_tables((const char *const *)each, NULL));
    assert_true(report_check_tables(NULL, NULL));
}

static void several_tables_share_one_csv_header(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    g_autofree char *csv = sample_render(
        profile, "csv",
        (ReportOptions){.tables = TABLES("classes", "operations", "classes"), .top = 1});
    assert_string_equal(csv, "table,name,count,percent,op,type\n"
                             "classes,move,1001,24.9938,,\n"
                             "operations,,1000,50.0000,add,i64\n"
                             "operations,,1000,50.0000,mul,f64\n");
}

static void names_stay_text(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    sample_add_function(profile, SAMPLE_ODD_NAME, 1);
    sample_add_function(profile, "std::thread::join<a*>", 1);
    profile_derive(profile);
    g_autofree char *text = sample_table(profile, "text", "functions");
    assert_contains(text, "  =a\"b'`c`\\n@d_^$%s#\\n<&|\\x1b[\n");
    g_autofree char *csv = sample_table(profile, "csv", "functions");
    assert_contains(csv, "\n\"'=a\"\"b'`c`\\n@d_^$%s#\\n<&|\\x1b[\",1,");
    g_autofree char *markdown = sample_table(profile, "markdown", "functions");
    assert_contains(markdown, "| =a\"b'\\`c\\`\\\\n\\@d\\_^\\$%s\\#\\\\n\\<\\&\\|\\\\x1b\\[ |\n");
    assert_contains(markdown, "| `std::thread::join<a*>` |\n");
}

static void namesakes_are_told_apart(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    sample_add_function(profile, "product", 1);
    APPEND(profile->files, ProfileFile, .path = "/other/app.c");
    profile_derive(profile);
    g_autofree char *text = sample_table(profile, "text", "functions");
    assert_contains(text, "product [/src/app.c:2]\n");
    assert_contains(text, "product [libc.so.6]\n");
}

static void wide_characters_align(void **state)
{
    g_autoptr(Profile) profile = profile_new();
    APPEND(profile->opcodes, ProfileCount, "計算", 3);
    APPEND(profile->opcodes, ProfileCount, "e\u0301", 1);
    g_autofree char *text = sample_table(profile, "text", "opcodes");
    assert_contains(text, "  Opcode  Count  Share\n"
                          "  計算        3  75.0%\n"
                          "  e\u0301           1  25.0%\n");
}

static void long_names_and_large_counts_fit(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    g_autofree char *name = g_strnfill(5000, 'x');
    ProfileInstruction *instruction = sample_add_function(profile, name, 100000000000);
    static const char *const types[] = {"i8", "i16", "i32", "i64", "f32", "f64"};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        sample_add_operation(instruction, "add", types[i], 100000000000);
    profile_derive(profile);
    ReportOptions options = {.tables = TABLES("all"), .annotate = true, .width = 80};
    g_autofree char *text = sample_render(profile, "text", options);
    assert_fits(text, 80, 200);
    assert_contains(text, "  add        i64   100,000,001,000");
    assert_contains(text, "No room for Loads, Stores, FLOPs");
    options.width = 0;
    g_autofree char *whole = sample_render(profile, "text", options);
    assert_contains(whole, name);
    assert_lacks(whole, "No room");
}

static void source_goes_above_where_it_cannot_go_beside(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    ReportOptions options = {.tables = TABLES("annotate"), .top = 1, .width = 100};
    g_autofree char *wide = sample_render(profile, "text", options);
    assert_contains(wide, "0x1102  movsd xmm0, [rdi + rax*8]  app.c:4  p = a[i] * b[i];\n"
                          "  1,000  1,000                 0x1107  mulsd xmm0, [rsi + rax*8]\n");
    assert_contains(wide, "99.9%  0x110f  jne 0x1102 <app.c:4>\n");
    assert_contains(wide, "0x1118  call 0x9000 <memset>  ");
    assert_contains(wide, "... 7 bytes not run\n");
    assert_contains(wide, "... 1 more function; --top 0 shows all\n");
    options.width = 70;
    g_autofree char *narrow = sample_render(profile, "text", options);
    assert_contains(narrow, "\n  app.c:4  p = a[i] * b[i];\n  1,000  1,000  ");
    g_autofree char *markdown = sample_render(profile, "markdown", options);
    assert_contains(markdown, "| 1,000 | 0 | 0 | 99.9% | 0x110f | `jne 0x1102 <app.c:4>` |  |\n");
}

static void colour_changes_nothing_else(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    g_autofree char *plain = sample_screen(profile, "text");
    g_autofree char *coloured =
        sample_render(profile, "text", (ReportOptions){.top = -1, .width = 100, .colour = true});
    assert_contains(coloured, "\033[1mOpcodes\033[0m\n");
    g_autoptr(GRegex) codes = g_regex_new("\033\\[[0-9;]+m", 0, 0, NULL);
    g_autofree char *stripped = g_regex_replace_literal(codes, coloured, -1, 0, "", 0, NULL);
    assert_string_equal(stripped, plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_screen),
        cmocka_unit_test(cut_lists_say_so_and_keep_what_is_unknown),
        cmocka_unit_test(caveats_reach_every_format),
        cmocka_unit_test(a_table_not_recorded_names_the_option),
        cmocka_unit_test(unknown_names_list_the_known),
        cmocka_unit_test(several_tables_share_one_csv_header),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(namesakes_are_told_apart),
        cmocka_unit_test(wide_characters_align),
        cmocka_unit_test(long_names_and_large_counts_fit),
        cmocka_unit_test(source_goes_above_where_it_cannot_go_beside),
        cmocka_unit_test(colour_changes_nothing_else),
    };
    return cmocka_run_group_tests_name("formats", tests, NULL, NULL);
}
