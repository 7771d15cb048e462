/* The rows of --allocations-csv. */
#include "reports/streamed_csv/allocations.h"
#include "tests/unit/reports/sample.h"

static void assert_row(const Profile *profile, const ProfileAllocation *block, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(AllocationCsv) csv = allocation_csv_new(out, false);
    for (int again = 0; again < 2; again++) {
        g_string_truncate(out, 0);
        allocation_csv_add(csv, profile, block);
        assert_string_equal(out->str, expected);
    }
}

static void a_row_has_the_block_and_its_site(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    assert_row(profile, ROW(profile->heap.allocations, ProfileAllocation, 0),
               "1,8000,1000,0,8000,0,1,0,0,4005,0xffff800000010000,false,false,malloc,"
               "main,/src/app.c,12,/build/app,0x1200\n");
    assert_row(profile, ROW(profile->heap.allocations, ProfileAllocation, 3),
               "4,32,0,0,0,0,1,3,2,3,0x30000,true,true,realloc,,,,/lib/libc.so.6,0x7700\n");
}

static void misses_come_last(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(AllocationCsv) csv = allocation_csv_new(out, true);
    ProfileAllocation *block = ROW(profile->heap.allocations, ProfileAllocation, 0);
    block->misses = (DataMisses){UINT64_MAX, 7};
    allocation_csv_add(csv, profile, block);
    assert_contains(out->str, ",module,offset,d1_misses,ll_misses\n1,8000,");
    assert_true(g_str_has_suffix(out->str, ",/build/app,0x1200,18446744073709551615,7\n"));
}

#define MOST "18446744073709551615,"

static void the_longest_numbers_fit_and_text_is_escaped(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    const uint64_t most = UINT64_MAX;
    const ProfileAllocation block = {most,
                                     most,
                                     most,
                                     "a,b",
                                     0,
                                     0,
                                     UINT32_MAX,
                                     most,
                                     most,
                                     most,
                                     .traffic = {most, most, most, most}};
    ROW(profile->heap.sites, ProfileSite, 0)->frame =
        (ProfileFrame){"=f(\"x\")\n", PROFILE_NONE, PROFILE_NONE};
    assert_row(profile, &block,
               MOST MOST MOST MOST MOST MOST
               "4294967295," MOST MOST MOST
               "0xffffffffffffffff,false,false,\"a,b\",\"'=f(\"\"x\"\")\\n\",,,,\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_has_the_block_and_its_site),
        cmocka_unit_test(misses_come_last),
        cmocka_unit_test(the_longest_numbers_fit_and_text_is_escaped),
    };
    return cmocka_run_group_tests_name("block_csv", tests, NULL, NULL);
}
