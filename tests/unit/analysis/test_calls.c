/* Call stacks and inclusive costs. A call, a jump or a return is one instruction of the function
 * that it leaves. assert_function() takes self cost, inclusive cost and calls. */
#include "driver/record/calls/per_call.h"
#include "tests/unit/analysis/profile_rows.h"

static FakeEngine *start_in_kernel(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){0});
    enter(engine, "kernel");
    return engine;
}

static void visit_leaf(FakeEngine *engine)
{
    call(engine, "leaf");
    load(engine, FREE_MEMORY);
    ret(engine);
}

static void test_callee_of_two_callers(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    visit_leaf(engine);
    call(engine, "helper");
    for (int i = 0; i < 3; i++)
        visit_leaf(engine);
    ret(engine);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_function(profile, "leaf", 4 * 2, 8, 4);
    assert_function(profile, "helper", 3 + 1, 4 + 3 * 2, 1);
    assert_function(profile, "kernel", 2 + 1, 3 + 4 + 8, 1);
    /* The reads are three loads and four returns, and the writes are three calls. */
    assert_traffic(function_row(profile, "helper")->inclusive.traffic, READS(7, 7 * 8),
                   WRITES(3, 3 * 8));
    assert_int_equal(edges_between(profile, "kernel", "leaf").count, 1);
    assert_int_equal(edges_between(profile, "helper", "leaf").count, 3);
    assert_int_equal(edges_between(profile, "helper", "leaf").inclusive.instructions, 3 * 2);
}

static void test_recursion_counts_once(void **state)
{
    enum { DEPTH = 200 };
    FakeEngine *engine = start_in_kernel(state);
    for (int i = 0; i < DEPTH; i++) {
        call(engine, "helper");
        work(engine, 3);
    }
    for (int i = 0; i < DEPTH + 1; i++)
        ret(engine);
    const Profile *profile = finish(engine);
    const uint64_t own = DEPTH * (3 + 1) + DEPTH - 1; /* The innermost makes no call. */
    assert_function(profile, "helper", own, own, DEPTH);
    assert_function(profile, "kernel", 2, 2 + own, 1);
    assert_int_equal(edges_between(profile, "helper", "helper").count, DEPTH - 1);
}

static void test_mutual_recursion(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    call(engine, "helper");
    call(engine, "kernel");
    call(engine, "helper");
    work(engine, 5);
    for (int i = 0; i < 4; i++)
        ret(engine);
    const Profile *profile = finish(engine);
    assert_int_equal(profile->calls, 1);
    /* The outer helper holds the inner kernel's call and return. */
    assert_function(profile, "helper", 1 + 5 + 2, 8 + 2, 2);
    assert_function(profile, "kernel", 2 + 2, 4 + 8, 2);
}

static void test_tail_calls(void **state)
{
    void (*const jumps[])(FakeEngine *, const char *) = {jump, jump_indirectly};
    for (size_t i = 0; i < G_N_ELEMENTS(jumps); i++) {
        FakeEngine *engine = start_in_kernel(state);
        call(engine, "helper");
        work(engine, 2);
        jumps[i](engine, "leaf");
        work(engine, 4);
        ret(engine); /* This returns from both helper and leaf. */
        work(engine, 8);
        ret(engine);
        const Profile *profile = finish(engine);
        assert_function(profile, "leaf", 4 + 1, 5, 1);
        assert_function(profile, "helper", 2 + 1, 3 + 5, 1);
        assert_function(profile, "kernel", 1 + 8 + 1, 10 + 8, 1);
        assert_int_equal(edges_between(profile, "helper", "leaf").inclusive.instructions, 5);
    }
}

static void test_cycle_of_tail_calls(void **state)
{
    enum { ROUNDS = 1000 };
    FakeEngine *engine = start_in_kernel(state);
    call(engine, "helper");
    for (int i = 0; i < ROUNDS; i++) {
        jump(engine, "leaf");
        jump(engine, "helper");
    }
    ret(engine);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_function(profile, "helper", ROUNDS + 1, 2 * ROUNDS + 1, 1 + ROUNDS);
    assert_function(profile, "kernel", 2, 2 + 2 * ROUNDS + 1, 1);
    assert_int_equal(function_row(profile, "leaf")->calls, ROUNDS);
}

static void test_jumps_within_a_function_are_no_calls(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    jump_indirectly(engine, "kernel");
    jump(engine, "kernel.cold");
    work(engine, 6);
    jump(engine, "kernel");
    ret(engine);
    const Profile *profile = finish(engine);
    assert_int_equal(profile->functions->len, 1);
    assert_int_equal(profile->call_edges->len, 0);
    assert_function(profile, "kernel", 3 + 6 + 1, 10, 1);
}

static void test_long_jump_pops_several_frames(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    call(engine, "helper");
    call(engine, "leaf");
    work(engine, 2);
    long_jump(engine, 2);
    work(engine, 8);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_function(profile, "leaf", 2 + 1, 3, 1);
    assert_function(profile, "helper", 1, 1 + 3, 1);
    assert_function(profile, "kernel", 1 + 8 + 1, 10 + 4, 1);
}

static void test_frames_still_open_at_the_end(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    call(engine, "helper");
    work(engine, 4);
    const Profile *profile = finish(engine);
    assert_function(profile, "helper", 4, 4, 1);
    assert_function(profile, "kernel", 1, 1 + 4, 1);
}

static void test_region_inside_a_suspended_one(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    call(engine, "helper");
    work(engine, 2);
    suspend(engine);
    enter(engine, "second_kernel");
    work(engine, 8);
    ret(engine);
    resume(engine);
    ret(engine);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_int_equal(profile->calls, 2);
    assert_function(profile, "second_kernel", 8 + 1, 9, 1);
    assert_function(profile, "helper", 2 + 1, 3, 1);
    assert_function(profile, "kernel", 2, 2 + 3, 1);
}

static void test_each_thread_has_its_own_stack(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    call(engine, "helper");
    work(engine, 2);
    switch_to(engine, 3); /* Thread 3 enters no region. */
    switch_to(engine, 2);
    enter(engine, "kernel");
    work(engine, 8);
    switch_to(engine, 1);
    ret(engine);
    ret(engine);
    switch_to(engine, 2);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_function(profile, "helper", 2 + 1, 3, 1);
    assert_function(profile, "kernel", 2 + 9, 11 + 3, 2);
    assert_int_equal(profile->uncounted_threads, 1);
    assert_int_equal(profile->threads->len, 2);
    assert_int_equal(g_array_index(profile->threads, ProfileThread, 0).cost.instructions, 2 + 3);
    assert_int_equal(g_array_index(profile->threads, ProfileThread, 1).cost.instructions, 8 + 1);
}

/* Calls one of 8 functions, and so on to `depth`, which makes 8^depth contexts. */
static void call_all(FakeEngine *engine, uint32_t depth)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    for (size_t i = 0; depth > 0 && i < G_N_ELEMENTS(names); i++) {
        call(engine, names[i]);
        call_all(engine, depth - 1);
        ret(engine);
    }
}

static void test_full_call_tree_loses_no_cost(void **state)
{
    enum { DEPTH = 6, CONTEXTS = (8 * 8 * 8 * 8 * 8 * 8 - 1) * 8 / 7, HOT_CALLS = 1000 };
    FakeEngine *engine = start_in_kernel(state);
    call_all(engine, DEPTH);
    call(engine, "helper");
    call_all(engine, DEPTH);
    for (int i = 0; i < HOT_CALLS; i++)
        visit_leaf(engine);
    const Profile *profile = finish(engine);
    const GArray *tree = profile->call_details.tree;
    assert_in_range(tree->len, 1000, 200000);
    uint64_t sum = 0, in_leaf = 0;
    for (uint32_t i = 0; i < tree->len; i++) {
        const ProfileContext *context = &g_array_index(tree, ProfileContext, i);
        sum += context->self.instructions;
        in_leaf += context->calls == HOT_CALLS ? context->self.instructions : 0;
    }
    assert_int_equal(sum, 2 * CONTEXTS * 2 + 1 + 3 * HOT_CALLS);
    assert_int_equal(g_array_index(tree, ProfileContext, 0).inclusive.instructions, sum);
    assert_int_equal(in_leaf, 2 * HOT_CALLS);
}

static void test_many_different_calls_are_rounded(void **state)
{
    enum { CALLS = 10001 };
    PerCall *per_call = per_call_new();
    for (uint64_t i = 0; i < CALLS; i++)
        per_call_add(per_call, i + 1, 1, &(Cost){0},
                     &(Cost){1000 + i * 7919 % CALLS, .flops = i % 3});
    g_autoptr(Profile) profile = profile_new();
    per_call_write(per_call, &profile->call_details.per_call);
    per_call_free(per_call);
    const ProfileDistribution *of = profile->call_details.per_call.of;
    assert_true(of[PER_CALL_INSTRUCTIONS].is_rounded);
    assert_int_equal(of[PER_CALL_INSTRUCTIONS].min, 1000);
    assert_int_equal(of[PER_CALL_INSTRUCTIONS].max, 1000 + CALLS - 1);
    assert_int_equal(of[PER_CALL_INSTRUCTIONS].median, 6000 / 32 * 32);
    assert_false(of[PER_CALL_FLOPS].is_rounded);
    assert_int_equal(of[PER_CALL_FLOPS].median, 1);
    assert_int_equal(of[PER_CALL_FLOPS].worst_call, 3);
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
        cmocka_unit_test(test_full_call_tree_loses_no_cost),
        cmocka_unit_test(test_many_different_calls_are_rounded),
    };
    return run_with_fake_engine(tests, G_N_ELEMENTS(tests));
}
