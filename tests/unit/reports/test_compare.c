/* Each test changes one of two sample profiles, and reads the verdict. */
#include "reports/diff/first_difference.h"
#include "tests/unit/reports/sample.h"

#define INSTRUCTION(profile, index) ROW((profile)->instructions, ProfileInstruction, index)
#define BLOCK(profile, index) ROW((profile)->heap.allocations, ProfileAllocation, index)
#define MULSD "app+0x1107 in product at app.c:4, 'mulsd xmm0, [rsi + rax*8]': "

/* Takes ownership of the profiles. */
static void assert_verdict(Profile *first, Profile *second, const char *expected)
{
    g_autofree char *verdict = compare_profiles(first, "here", second, "there");
    assert_string_equal(verdict ? verdict : "equal", expected);
    profile_free(first);
    profile_free(second);
}

static void the_engine_is_no_difference(void **state)
{
    Profile *other = sample_profile();
    other->engine = "fast";
    assert_verdict(sample_profile(), other, "equal");
    assert_verdict(profile_new(), profile_new(), "equal");
}

static void the_first_instruction_comes_before_all_else(void **state)
{
    Profile *other = sample_profile();
    other->calls++;
    BLOCK(other, 0)->traffic.loads++;
    INSTRUCTION(other, 2)->cost.traffic.bytes_read += 8;
    INSTRUCTION(other, 3)->cost.instructions++;
    profile_derive(other);
    assert_verdict(sample_profile(), other, MULSD "bytes_read is 8,000 here and 8,008 there");
}

static void operations_are_counts_too(void **state)
{
    Profile *other = sample_profile();
    ROW(INSTRUCTION(other, 2)->operations, ProfileOperation, 0)->count = 999;
    assert_verdict(sample_profile(), other,
                   MULSD "operations[mul].count is 1,000 here and 999 there");

    other = sample_profile();
    g_clear_pointer(&INSTRUCTION(other, 2)->operations, g_array_unref);
    assert_verdict(sample_profile(), other, MULSD "the number of operations is 1 here and 0 there");
}

static Profile *without_instruction(uint32_t index)
{
    Profile *profile = sample_profile();
    g_array_remove_index(profile->instructions, index);
    return profile;
}

static void an_instruction_that_one_run_lacks_ran_no_times(void **state)
{
    assert_verdict(sample_profile(), without_instruction(4),
                   "app+0x110f in product at app.c:3, 'jne 0x1102': "
                   "count is 1,000 here and 0 there");
    assert_verdict(without_instruction(7), sample_profile(),
                   "libc.so.6+0x9000 in memset, 'rep stosb': count is 0 here and 1 there");
    assert_verdict(without_instruction(8), sample_profile(),
                   "libc.so.6+0x9002 in memset, 'ret': count is 0 here and 1 there");
    assert_verdict(profile_new(), sample_profile(),
                   "app+0x1100 in product at app.c:3, 'xor eax, eax': "
                   "count is 0 here and 1 there");
}

static void a_shifted_index_does_not_hide_a_count(void **state)
{
    Profile *other = sample_profile();
    INSTRUCTION(other, 0)->function = 1;
    INSTRUCTION(other, 2)->cost.flops = 0;
    assert_verdict(sample_profile(), other, MULSD "flops is 1,000 here and 0 there");

    other = sample_profile();
    INSTRUCTION(other, 0)->function = PROFILE_NONE;
    assert_verdict(sample_profile(), other, "instructions[0].function is 0 here and absent there");
}

static void blocks_come_before_their_sums(void **state)
{
    Profile *other = sample_profile();
    other->heap.totals.traffic.stores = BLOCK(other, 1)->traffic.stores = 1;
    assert_verdict(sample_profile(), other,
                   "block 2 of 8,000 bytes from app.c:12: stores is 0 here and 1 there");

    other = sample_profile();
    BLOCK(other, 2)->address = 0x30010;
    assert_verdict(sample_profile(), other,
                   "block 3 of 16 bytes from libc.so.6+0x7700: "
                   "address is 0x30000 here and 0x30010 there");

    other = sample_profile();
    g_array_remove_index(other->heap.allocations, 1);
    assert_verdict(other, sample_profile(),
                   "block 2 of 8,000 bytes from app.c:12: it is listed only there");
}

static void other_parts_go_by_their_keys(void **state)
{
    Profile *other = sample_profile();
    ROW(other->functions, ProfileFunction, 1)->inclusive.instructions = 3;
    assert_verdict(sample_profile(), other,
                   "functions[memset].inclusive.instructions is 2 here and 3 there");

    other = sample_profile();
    other->run.exit_status = 1;
    assert_verdict(sample_profile(), other, "run.exit_status is 0 here and 1 there");

    other = sample_profile();
    other->complete = false;
    assert_verdict(sample_profile(), other, "complete is true here and false there");

    other = sample_profile();
    g_ptr_array_add(other->notes, (gpointer) "odd");
    assert_verdict(sample_profile(), other, "notes[0] is absent here and 'odd' there");

    other = sample_profile();
    g_array_set_size(other->jumps, 0);
    assert_verdict(sample_profile(), other, "the number of jumps is 1 here and 0 there");
}

static void objects_fields_and_strides_are_named(void **state)
{
    assert_verdict(sample_analysed(), sample_analysed(), "equal");
    Profile *other = sample_analysed();
    ROW(other->objects.rows, ProfileObject, 1)->touched_lines++;
    assert_verdict(sample_analysed(), other,
                   "object b  app.c:12: touched_lines is 125 here and 126 there");

    other = sample_analysed();
    ROW(other->fields.rows, ProfileField, 1)->heat.misses.ll = 0;
    assert_verdict(sample_analysed(), other,
                   "field x of struct item: ll_misses is 125 here and 0 there");

    other = sample_analysed();
    ROW(other->objects.strides, ProfileStride, 2)->stride += INT64_C(1) << 32;
    assert_verdict(sample_analysed(), other,
                   "a stride through b by " MULSD "stride is -3,200 here and 4,294,964,096 there");
}

static Profile *with_worst_call(uint32_t threads, uint64_t number)
{
    Profile *profile = profile_new();
    g_array_set_size(profile->threads, threads);
    profile->call_details.per_call.of[PER_CALL_INSTRUCTIONS].worst_call = number;
    return profile;
}

static void numbers_of_calls_count_only_with_one_thread(void **state)
{
    assert_verdict(with_worst_call(1, 8), with_worst_call(1, 14),
                   "per_call.instructions.worst_call is 8 here and 14 there");
    assert_verdict(with_worst_call(2, 8), with_worst_call(2, 14), "equal");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_engine_is_no_difference),
        cmocka_unit_test(the_first_instruction_comes_before_all_else),
        cmocka_unit_test(operations_are_counts_too),
        cmocka_unit_test(an_instruction_that_one_run_lacks_ran_no_times),
        cmocka_unit_test(a_shifted_index_does_not_hide_a_count),
        cmocka_unit_test(blocks_come_before_their_sums),
        cmocka_unit_test(objects_fields_and_strides_are_named),
        cmocka_unit_test(other_parts_go_by_their_keys),
        cmocka_unit_test(numbers_of_calls_count_only_with_one_thread),
    };
    return cmocka_run_group_tests_name("compare", tests, NULL, NULL);
}
