/* What tests/e2e/viewers.bats cannot make a compiler produce on demand. */
#include "reports/exports/call_arcs.h"
#include "reports/profile/merge/merge.h"
#include "tests/unit/reports/sample.h"

enum { HOST, COPY, POOL };

/* The host runs twice. Its inlined copy begins twice for 10 instructions, and is gone back into 4
 * times for 6. The host jumps to a part of itself twice, and pool resumes the copy once, for 3. */
static Profile *with_reentries(void)
{
    Profile *profile = profile_new();
    profile->has[PART_CALLS] = true;
    APPEND(profile->functions, ProfileFunction, "host", .inclusive = {40}, .calls = 2);
    APPEND(profile->functions, ProfileFunction, "copy", .inclusive = {10 + 6 + 3}, .calls = 2);
    APPEND(profile->functions, ProfileFunction, "pool", .inclusive = {5});
    const uint32_t owners[] = {HOST, HOST, HOST, POOL};
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++)
        APPEND(profile->instructions, ProfileInstruction, .function = owners[i]);
    APPEND(profile->call_edges, ProfileCall, 0, COPY, 4, {6}, .reentries = 4);
    APPEND(profile->call_edges, ProfileCall, 1, COPY, 2, {10});
    APPEND(profile->call_edges, ProfileCall, 2, HOST, 2, .reentries = 2);
    APPEND(profile->call_edges, ProfileCall, 3, COPY, 1, {3}, .reentries = 1);
    return profile;
}

static void going_back_into_a_call_is_no_new_call(void **state)
{
    static const struct {
        uint32_t from, function;
        uint64_t calls, instructions;
    } expected[] = {
        {1, COPY, 2, 10 + 6},
        {3, COPY, 1, 3}, /* it has no other arc to join, and must not lose its cost */
        {PROFILE_NONE, HOST, 2, 40},
        {PROFILE_NONE, POOL, 1, 5},
    };
    g_autoptr(Profile) profile = with_reentries();
    g_autoptr(GArray) arcs = call_arcs_find(profile);
    assert_int_equal(arcs->len, G_N_ELEMENTS(expected));
    for (uint32_t i = 0; i < arcs->len; i++) {
        const CallArc *arc = ROW(arcs, CallArc, i);
        assert_int_equal(arc->from, expected[i].from);
        assert_int_equal(arc->function, expected[i].function);
        assert_int_equal(arc->calls, expected[i].calls);
        assert_int_equal(arc->inclusive.of[0], expected[i].instructions);
    }
}

static Profile *merged(const Profile *first, const Profile *second)
{
    return profile_merge((const Profile *[]){first, second}, 2, 10, NULL);
}

static void a_sum_adds_reentries_and_inclusive_counters(void **state)
{
    g_autoptr(Profile) profile = sample_analysed();
    ROW(profile->call_edges, ProfileCall, 0)->reentries = 1;
    ROW(profile->call_edges, ProfileCall, 0)->inclusive_counters.cache.d1 = 7;
    ROW(profile->functions, ProfileFunction, 0)->inclusive_counters.branch.mispredicts = 5;
    g_autoptr(Profile) sum = merged(profile, profile);
    assert_int_equal(ROW(sum->call_edges, ProfileCall, 0)->reentries, 2);
    assert_int_equal(ROW(sum->call_edges, ProfileCall, 0)->inclusive_counters.cache.d1, 14);
    assert_int_equal(ROW(sum->functions, ProfileFunction, 0)->inclusive_counters.branch.mispredicts,
                     10);
}

/* Its heap's peak, 100 instructions in, is all of one origin. */
static Profile *with_peak(uint32_t site, uint64_t bytes)
{
    Profile *profile = sample_profile();
    profile->has[PART_ORIGINS] = true;
    profile->heap.peak_bytes = bytes;
    profile->heap.peak_time = 100;
    APPEND(profile->heap.origins, ProfileOrigin, site, PROFILE_NONE, .lifetimes = INT64_MAX,
           .at_heap_peak = {1, bytes});
    return profile;
}

static void a_sum_has_the_heap_peak_of_its_highest_run(void **state)
{
    g_autoptr(Profile) low = with_peak(0, 10), high = with_peak(1, 20);
    g_autoptr(Profile) rising = merged(low, high), falling = merged(high, low);
    assert_int_equal(rising->heap.peak_time, low->totals.instructions + 100);
    assert_int_equal(ROW(rising->heap.origins, ProfileOrigin, 0)->at_heap_peak.bytes, 0);
    assert_int_equal(ROW(rising->heap.origins, ProfileOrigin, 1)->at_heap_peak.bytes, 20);
    assert_int_equal(falling->heap.peak_time, 100);
    assert_int_equal(ROW(falling->heap.origins, ProfileOrigin, 0)->at_heap_peak.bytes, 20);
    assert_int_equal(ROW(falling->heap.origins, ProfileOrigin, 1)->at_heap_peak.bytes, 0);

    g_autoptr(Profile) twice = merged(low, low);
    assert_int_equal(twice->heap.origins->len, 1);
    assert_int_equal(ROW(twice->heap.origins, ProfileOrigin, 0)->lifetimes, INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(going_back_into_a_call_is_no_new_call),
        cmocka_unit_test(a_sum_adds_reentries_and_inclusive_counters),
        cmocka_unit_test(a_sum_has_the_heap_peak_of_its_highest_run),
    };
    return cmocka_run_group_tests_name("exports", tests, NULL, NULL);
}
