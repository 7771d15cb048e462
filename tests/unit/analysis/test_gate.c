/* What counts: regions, --self, --skip and the limits. A call or a return is one instruction. */
#include "tests/unit/analysis/profile_rows.h"

#include <sys/syscall.h>

/* Calls a function that executes `instructions` and its return. */
static void visit(FakeEngine *engine, const char *function, uint32_t instructions)
{
    call(engine, function);
    work(engine, instructions);
    ret(engine);
}

static void run_kernel(FakeEngine *engine, uint32_t instructions)
{
    enter(engine, "kernel");
    work(engine, instructions);
    ret(engine);
}

static void test_totals(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){0});
    enter(engine, "kernel");
    for (int i = 0; i < 10; i++) {
        work(engine, 3);
        update(engine, FREE_MEMORY);
        branch(engine, i < 9);
    }
    fill(engine, FREE_MEMORY, 100);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_true(profile->complete);
    assert_int_equal(profile->calls, 1);
    assert_int_equal(profile->totals.instructions, 10 * (3 + 1 + 1) + 1 + 1);
    assert_int_equal(profile->totals.branches, 10);
    assert_int_equal(profile->totals.branches_taken, 9);
    assert_traffic(profile->totals.traffic, READS(10 + 1, 11 * 8),
                   WRITES(10 + 100, 10 * 8 + 100 * 4));
}

static void test_totals_in_place_of_runs(void **state)
{
    const uint64_t times = UINT64_C(1) << 40;
    FakeEngine *engine = start_counts_only(state);
    assert_false(recorder_sink(recorder_of(engine)).needs_order);
    enter(engine, "kernel");
    work_total(engine, 5, times);
    branch_total(engine, times, times - 1);
    const Profile *profile = finish(engine);
    assert_int_equal(profile->totals.instructions, (5 + 1) * times);
    assert_int_equal(profile->totals.branches, times);
    assert_int_equal(profile->totals.branches_taken, times - 1);
    assert_false(profile->has[PART_CALLS] || profile->has[PART_ADDRESSES] ||
                 profile->has[PART_HEAP]);
}

static void test_self_leaves_out_callees(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){.self = true});
    enter(engine, "kernel");
    work(engine, 2);
    visit(engine, "helper", 8);
    work(engine, 3);
    jump(engine, "leaf");
    work(engine, 8);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_int_equal(profile->functions->len, 1);
    assert_function(profile, "kernel", 2 + 1 + 3 + 1, 7, 1);
    /* The call's store is the kernel's; both returns are its callees'. */
    assert_traffic(area_traffic(profile, "stack"), WRITES(1, 8));
}

static void test_self_keeps_chosen_functions_at_any_depth(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){.self = true});
    enter(engine, "kernel");
    call(engine, "helper");
    visit(engine, "second_kernel", 4);
    ret(engine);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_int_equal(profile->calls, 1);
    assert_null(find_named(profile->functions, "helper"));
    assert_function(profile, "second_kernel", 4 + 1, 5, 1);
    assert_function(profile, "kernel", 1 + 1, 2 + 5, 1);
}

static void test_skip_leaves_out_all_below(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){0});
    enter(engine, "kernel");
    call(engine, "skipped");
    visit(engine, "helper", 8);
    visit(engine, "second_kernel", 8);
    ret(engine);
    visit(engine, "helper", 2);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_int_equal(profile->functions->len, 2);
    assert_function(profile, "helper", 2 + 1, 3, 1);
    assert_function(profile, "kernel", 2 + 1, 3 + 3, 1);
}

static void test_skip_follows_tail_calls(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){0});
    enter(engine, "kernel");
    call(engine, "helper");
    jump(engine, "skipped");
    jump(engine, "helper");
    work(engine, 8);
    ret(engine);
    work(engine, 4);
    ret(engine);
    const Profile *profile = finish(engine);
    assert_function(profile, "helper", 1, 1, 1); /* Only its jump counts. */
    assert_function(profile, "kernel", 1 + 4 + 1, 6 + 1, 1);
}

static void test_long_jump_ends_a_skip(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){0});
    enter(engine, "kernel");
    call(engine, "skipped");
    call(engine, "leaf");
    long_jump(engine, 2);
    work(engine, 4);
    ret(engine);
    assert_int_equal(finish(engine)->totals.instructions, 1 + 4 + 1);
}

static void test_system_calls_pass_the_gate(void **state)
{
    const Event event = {EVENT_SYSTEM_CALL, .system_call = SYS_write};
    FakeEngine *engine = start(state, (RecorderOptions){0});
    enter(engine, "kernel");
    work(engine, 1);
    emit(engine, event);
    call(engine, "skipped");
    work(engine, 1);
    emit(engine, event);
    ret(engine);
    work(engine, 1);
    emit(engine, event);
    ret(engine);
    const ProfileCount *writes = find_named(finish(engine)->system_calls, "write");
    assert_int_equal(writes ? writes->count : 0, 2);
}

static void test_instruction_limit_is_exact(void **state)
{
    const uint64_t all = 5 + 1 + 7 + 1 + 1;
    for (uint64_t limit = 1; limit <= all + 1; limit++) {
        FakeEngine *engine = start(state, (RecorderOptions){.max_instructions = limit});
        enter(engine, "kernel");
        work(engine, 5);
        visit(engine, "helper", 7);
        ret(engine);
        assert_int_equal(wants_more(engine), limit >= all);
        const Profile *profile = finish(engine);
        assert_int_equal(profile->complete, limit >= all);
        assert_int_equal(profile->totals.instructions, MIN(limit, all));
        assert_int_equal(function_row(profile, "kernel")->inclusive.instructions, MIN(limit, all));
        /* The returns are the 14th and 15th, and the call the 6th. */
        assert_int_equal(profile->totals.traffic.loads, (limit >= 14) + (limit >= 15));
        assert_int_equal(area_traffic(profile, "stack").stores, limit >= 6);
    }
}

static void test_instruction_limit_spans_threads_and_ignores_skips(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){.max_instructions = 10});
    enter(engine, "kernel");
    visit(engine, "skipped", 8);
    work(engine, 5);
    switch_to(engine, 2);
    run_kernel(engine, 8);
    const Profile *profile = finish(engine);
    assert_string_equal(profile->incomplete_reason, "stopped at --max-instructions 10");
    assert_int_equal(g_array_index(profile->threads, ProfileThread, 0).cost.instructions, 1 + 5);
    assert_int_equal(g_array_index(profile->threads, ProfileThread, 1).cost.instructions, 10 - 6);
}

static void test_call_limit(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){.max_calls = 2});
    enter(engine, "kernel");
    visit(engine, "kernel", 1); /* A recursive call is not one of the two. */
    ret(engine);
    assert_true(wants_more(engine));
    run_kernel(engine, 3);
    assert_false(wants_more(engine));
    const Profile *profile = finish(engine);
    assert_string_equal(profile->incomplete_reason, "stopped at --calls 2");
    assert_int_equal(profile->calls, 2);
    assert_int_equal(profile->totals.instructions, (1 + 2 + 1) + (3 + 1));
}

static void test_call_limit_waits_for_the_last_call(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){.max_calls = 1});
    enter(engine, "kernel");
    work(engine, 2);
    switch_to(engine, 2);
    run_kernel(engine, 8);
    assert_true(wants_more(engine));
    switch_to(engine, 1);
    ret(engine);
    assert_false(wants_more(engine));
    const Profile *profile = finish(engine);
    assert_int_equal(profile->calls, 1);
    assert_int_equal(profile->totals.instructions, 2 + 1);
    assert_int_equal(profile->uncounted_threads, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_totals),
        cmocka_unit_test(test_totals_in_place_of_runs),
        cmocka_unit_test(test_self_leaves_out_callees),
        cmocka_unit_test(test_self_keeps_chosen_functions_at_any_depth),
        cmocka_unit_test(test_skip_leaves_out_all_below),
        cmocka_unit_test(test_skip_follows_tail_calls),
        cmocka_unit_test(test_long_jump_ends_a_skip),
        cmocka_unit_test(test_system_calls_pass_the_gate),
        cmocka_unit_test(test_instruction_limit_is_exact),
        cmocka_unit_test(test_instruction_limit_spans_threads_and_ignores_skips),
        cmocka_unit_test(test_call_limit),
        cmocka_unit_test(test_call_limit_waits_for_the_last_call),
    };
    return run_with_fake_engine(tests, G_N_ELEMENTS(tests));
}
