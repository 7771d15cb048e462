/* Names and numbers as people read them. */
#include "reports/util/display.h"
#include "tests/unit/reports/sample.h"

/* Takes ownership of `text`. */
static void assert_shown(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    g_free(text);
}

static void counts_have_separators(void **state)
{
    assert_shown(display_count(0), "0");
    assert_shown(display_count(999), "999");
    assert_shown(display_count(1000), "1,000");
    assert_shown(display_count(UINT64_MAX), "18,446,744,073,709,551,615");
    assert_shown(display_quantity(1, "block"), "1 block");
    assert_shown(display_quantity(1024, "block"), "1,024 blocks");
}

static void rounding_never_makes_none_or_all(void **state)
{
    assert_shown(display_share(0), "0.0%");
    assert_shown(display_share(1e-11), "<0.1%");
    assert_shown(display_share(1.0 / 3), "33.3%");
    assert_shown(display_share(0.9996), ">99.9%");
    assert_shown(display_share(1), "100.0%");
    assert_shown(display_decimal(0, 2), "0.00");
    assert_shown(display_decimal(12.5, 2), "12.50");
    assert_shown(display_decimal(1.0 / 8000000, 2), "0.000000125");
}

static void control_characters_are_spelt_out(void **state)
{
    assert_shown(display_clean("a\n\t\r\033[2J\177"), "a\\n\\t\\x0d\\x1b[2J\\x7f");
    assert_shown(display_clean("\xc2\x9b"), "\\u009b"); /* the one-character form of ESC [ */
    const char reversal[] = {'\xe2', '\x80', '\xae', '\0'};
    assert_shown(display_clean(reversal), "\\u202e");
    assert_shown(display_clean("größe\xff"), "größe\ufffd");
}

static void widths_are_in_cells(void **state)
{
    assert_int_equal(display_width("計算"), 4);
    assert_int_equal(display_width("e\u0301"), 1);
    /* Three cells are left, and half a character cannot fill the last. */
    assert_shown(display_elide("計算計算", 6, ELIDE_END), "計...");
    assert_shown(display_elide("abcde\u0301fg", 5, ELIDE_START), "...fg");
}

static void names_lose_their_least_telling_parts_first(void **state)
{
    const char *name = "std::vector<int, std::allocator<double> >::push_back(int const&) const";
    assert_shown(display_elide(name, 70, ELIDE_NAME), name);
    assert_shown(display_elide(name, 69, ELIDE_NAME),
                 "std::vector<int, std::allocator<...> >::push_back(int const&) const");
    assert_shown(display_elide(name, 40, ELIDE_NAME), "std::vector<...>::push_back(...) const");
    assert_shown(display_elide(name, 30, ELIDE_NAME), "std::vector<...>::push_back");
    assert_shown(display_elide(name, 26, ELIDE_NAME), "...vector<...>::push_back");
    assert_shown(display_elide(name, 14, ELIDE_NAME), "...::push_back");
    assert_shown(display_elide("(no type) Buffer<unsigned char>", 24, ELIDE_NAME),
                 "(no type) Buffer<...>");
    assert_shown(display_elide("a::operator<<(std::ostream&, int)", 20, ELIDE_NAME),
                 "a::operator<<(...)");
    assert_shown(display_elide("__memmove_avx512_unaligned_erms", 21, ELIDE_NAME),
                 "__memmove...gned_erms");
}

static void wrapping_keeps_words_whole(void **state)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    display_wrap("one two three unbreakable end", 7, lines);
    g_ptr_array_add(lines, NULL);
    assert_shown(g_strjoinv("|", (char **)lines->pdata), "one two|three|unbreakable|end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_have_separators),
        cmocka_unit_test(rounding_never_makes_none_or_all),
        cmocka_unit_test(control_characters_are_spelt_out),
        cmocka_unit_test(widths_are_in_cells),
        cmocka_unit_test(names_lose_their_least_telling_parts_first),
        cmocka_unit_test(wrapping_keeps_words_whole),
    };
    return cmocka_run_group_tests_name("display", tests, NULL, NULL);
}
