#include "tests/unit/reports/sample.h"

#include "reports/diff/build.h"
#include "reports/diff/location_matching.h"
#include "reports/diff/render.h"
#include "reports/models/open.h"

static Diff *compare(const Profile *old, const Profile *new)
{
    return diff_new((DiffInput[]){{old, "old"}, {new, "new"}}, false, NULL, NULL);
}

/* 1 if it holds, 0 if not, and -1 if it is refused. */
static int judge(const char *condition, uint64_t old_count, uint64_t new_count)
{
    g_autoptr(Profile) old = profile_new();
    g_autoptr(Profile) new = profile_new();
    old->totals.instructions = old_count;
    new->totals.instructions = new_count;
    g_autoptr(Diff) diff = compare(old, new);
    g_autoptr(DiffCondition) parsed = diff_condition_parse(condition, NULL);
    return parsed && diff_condition_judge(parsed, diff, NULL) ? parsed->holds : -1;
}

static void a_condition_is_exact_at_its_boundary(void **state)
{
    const uint64_t huge = UINT64_C(9000000000000000000), above = huge + huge / 50;
    const struct {
        const char *condition;
        uint64_t old, new;
        bool holds;
    } cases[] = {
        {"instructions>2%", 100, 102, false},
        {"instructions>=2%", 100, 102, true},
        {"instructions>2%", huge, above, false},
        {"instructions>2%", huge, above + 1, true},
        {"instructions>=2%", huge, above - 1, false},
        {"instructions>=0.1%", 1000, 1001, true},
        {"instructions>.1%", 1000, 1001, false},
        {"instructions<-5%", 100, 95, false},
        {"instructions<=-5%", 100, 95, true},
        {"instructions<-5%", 100, 94, true},
        {"instructions>-5", 100, 96, true},
        {"\tInstructions > = +1,000 ", 5, 1005, true},
        {"instructions>1_000", 5, 1005, false},
        {"instructions>1000000%", 0, 1, true},
        {"instructions<1000000%", 0, 1, false},
        {"instructions>0%", 0, 0, false},
        {"instructions>=0%", 0, 0, true},
        {"Bytes read>0", 0, 1, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (judge(cases[i].condition, cases[i].old, cases[i].new) != cases[i].holds)
            fail_msg("case %zu: %s", i, cases[i].condition);
}

static void a_condition_refuses_what_it_cannot_judge(void **state)
{
    static const char *const conditions[] = {
        "",
        "loads",
        ">2",
        "loads>",
        "loads>%",
        "loads=2",
        "loads>2,5%",
        "loads>0,500%",
        "loads>1e3",
        "loads>2%%",
        "loads>\xff",
        "loads>99999999999999999999",
        "lods>2",
        "mul.f65>0",
        "mul.>0",
        "loads>0.0000000001",
        "energy>0",
        "d1_misses>0",
        "heap_blocks>0",
        "critical_path>0",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        if (judge(conditions[i], 1, 2) != -1)
            fail_msg("%s", conditions[i]);
}

static void locations_pair_by_text_and_then_in_order(void **state)
{
    /* Each count is the position of the partner, or 0 for none. */
    const DiffLocation given[] = {
        /* Two equal lines move down, so that one takes the other's number. */
        {OLD, "f", "malloc", 1, true, .counts = {2}},
        {OLD, "f", "malloc", 2, true, .counts = {3}},
        {NEW, "f", "malloc", 2, true, .counts = {1}},
        {NEW, "f", "malloc", 3, true, .counts = {2}},
        /* A line is edited. */
        {OLD, "f", "i < n", 8, true, .counts = {9}},
        {NEW, "f", "i <= n", 9, true, .counts = {8}},
        /* Variables of two names are two variables. */
        {OLD, "g", "a", 4},
        {NEW, "g", "b", 4},
        /* A copy of a line is added. */
        {OLD, "h", "if (x)", 6, true, .counts = {6}},
        {NEW, "h", "if (x)", 5, true},
        {NEW, "h", "if (x)", 6, true, .counts = {6}},
    };
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(DiffLocation));
    diff_match(g_array_append_vals(locations, given, G_N_ELEMENTS(given)));
    for (uint32_t i = 0; i < locations->len; i++) {
        const DiffLocation *location = ROW(locations, DiffLocation, i);
        assert_int_equal(location->partner ? location->partner->position : 0, location->counts[0]);
    }
}

static void a_profile_equals_itself(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    g_autoptr(Diff) diff = compare(profile, profile);
    for (size_t i = DIFF_SUMMARY + 1; i < DIFF_SECTIONS; i++)
        assert_int_equal(diff->sections[i].rows->len, 0);
}

static Profile *random_profile(GRand *random)
{
    static const char *const names[] = {"a", "b", "c", SAMPLE_ODD_NAME};
    Profile *profile = sample_profile();
    for (int i = g_rand_int_range(random, 0, 8); i > 0; i--) {
        ProfileInstruction *row =
            sample_add_function(profile, names[g_rand_int_range(random, 0, 4)],
                                (uint64_t)g_rand_int_range(random, 1, 1000));
        if (g_rand_int_range(random, 0, 5) == 0)
            row->function = PROFILE_NONE;
    }
    profile_derive(profile);
    return profile;
}

static void changes_descend_and_add_up_to_that_of_the_total(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 100; round++) {
        g_autoptr(Profile) old = random_profile(random);
        g_autoptr(Profile) new = random_profile(random);
        g_autoptr(Diff) diff = compare(old, new);
        for (DiffSectionId id = DIFF_OPCODES; id <= DIFF_FUNCTIONS; id++) {
            int64_t sum = 0, last = INT64_MAX;
            for (uint32_t i = 0; i < diff->sections[id].rows->len; i++) {
                const int64_t change = (int64_t)diff_change(diff_row(&diff->sections[id], i));
                assert_in_range(ABS(change), 1, last);
                last = ABS(change);
                sum += change;
            }
            assert_int_equal(old->totals.instructions + sum, new->totals.instructions);
        }
    }
}

static void an_analysis_on_one_side_changes_no_estimate(void **state)
{
    g_autoptr(Model) model = model_open("asic-45nm", NULL);
    g_autoptr(Profile) old = sample_analysed();
    g_autoptr(Profile) new = sample_analysed();
    new->has[PART_CACHE] = false;
    g_autoptr(Diff) diff = diff_new((DiffInput[]){{old, "old"}, {new, "new"}}, false, model, NULL);
    assert_true(diff_value(diff_total(diff, "energy_pj"), OLD) > 0);
    assert_int_equal(diff->sections[DIFF_ENERGY].rows->len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_condition_is_exact_at_its_boundary),
        cmocka_unit_test(a_condition_refuses_what_it_cannot_judge),
        cmocka_unit_test(locations_pair_by_text_and_then_in_order),
        cmocka_unit_test(a_profile_equals_itself),
        cmocka_unit_test(changes_descend_and_add_up_to_that_of_the_total),
        cmocka_unit_test(an_analysis_on_one_side_changes_no_estimate),
    };
    return cmocka_run_group_tests_name("diff", tests, NULL, NULL);
}
