/* The tables of the further analyses. The numbers are in sample_analyses.c. */
#include "tests/unit/reports/sample.h"

#include <string.h>

#define STRIDE(profile, index) ROW((profile)->objects.strides, ProfileStride, index)

#define assert_shown(profile, format, table, part)                                                 \
    do {                                                                                           \
        g_autofree char *shown = sample_table(profile, format, table);                             \
        assert_contains(shown, part);                                                              \
    } while (0)

static void caches_and_branches(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    /* 2 / 4,005; 500 / 2,067; 253 / (2 + 500) */
    assert_shown(profile, "csv", "cache",
                 "name,size,ways,line_size,accesses,misses,miss_percent,store_misses\n"
                 "I1,32768,8,64,4005,2,0.0499,\nD1,32768,8,64,2067,500,24.1896,1\n"
                 "LL,8388608,16,64,502,253,50.3984,1\n");
    assert_shown(profile, "csv", "misses", "line\n374,74.5020,374,125,0,1000,\"mulsd");
    assert_shown(profile, "csv", "branches",
                 "\nconditional,1000,10,1.0000\nindirect,1,1,100.0000\n");
    /* 10 of 11 */
    assert_shown(profile, "csv", "mispredicts",
                 "source\n10,90.9091,1000,1.0000,99.9000,conditional,jne 0x1102,product,");
    assert_shown(profile, "csv", "mispredicts", "\n1,9.0909,1,100.0000,,indirect,call 0x9000,");
}

static void misses_follow_the_columns_of_a_plain_run(void **state)
{
    static const char *const endings[][2] = {
        {"summary", ",10080,252,2,500,253,10,1"},
        {"functions", ",499,11,251,1,10,1"},
        {"lines", ",0,10,1,1,10,0"},
        {"annotate", ",0,0,1,1,0,0"},
        {"memory", ",499,250"},
        {"globals", ",1,1"},
        {"allocations", ",125,125"},
        {"sites", ",499,250"},
    };
    g_autoptr(Profile) plain = sample_profile(), analysed = sample_analysed();
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *before = sample_table(plain, "csv", endings[i][0]);
        g_autofree char *after = sample_table(analysed, "csv", endings[i][0]);
        g_auto(GStrv) old = g_strsplit(before, "\n", 3), new = g_strsplit(after, "\n", 3);
        assert_true(g_str_has_prefix(new[0], old[0]));
        assert_contains(new[0] + strlen(old[0]), "d1_misses");
        g_autofree char *expected = g_strconcat(old[1], endings[i][1], NULL);
        assert_string_equal(new[1], expected);
    }
}

static void misses_are_the_last_to_give_way(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    g_autofree char *text = sample_render(
        profile, "text", (ReportOptions){.tables = TABLES("annotate"), .top = 1, .width = 80});
    assert_contains(text, "  Count  D1 misses  Mispredicts  Taken  Offset  Instruction\n");
    assert_contains(text, "No room for Loads, Stores, LL misses, I1 misses");
}

static void what_was_not_recorded_is_named_only_on_request(void **state)
{
    static const char *const options[][2] = {
        {"cache", "with --cache"},
        {"branches", "with --branch"},
        {"layout", "with --fields"},
        {"strides", "with --cache, --fields, --tlb, --sharing or --reuse"}};
    g_autoptr(Profile) plain = sample_profile(), analysed = sample_analysed();
    g_autofree char *all = sample_table(plain, "text", "all"),
                    *screen = sample_screen(plain, "text");
    assert_lacks(all, "not recorded");
    assert_lacks(screen, "misses");
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const ReportOptions named = {report_format_find("text", NULL), TABLES(options[i][0])};
        g_autoptr(GError) error = NULL;
        assert_true(report_check_recorded(&named, analysed->has, NULL));
        assert_false(report_check_recorded(&named, plain->has, &error));
        assert_true(g_str_has_suffix(error->message, options[i][1]));
    }
    g_autofree char *full = sample_screen(analysed, "text");
    assert_contains(full, "Working set     10,080 bytes in 252 cache lines of 64 bytes\n");
    assert_contains(full, "Layout of struct item\n");
    assert_true(g_str_has_suffix(full, " advice\n"));
}

static void objects_go_by_name_and_place(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    assert_shown(profile, "csv", "objects",
                 "ll_misses\n1000,48.3793,1000,0,8000,125,heap,b  "
                 "app.c:12,,b,1,8000,main,/src/app.c,12,374,125\n");
    assert_shown(profile, "csv", "objects", ",stack,(rest of stack),");
    assert_shown(profile, "csv", "types", ",app.c:12,struct item,received by a at app.c:12\n");
    assert_shown(profile, "text", "types", "'app.c:12=struct NAME'");

    ROW(profile->objects.rows, ProfileObject, 0)->name = "b";
    assert_shown(profile, "text", "strides", "walks b [app.c:12] with");
    ProfileObject *b = ROW(profile->objects.rows, ProfileObject, 1), *t = b + 1;
    b->name = t->name = NULL;
    b->frame.line = t->frame.line = 0;
    assert_shown(profile, "csv", "objects", ",heap,app+0x1200,");
    assert_shown(profile, "csv", "objects", ",globals,(rest of globals)  app,");
}

static void strides_have_their_shares(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    /* 600 of the strides' 2,065 accesses and of mulsd's 1,000; 370 of 500 misses */
    assert_shown(profile, "csv", "strides", "ll_misses\n600,29.0557,60.0000,true,-3200,load,b,");
    assert_shown(profile, "csv", "strides", ",/src/app.c,4,370,74.0000,121\n");
    assert_shown(profile, "csv", "strides", "\n400,19.3705,40.0000,false,,load,b,");
    /* 370 / 374 */
    assert_shown(profile, "csv", "patterns", "\nb,true,-3200,600,1000,60.0000,370,374,98.9305\n");
}

static void the_headline_sums_a_line(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    assert_shown(profile, "text", "strides",
                 "74.0% of D1 misses: app.c:4 walks b with stride -3,200\n");
    STRIDE(profile, 0)->object = 1;
    STRIDE(profile, 0)->stride = -3200;
    assert_shown(profile, "text", "strides",
                 "98.8% of D1 misses: app.c:4 walks b with"); /* 370 + 124 */
    STRIDE(profile, 6)->misses.d1 = 495;
    assert_shown(profile, "text", "strides",
                 "99.0% of D1 misses: memset accesses t with no regular stride\n");

    profile->has[PART_CACHE] = false;
    profile->counters = (Counters){};
    for (uint32_t i = 0; i < profile->objects.strides->len; i++)
        STRIDE(profile, i)->misses = (DataMisses){0};
    /* (992 + 600) / 2,065 */
    assert_shown(profile, "text", "strides", "77.1% of accesses: app.c:4 walks b with");
}

static void fields_and_layouts(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    assert_shown(profile, "csv", "fields",
                 "\n(no type),'+0,1000,1000,0,48.3793,0,8000,,,,b,false,false,374,125\n"
                 "struct item,x,900,900,0,43.5414,8,8,,,double,,false,false,125,125\n");
    /* x, y, tag, name and seen take 8 + 8 + 1 + 32 + 1 bytes, and so 56. The last y of 125 ends at
     * 124 * 56 + 16 = 6,960, in the 109th line, and 125 * 16 bytes end in the 32nd. */
    assert_shown(profile, "csv", "advice",
                 "\nstruct item,1000,125,64,56,16,1.0000,0.8750,0.2500,125,109,32,either,,,,\n");
    assert_shown(profile, "csv", "layout",
                 "\nstruct item,x,8,8,,,7,900,900,0,90.0000,true,0,0,double,false,125,125\n");
    assert_shown(profile, "csv", "layout",
                 "\nstruct item,seen,56,1,0,3,0,0,0,0,0.0000,false,49,,unsigned,false,0,0\n");
    assert_shown(profile, "text", "layout",
                 "saves 16 lines (12.8%). The order: x, y, tag, name, seen.\n");
    assert_shown(profile, "markdown", "layout",
                 "Keep x, y; move the 3 cold members to a separate struct.");
    assert_shown(profile, "markdown", "layout", "| 1 | 7 |  |  |  |  | `(hole)` |");
    assert_shown(profile, "markdown", "layout", "| 57 | 7 |  |  |  |  | `(padding)` |");

    profile->objects.working_set.line_size = 32;
    assert_shown(profile, "markdown", "layout",
                 "| 32 |  |  |  |  |  | `-- cache line 1 --` |  |\n| 48 |");
    ROW(profile->fields.rows, ProfileField, 3)->member = 5;
    assert_shown(profile, "csv", "layout", "\nstruct item,(no field),,,,,,100,100,0,10.0000,");
    sample_add_layout(profile, "struct tight", 8, 8, 100);
    sample_add_member(profile, (ProfileMember){"only", "long", 0, 8, 8}, 1);
    assert_shown(profile, "text", "layout", "Nothing to gain");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(caches_and_branches),
        cmocka_unit_test(misses_follow_the_columns_of_a_plain_run),
        cmocka_unit_test(misses_are_the_last_to_give_way),
        cmocka_unit_test(what_was_not_recorded_is_named_only_on_request),
        cmocka_unit_test(objects_go_by_name_and_place),
        cmocka_unit_test(strides_have_their_shares),
        cmocka_unit_test(the_headline_sums_a_line),
        cmocka_unit_test(fields_and_layouts),
    };
    return cmocka_run_group_tests_name("analyses", tests, NULL, NULL);
}
