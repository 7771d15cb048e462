/* Call stacks and inclusive costs. A call, a jump or a return is one instruction of the function
 * that it leaves. assert_function() takes self cost, inclusive cost and calls. */
#include "tests/unit/analysis/rows.h"

static Puppet *start_in_kernel(void **state)
{
    Puppet *puppet = start(state, (RecorderOptions){0});
    enter(puppet, "kernel");
    return puppet;
}

static void visit_leaf(Puppet *puppet)
{
    call(puppet, "leaf");
    load(puppet, FREE_MEMORY);
    ret(puppet);
}

static void test_callee_of_two_callers(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    visit_leaf(puppet);
    call(puppet, "helper");
    for (int i = 0; i < 3; i++)
        visit_leaf(puppet);
    ret(puppet);
    ret(puppet);
    const Profile *profile = finish(puppet);
    assert_function(profile, "leaf", 4 * 2, 8, 4);
    assert_function(profile, "helper", 3 + 1, 4 + 3 * 2, 1);
    assert_function(profile, "kernel", 2 + 1, 3 + 4 + 8, 1);
    /* Three loads and four returns; three calls. */
    assert_traffic(function_row(profile, "helper")->inclusive.traffic, READS(7, 7 * 8),
                   WRITES(3, 3 * 8));
    assert_int_equal(edges_between(profile, "kernel", "leaf").count, 1);
    assert_int_equal(edges_between(profile, "helper", "leaf").count, 3);
    assert_int_equal(edges_between(profile, "helper", "leaf").inclusive.instructions, 3 * 2);
}

static void test_recursion_counts_once(void **state)
{
    enum { DEPTH = 200 };
    Puppet *puppet = start_in_kernel(state);
    for (int i = 0; i < DEPTH; i++) {
        call(puppet, "helper");
        work(puppet, 3);
    }
    for (int i = 0; i < DEPTH + 1; i++)
        ret(puppet);
    const Profile *profile = finish(puppet);
    const uint64_t own = DEPTH * (3 + 1) + DEPTH - 1; /* the last makes no call */
    assert_function(profile, "helper", own, own, DEPTH);
    assert_function(profile, "kernel", 2, 2 + own, 1);
    assert_int_equal(edges_between(profile, "helper", "helper").count, DEPTH - 1);
}

static void test_mutual_recursion(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    call(puppet, "helper");
    call(puppet, "kernel");
    call(puppet, "helper");
    work(puppet, 5);
    for (int i = 0; i < 4; i++)
        ret(puppet);
    const Profile *profile = finish(puppet);
    assert_int_equal(profile->calls, 1);
    /* The outer helper holds the inner kernel's call and return. */
    assert_function(profile, "helper", 1 + 5 + 2, 8 + 2, 2);
    assert_function(profile, "kernel", 2 + 2, 4 + 8, 2);
}

static void test_tail_calls(void **state)
{
    void (*const jumps[])(Puppet *, const char *) = {jump, jump_indirectly};
    for (size_t i = 0; i < G_N_ELEMENTS(jumps); i++) {
        Puppet *puppet = start_in_kernel(state);
        call(puppet, "helper");
        work(puppet, 2);
        jumps[i](puppet, "leaf");
        work(puppet, 4);
        ret(puppet); /* for both */
        work(puppet, 8);
        ret(puppet);
        const Profile *profile = finish(puppet);
        assert_function(profile, "leaf", 4 + 1, 5, 1);
        assert_function(profile, "helper", 2 + 1, 3 + 5, 1);
        assert_function(profile, "kernel", 1 + 8 + 1, 10 + 8, 1);
        assert_int_equal(edges_between(profile, "helper", "leaf").inclusive.instructions, 5);
    }
}

static void test_cycle_of_tail_calls(void **state)
{
    enum { ROUNDS = 1000 };
    Puppet *puppet = start_in_kernel(state);
    call(puppet, "helper");
    for (int i = 0; i < ROUNDS; i++) {
        jump(puppet, "leaf");
        jump(puppet, "helper");
    }
    ret(puppet);
    ret(puppet);
    const Profile *profile = finish(puppet);
    assert_function(profile, "helper", ROUNDS + 1, 2 * ROUNDS + 1, 1 + ROUNDS);
    assert_function(profile, "kernel", 2, 2 + 2 * ROUNDS + 1, 1);
    assert_int_equal(function_row(profile, "leaf")->calls, ROUNDS);
}

static void test_jumps_within_a_function_are_no_calls(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    jump_indirectly(puppet, "kernel");
    jump(puppet, "kernel.cold");
    work(puppet, 6);
    jump(puppet, "kernel");
    ret(puppet);
    const Profile *profile = finish(puppet);
    assert_int_equal(profile->functions->len, 1);
    assert_int_equal(profile->call_edges->len, 0);
    assert_function(profile, "kernel", 3 + 6 + 1, 10, 1);
}

static void test_long_jump_pops_several_frames(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    call(puppet, "helper");
    call(puppet, "leaf");
    work(puppet, 2);
    long_jump(puppet, 2);
    work(puppet, 8);
    ret(puppet);
    const Profile *profile = finish(puppet);
    assert_function(profile, "leaf", 2 + 1, 3, 1);
    assert_function(profile, "helper", 1, 1 + 3, 1);
    assert_function(profile, "kernel", 1 + 8 + 1, 10 + 4, 1);
}

static void test_frames_still_open_at_the_end(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    call(puppet, "helper");
    work(puppet, 4);
    const Profile *profile = finish(puppet);
    assert_function(profile, "helper", 4, 4, 1);
    assert_function(profile, "kernel", 1, 1 + 4, 1);
}

static void test_region_inside_a_suspended_one(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    call(puppet, "helper");
    work(puppet, 2);
    suspend(puppet);
    enter(puppet, "second_kernel");
    work(puppet, 8);
    ret(puppet);
    resume(puppet);
    ret(puppet);
    ret(puppet);
    const Profile *profile = finish(puppet);
    assert_int_equal(profile->calls, 2);
    assert_function(profile, "second_kernel", 8 + 1, 9, 1);
    assert_function(profile, "helper", 2 + 1, 3, 1);
    assert_function(profile, "kernel", 2, 2 + 3, 1);
}

static void test_each_thread_has_its_own_stack(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    call(puppet, "helper");
    work(puppet, 2);
    switch_to(puppet, 3); /* enters nothing */
    switch_to(puppet, 2);
    enter(puppet, "kernel");
    work(puppet, 8);
    switch_to(puppet, 1);
    ret(puppet);
    ret(puppet);
    switch_to(puppet, 2);
    ret(puppet);
    const Profile *profile = finish(puppet);
    assert_function(profile, "helper", 2 + 1, 3, 1);
    assert_function(profile, "kernel", 2 + 9, 11 + 3, 2);
    assert_int_equal(profile->uncounted_threads, 1);
    assert_int_equal(profile->threads->len, 2);
    assert_int_equal(g_array_index(profile->threads, ProfileThread, 0).cost.instructions, 2 + 3);
    assert_int_equal(g_array_index(profile->threads, ProfileThread, 1).cost.instructions, 8 + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_callee_of_two_callers),
        cmocka_unit_test(test_recursion_counts_once),
        cmocka_unit_test(test_mutual_recursion),
        cmocka_unit_test(test_tail_calls),
        cmocka_unit_test(test_cycle_of_tail_calls),
        cmocka_unit_test(test_jumps_within_a_function_are_no_calls),
        cmocka_unit_test(test_long_jump_pops_several_frames),
        cmocka_unit_test(test_frames_still_open_at_the_end),
        cmocka_unit_test(test_region_inside_a_suspended_one),
        cmocka_unit_test(test_each_thread_has_its_own_stack),
    };
    return run_with_puppet(tests, G_N_ELEMENTS(tests));
}
