/* The advice on structs worked out by hand or laid out by the compiler, and on seeded random ones
 * whose lines are counted byte by byte. Lines are of 64 bytes unless a test says otherwise. */
#include "reports/struct_layout/advice.h"
#include "tests/unit/reports/sample.h"

#include <string.h>

enum { SEEDS = 400 };

#define MEMBER(profile, name, offset, size, alignment, loads, ...)                                 \
    sample_add_member(profile, (ProfileMember){name, NULL, offset, size, alignment, __VA_ARGS__},  \
                      loads)

static Profile *with_struct(uint64_t size, uint32_t alignment, uint64_t instances)
{
    Profile *profile = profile_new();
    sample_add_layout(profile, "struct s", size, alignment, instances);
    return profile;
}

static LayoutAdvice advise(const Profile *profile, uint64_t line_size)
{
    g_autoptr(GArray) heats = layout_heat_gather(profile);
    assert_int_equal(heats->len, 1);
    return layout_advise(ROW(heats, LayoutHeat, 0), line_size, 8);
}

static void assert_footprint(LineFootprint footprint, uint64_t size, double each, uint64_t lines)
{
    assert_int_equal(footprint.size, size);
    assert_true(footprint.lines_each == each);
    assert_int_equal(footprint.lines, lines);
}

static void hot_members_in_two_lines_come_together(void **state)
{
    g_autoptr(Profile) profile = with_struct(128, 8, 1000);
    MEMBER(profile, "x", 0, 8, 8, 500);
    MEMBER(profile, "name", 8, 112, 1, 1);
    MEMBER(profile, "y", 120, 8, 8, 500);
    g_auto(LayoutAdvice) advice = advise(profile, 64);
    assert_footprint(advice.now, 128, 2, 2000);
    assert_footprint(advice.reordered, 128, 1, 1000);
    assert_footprint(advice.split, 16, 0.25, 250);
    assert_true(advice.reordering_helps && advice.splitting_helps);
    assert_memory_equal(advice.order, ((uint32_t[]){0, 2, 1}), 3 * sizeof(uint32_t));
    assert_int_equal(advice.members[1].bit, 8 * 16);
}

static void a_small_struct_gains_only_by_a_split(void **state)
{
    /* Eight structs fill three lines, and each line holds a key. */
    g_autoptr(Profile) profile = with_struct(24, 8, 80);
    MEMBER(profile, "value", 0, 16, 8, 0);
    MEMBER(profile, "key", 16, 8, 8, 7);
    g_auto(LayoutAdvice) advice = advise(profile, 64);
    assert_false(advice.reordering_helps);
    assert_footprint(advice.reordered, 24, 0.375, 30);
    assert_int_equal(advice.members[1].bit, 8 * 16);
    assert_footprint(advice.split, 8, 0.125, 10);
    assert_int_equal(advice.members[1].split_bit, 0);

    ROW(profile->fields.layouts, ProfileLayout, 0)->instances = 1;
    g_auto(LayoutAdvice) single = advise(profile, 64);
    assert_false(single.reordering_helps || single.splitting_helps);
}

/* A letter for each of some ints with these accesses: h for hot, c for cold. */
static void assert_hot(const char *expected, const uint64_t *accesses)
{
    const size_t count = strlen(expected);
    g_autoptr(Profile) profile = with_struct(4 * count, 4, 1);
    for (size_t i = 0; i < count; i++)
        MEMBER(profile, "m", 4 * i, 4, 4, accesses[i]);
    g_auto(LayoutAdvice) advice = advise(profile, 64);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(advice.members[i].hot ? 'h' : 'c', expected[i]);
}

static void the_cold_take_at_most_a_twentieth_and_equals_go_together(void **state)
{
    assert_hot("chc", (uint64_t[]){2, 95, 3});
    assert_hot("chh", (uint64_t[]){2, 94, 4});
    assert_hot("hhhc", (uint64_t[]){3, 93, 3, 1});
    assert_hot("hc", (uint64_t[]){1, 0});
    assert_hot("hhc", (uint64_t[]){INT64_MAX, INT64_MAX - 1, 1});
}

static void fixed_members_stay_first_and_a_flexible_array_last(void **state)
{
    /* `flag` lies in the base's padding, and the array's accesses make nothing cold. */
    g_autoptr(Profile) profile = with_struct(152, 8, 64);
    MEMBER(profile, "(base)", 0, 16, 8, 0, .fixed = true);
    MEMBER(profile, "flag", 12, 1, 1, 0);
    MEMBER(profile, "name", 13, 130, 1, 0);
    MEMBER(profile, "length", 144, 4, 4, 10);
    MEMBER(profile, "data", 152, 0, 8, 100000, .flexible = true);
    g_auto(LayoutAdvice) advice = advise(profile, 64);
    assert_memory_equal(advice.order, ((uint32_t[]){0, 3, 1, 2, 4}), 5 * sizeof(uint32_t));
    assert_false(advice.members[0].moves_out || advice.members[4].moves_out);
    assert_int_equal(advice.members[3].split_bit, 8 * 12);
    assert_int_equal(advice.members[4].split_bit, 8 * 16);
    assert_footprint(advice.split, 16, 0.25, 16);
}

static void bit_fields_move_together_to_where_the_compiler_puts_them(void **state)
{
    const union {
        struct {
            long x;
            char c;
            unsigned a : 3, b : 22;
            short s;
        } fields;
        uint8_t bytes[24];
    } advised = {.fields = {.b = 1}};
    /* As declared, the members come in another order and with holes. */
    g_autoptr(Profile) profile = with_struct(32, 8, 100);
    MEMBER(profile, "c", 0, 1, 1, 100);
    MEMBER(profile, "x", 8, 8, 8, 100);
    MEMBER(profile, "a", 16, 1, 4, 100, 0, 3);
    MEMBER(profile, "b", 16, 4, 4, 0, 3, 22);
    MEMBER(profile, "s", 24, 2, 2, 0);
    g_auto(LayoutAdvice) advice = advise(profile, 64);
    assert_memory_equal(advice.order, ((uint32_t[]){1, 0, 2, 3, 4}), 5 * sizeof(uint32_t));
    assert_true(advice.members[3].hot);
    const uint64_t b = advice.members[3].split_bit;
    assert_int_equal(advised.bytes[b / 8], 1 << b % 8);
    assert_int_equal(advice.reordered.size, sizeof advised.fields);
}

static void a_packed_struct_stays_packed(void **state)
{
    g_autoptr(Profile) profile = with_struct(13, 1, 64);
    MEMBER(profile, "c", 0, 1, 1, 9);
    MEMBER(profile, "n", 1, 4, 4, 0);
    MEMBER(profile, "x", 5, 8, 8, 9);
    g_auto(LayoutAdvice) advice = advise(profile, 64);
    assert_footprint(advice.split, 9, 9.0 / 64, 9);
}

static void assert_obstacle(const Profile *profile, uint64_t line_size, const char *part)
{
    g_auto(LayoutAdvice) advice = advise(profile, line_size);
    assert_non_null(advice.obstacle);
    assert_contains(advice.obstacle, part);
}

static void some_layouts_get_no_advice(void **state)
{
    g_autoptr(Profile) profile = with_struct(16, 8, 1);
    MEMBER(profile, "a", 0, 8, 8, 1);
    assert_obstacle(profile, 0, "do not add up");
    MEMBER(profile, "b", 4, 4, 4, 1);
    assert_obstacle(profile, 64, "overlap");
    MEMBER(profile, "c", 8, INT64_MAX, 4, 1);
    assert_obstacle(profile, 64, "do not add up");
    ROW(profile->fields.layouts, ProfileLayout, 0)->is_union = true;
    assert_obstacle(profile, 64, "union");
}

static Profile *random_struct(GRand *random)
{
    Profile *profile = with_struct(0, 1, g_rand_int_range(random, 1, 150));
    ProfileLayout *layout = ROW(profile->fields.layouts, ProfileLayout, 0);
    uint64_t end = 0; /* in bits */
    for (int i = 0, count = g_rand_int_range(random, 1, 14); i < count; i++) {
        const uint32_t alignment = 1U << g_rand_int_range(random, 0, 4), unit = 8 * alignment;
        const bool is_bits = g_rand_int_range(random, 0, 4) == 0;
        const uint32_t bits = is_bits ? (uint32_t)g_rand_int_range(random, 1, (int)unit)
                                      : unit << g_rand_int_range(random, 0, 4);
        const uint64_t start =
            is_bits && end % unit + bits <= unit ? end : (end + unit - 1) / unit * unit;
        end = start + bits;
        MEMBER(profile, "m", start / 8, (end + 7) / 8 - start / 8, alignment,
               i == 0 || g_rand_boolean(random) ? 1U << g_rand_int_range(random, 0, 12) : 0,
               start % 8, is_bits ? bits : 0);
        layout->alignment = MAX(layout->alignment, alignment);
    }
    layout->size = ((end + 7) / 8 + layout->alignment - 1) / layout->alignment * layout->alignment;
    return profile;
}

typedef enum { NOW, REORDERED, SPLIT } Way;

/* Checks that the members fit, apart and aligned, and marks the bytes of the hot ones. */
static bool *hot_bytes(const ProfileLayout *layout, const LayoutAdvice *advice, Way way,
                       uint64_t size)
{
    g_autofree bool *taken = g_new0(bool, 8 * size);
    bool *hot = g_new0(bool, size);
    for (uint32_t i = 0; i < layout->members->len; i++) {
        const ProfileMember *member = ROW(layout->members, ProfileMember, i);
        const MemberAdvice *own = &advice->members[i];
        if (way == SPLIT && own->moves_out)
            continue;
        const uint64_t starts[] = {8 * member->offset + member->bit_offset, own->bit,
                                   own->split_bit};
        const uint64_t start = starts[way], unit = 8 * member->alignment;
        const uint64_t end = start + (member->bit_size ? member->bit_size : 8 * member->size);
        assert_true(member->bit_size ? start / unit == (end - 1) / unit : start % unit == 0);
        assert_true(end <= 8 * size && size % member->alignment == 0);
        for (uint64_t bit = start; bit < end; bit++) {
            assert_false(taken[bit]);
            taken[bit] = true;
            hot[bit / 8] |= own->hot;
        }
    }
    return hot;
}

static uint64_t lines_by_bytes(const bool *hot, uint64_t size, uint64_t structs, uint64_t line_size)
{
    uint64_t lines = 0;
    for (uint64_t line = 0; line < structs * size; line += line_size) {
        bool any = false;
        for (uint64_t byte = line; byte < MIN(line + line_size, structs * size); byte++)
            any |= hot[byte % size];
        lines += any;
    }
    return lines;
}

static void random_structs_agree_with_a_count_of_bytes(void **state)
{
    uint32_t reordered = 0, split = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Profile) profile = random_struct(random);
        const ProfileLayout *layout = ROW(profile->fields.layouts, ProfileLayout, 0);
        const uint64_t line_size = 16U << seed % 4;
        g_auto(LayoutAdvice) advice = advise(profile, line_size);
        assert_null(advice.obstacle);
        const LineFootprint ways[] = {advice.now, advice.reordered, advice.split};
        for (Way way = NOW; way <= SPLIT; way++) {
            const uint64_t size = ways[way].size;
            g_autofree bool *hot = hot_bytes(layout, &advice, way, size);
            assert_footprint(ways[way], size,
                             (double)lines_by_bytes(hot, size, line_size, line_size) /
                                 (double)line_size,
                             lines_by_bytes(hot, size, layout->instances, line_size));
        }
        assert_true(advice.split.lines <= advice.reordered.lines);
        assert_true(advice.reordered.lines <= advice.now.lines);
        reordered += advice.reordering_helps;
        split += advice.splitting_helps;
    }
    assert_in_range(reordered, SEEDS / 10, SEEDS - SEEDS / 10);
    assert_in_range(split, SEEDS / 10, SEEDS - SEEDS / 10);
}

/* A short string's text lies over the members that only a long one has. */
static void members_under_other_data_are_not_cold(void **state)
{
    g_autoptr(Profile) profile = with_struct(24, 8, 1000);
    MEMBER(profile, "length", 0, 8, 8, 900);
    MEMBER(profile, "text", 8, 8, 8, 0);
    MEMBER(profile, "owner", 16, 8, 8, 0);
    APPEND(profile->fields.rows, ProfileField, "struct s", "(no field)", NULL, 0, PROFILE_NONE,
           PROFILE_NONE, 24, .heat = {100});
    g_auto(LayoutAdvice) advice = advise(profile, 64);
    assert_non_null(strstr(advice.obstacle, "in no member"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hot_members_in_two_lines_come_together),
        cmocka_unit_test(a_small_struct_gains_only_by_a_split),
        cmocka_unit_test(the_cold_take_at_most_a_twentieth_and_equals_go_together),
        cmocka_unit_test(fixed_members_stay_first_and_a_flexible_array_last),
        cmocka_unit_test(bit_fields_move_together_to_where_the_compiler_puts_them),
        cmocka_unit_test(a_packed_struct_stays_packed),
        cmocka_unit_test(some_layouts_get_no_advice),
        cmocka_unit_test(members_under_other_data_are_not_cold),
        cmocka_unit_test(random_structs_agree_with_a_count_of_bytes),
    };
    return cmocka_run_group_tests_name("layout_advice", tests, NULL, NULL);
}
