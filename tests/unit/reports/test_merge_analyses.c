/* Merges of the sample run with every analysis, whose numbers are in sample_analyses.c. */
#include "reports/diff/first_difference.h"
#include "reports/profile/merge/merge.h"
#include "tests/unit/reports/sample.h"

#define OBJECT(profile, index) ROW((profile)->objects.rows, ProfileObject, index)
#define LAYOUT(profile, index) ROW((profile)->fields.layouts, ProfileLayout, index)
#define STRIDE(profile, index) ROW((profile)->objects.strides, ProfileStride, index)
#define FIELD(profile, index) ROW((profile)->fields.rows, ProfileField, index)

/* The sample and then `other`, of which it takes ownership. */
static Profile *after_sample(Profile *other)
{
    g_autoptr(Profile) first = sample_analysed();
    Profile *sum = profile_merge((const Profile *[]){first, other}, 2, UINT32_MAX, NULL);
    assert_non_null(sum);
    profile_free(other);
    return sum;
}

static void one_profile_merges_into_itself(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    /* Namesakes stay apart. */
    OBJECT(profile, 1)->name = OBJECT(profile, 0)->name;
    OBJECT(profile, 1)->type = OBJECT(profile, 0)->type;
    g_autoptr(Profile) sum = profile_merge((const Profile *[]){profile}, 1, UINT32_MAX, NULL);
    g_autofree char *before = sample_screen(profile, "json"), *after = sample_screen(sum, "json");
    assert_string_equal(before, after);
}

static void a_run_twice_counts_double(void **state)
{
    g_autoptr(Profile) sum = after_sample(sample_analysed());
    const Counters twice = {.cache = {4, 1000, 506, 2, 2, 4}, .branch = {20, 2, 2}};
    assert_memory_equal(&sum->counters, &twice, sizeof twice);
    assert_int_equal(ROW(sum->functions, ProfileFunction, 0)->counters.cache.d1, 2 * 499);
    assert_int_equal(ROW(sum->addresses.areas, ProfileArea, 1)->misses.ll, 2 * 250);
    assert_int_equal(ROW(sum->addresses.globals, ProfileGlobal, 0)->misses.d1, 2);
    assert_int_equal(ROW(sum->heap.sites, ProfileSite, 0)->totals.misses.d1, 2 * 499);
    assert_memory_equal(&sum->objects.working_set, (&(ProfileWorkingSet){20160, 504, 64}),
                        sizeof sum->objects.working_set);
    assert_int_equal(sum->objects.rows->len, 4);
    assert_int_equal(OBJECT(sum, 1)->touched_lines, 2 * 125);
    assert_int_equal(OBJECT(sum, 1)->size, 8000);
    assert_int_equal(STRIDE(sum, 2)->misses.d1, 2 * 370);
    assert_int_equal(LAYOUT(sum, 0)->instances, 2 * 125);
    assert_int_equal(FIELD(sum, 1)->heat.loads, 2 * 900);
    assert_int_equal(sum->notes->len, 0);
    profile_derive(sum);
    assert_memory_equal(&sum->counters, &twice, sizeof twice);
}

static void ranges_take_the_wider_width(void **state)
{
    Profile *other = sample_analysed();
    GArray *ranges = g_array_set_size(OBJECT(other, 0)->ranges, 0);
    APPEND(ranges, ProfileRange, 0, 8192, {5});
    APPEND(ranges, ProfileRange, 16384, 8192, {7});
    g_autoptr(Profile) sum = after_sample(other);
    const ProfileRange expected[] = {{0, 8192, {512 + 488 + 5, 0, {125, 125}}}, {16384, 8192, {7}}};
    assert_int_equal(OBJECT(sum, 0)->ranges->len, 2);
    assert_memory_equal(OBJECT(sum, 0)->ranges->data, expected, sizeof expected);
}

static void what_differs_gets_its_own_rows(void **state)
{
    Profile *other = sample_analysed();
    ROW(other->instructions, ProfileInstruction, 0)->offset = 0x1000;
    STRIDE(other, 0)->stride = 128;
    OBJECT(other, 1)->name = "c";
    ROW(LAYOUT(other, 0)->members, ProfileMember, 0)->name = "kind";
    g_autoptr(Profile) sum = after_sample(other);
    /* The new instruction comes first, so movsd is now the third. */
    assert_int_equal(STRIDE(sum, 1)->instruction, 2);
    assert_int_equal(STRIDE(sum, 1)->stride, 128);
    assert_false(STRIDE(sum, 2)->regular);
    assert_string_equal(OBJECT(sum, 4)->name, "c");
    assert_int_equal(sum->fields.rows->len, 5 + 5 + 1 + 1);
    assert_int_equal(FIELD(sum, 5)->layout, 1);
    assert_int_equal(FIELD(sum, 11)->object, 4);
}

static void parts_that_cannot_be_summed_are_left_out(void **state)
{
    Profile *other = sample_analysed();
    other->cache.d1.ways = 4;
    g_autoptr(Profile) sum = after_sample(other);
    assert_true(!sum->has[PART_CACHE] && sum->has[PART_BRANCH] && sum->has[PART_FIELDS]);
    assert_string_equal(
        sum->notes->pdata[0],
        "Cache misses are left out: the merged profiles differ in their caches' geometry.");
    assert_int_equal(sum->counters.cache.d1 + STRIDE(sum, 0)->misses.d1 +
                         ROW(sum->heap.allocations, ProfileAllocation, 0)->misses.d1,
                     0);

    other = sample_analysed();
    other->objects.working_set.line_size = 32;
    g_autoptr(Profile) other_lines = after_sample(other);
    assert_false(other_lines->has[PART_OBJECTS] || other_lines->has[PART_FIELDS]);

    g_autoptr(Profile) with_plain = after_sample(sample_profile()), plain = sample_profile();
    g_autoptr(Profile) plain_sum =
        profile_merge((const Profile *[]){plain, plain}, 2, UINT32_MAX, NULL);
    assert_int_equal(with_plain->notes->len, 5);
    g_ptr_array_set_size(with_plain->notes, 0);
    assert_null(compare_profiles(with_plain, "", plain_sum, ""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_profile_merges_into_itself),
        cmocka_unit_test(a_run_twice_counts_double),
        cmocka_unit_test(ranges_take_the_wider_width),
        cmocka_unit_test(what_differs_gets_its_own_rows),
        cmocka_unit_test(parts_that_cannot_be_summed_are_left_out),
    };
    return cmocka_run_group_tests_name("merge_analyses", tests, NULL, NULL);
}
