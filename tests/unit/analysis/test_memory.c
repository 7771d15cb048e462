/* Tests which heap block, variable or area an access is charged to. Heap blocks are numbered from
 * 1. */
#include "tests/unit/analysis/profile_rows.h"

#define A FREE_MEMORY
#define B (FREE_MEMORY + 0x10000)

static FakeEngine *start_in_kernel(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){0});
    enter(engine, "kernel");
    work(engine, 1);
    return engine;
}

static void test_areas(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 64);
    update(engine, A);
    store(engine, STACK_TOP - 64);
    load(engine, address_of_global(engine, "first_global") + 8);
    store(engine, address_of_global(engine, "second_global"));
    load(engine, address_of_global(engine, "second_global") + 16); /* No symbol covers this. */
    fill(engine, B, 5);
    const Profile *profile = finish(engine);
    assert_traffic(area_traffic(profile, "heap"), READS(1, 8), WRITES(1, 8));
    assert_traffic(area_traffic(profile, "stack"), WRITES(1, 8));
    assert_traffic(area_traffic(profile, "globals"), READS(2, 16), WRITES(1, 8));
    assert_traffic(area_traffic(profile, "other"), WRITES(5, 5 * 4));
    assert_traffic(global_traffic(profile, "first_global"), READS(1, 8));
    assert_traffic(global_traffic(profile, "second_global"), WRITES(1, 8));
    assert_traffic(global_traffic(profile, "(unnamed)"), READS(1, 8));
}

static void test_access_across_two_variables(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    load(engine, address_of_global(engine, "first_global") + 13);
    const Profile *profile = finish(engine);
    assert_traffic(global_traffic(profile, "first_global"), READS(1, 3));
    assert_traffic(global_traffic(profile, "second_global"), READS(1, 5));
    assert_traffic(area_traffic(profile, "globals"), READS(1, 8));
}

static void test_stack_lasts_as_long_as_its_thread(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){0});
    switch_to(engine, 2);
    enter(engine, "kernel");
    load(engine, STACK_TOP - 8); /* This is on thread 1's stack. */
    switch_to(engine, 1);
    emit(engine, (Event){EVENT_THREAD_EXIT});
    switch_to(engine, 2);
    load(engine, STACK_TOP - 8);
    const Profile *profile = finish(engine);
    assert_traffic(area_traffic(profile, "stack"), READS(1, 8));
    assert_traffic(area_traffic(profile, "other"), READS(1, 8));
}

static void test_allocator_has_its_own_area(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 64);
    call(engine, "allocator");
    load(engine, A);
    call(engine, "helper");
    fill(engine, A, 16);
    ret(engine);
    ret(engine);
    load(engine, A);
    const Profile *profile = finish(engine);
    /* The reads are a load and two returns, and the writes are a call and the fill. */
    assert_traffic(area_traffic(profile, "allocator"), READS(3, 24), WRITES(1 + 16, 8 + 64));
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 8));
}

static void test_clipping(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 10);
    allocate(engine, A + 12, 20);
    load(engine, A - 3);   /* 3 bytes lie before the first heap block, and 5 in it. */
    store(engine, A + 7);  /* 3 bytes lie in the first, 2 between them, and 3 in the second. */
    load(engine, A - 8);   /* This ends where the first begins. */
    store(engine, A + 32); /* This begins where the second ends. */
    const Profile *profile = finish(engine);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 5), WRITES(1, 3));
    assert_traffic(block_row(profile, 2)->traffic, WRITES(1, 3));
    assert_traffic(area_traffic(profile, "heap"), READS(1, 5), WRITES(1, 3 + 3));
    assert_traffic(area_traffic(profile, "other"), READS(1, 3 + 8), WRITES(1, 2 + 8));
}

static void test_repeated_stores_go_by_element(void **state)
{
    for (int downwards = 0; downwards < 2; downwards++) {
        FakeEngine *engine = start_in_kernel(state);
        allocate(engine, A, 10);      /* This holds elements 0, 1 and half of 2. */
        allocate(engine, A + 16, 64); /* This holds elements 4 to 9. */
        fill(engine, downwards ? A + 9 * 4 : A, downwards ? -10 : 10);
        const Profile *profile = finish(engine);
        assert_traffic(block_row(profile, 1)->traffic, WRITES(3, 10));
        assert_traffic(block_row(profile, 2)->traffic, WRITES(6, 24));
        assert_traffic(area_traffic(profile, "other"), WRITES(1, 6));
    }
}

static void test_inactive_lanes_touch_nothing(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 8);       /* This holds lanes 0 and 1. */
    allocate(engine, A + 8, 8);   /* This holds lanes 2 and 3. */
    allocate(engine, A + 16, 16); /* This holds lanes 4 to 7. */
    load_masked(engine, A, 1 << 0 | 1 << 5 | 1 << 7);
    load_masked(engine, A, 0);
    const Profile *profile = finish(engine);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 4));
    assert_traffic(block_row(profile, 2)->traffic, 0);
    assert_traffic(block_row(profile, 3)->traffic, READS(1, 8));
    assert_traffic(area_traffic(profile, "heap"), READS(1, 12));
}

static void test_one_address_in_two_lives(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    load(engine, A);
    allocate(engine, A, 32);
    load(engine, A);
    release(engine, A);
    load(engine, A);
    allocate(engine, A, 16);
    load(engine, A);
    load(engine, A);
    const Profile *profile = finish(engine);
    const ProfileAllocation *first = block_row(profile, 1);
    const ProfileAllocation *second = block_row(profile, 2);
    assert_traffic(first->traffic, READS(1, 8));
    assert_traffic(second->traffic, READS(2, 16));
    assert_traffic(area_traffic(profile, "other"), READS(2, 16));
    assert_true(first->freed && !second->freed);
    /* The clock starts at 1, and each load adds 1. */
    assert_int_equal(first->born, 2);
    assert_int_equal(first->died, 3);
    assert_int_equal(second->born, 4);
    assert_int_equal(second->died, 6);
}

static void test_listed_if_made_or_touched(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){0});
    allocate(engine, A, 100);
    allocate(engine, A + 100, 16);
    enter(engine, "kernel");
    load(engine, A + 100);
    allocate(engine, B, 17);
    allocate(engine, 0, 1000); /* This allocation fails. */
    ret(engine);
    release(engine, A);
    allocate(engine, A, 50);
    const Profile *profile = finish(engine);
    assert_int_equal(profile->heap.allocations->len, 2);
    assert_false(block_row(profile, 2)->made_in_region);
    assert_true(block_row(profile, 3)->made_in_region);
    assert_int_equal(profile->heap.totals.bytes, 16 + 17);
    assert_int_equal(profile->heap.totals.untouched_bytes, 17);
    assert_int_equal(profile->heap.peak_bytes, 100 + 16 + 17);
    assert_int_equal(profile->heap.peak_blocks, 3);
    assert_int_equal(profile->heap.size_classes->len, 2);
    assert_int_equal(g_array_index(profile->heap.size_classes, ProfileSizeClass, 0).max_size, 16);
    assert_int_equal(g_array_index(profile->heap.size_classes, ProfileSizeClass, 1).min_size, 17);
}

static void test_realloc_chain(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 8);
    store(engine, A);
    reallocate(engine, A, A, 16);
    store(engine, A);
    store(engine, A + 8);
    reallocate(engine, A, B, 64);
    store(engine, A);
    load(engine, B);
    const Profile *profile = finish(engine);
    for (uint64_t id = 1; id <= 3; id++) {
        assert_int_equal(block_row(profile, id)->replaces, id - 1);
        assert_int_equal(block_row(profile, id)->freed, id < 3);
    }
    assert_traffic(block_row(profile, 1)->traffic, WRITES(1, 8));
    assert_traffic(block_row(profile, 2)->traffic, WRITES(2, 16));
    assert_traffic(block_row(profile, 3)->traffic, READS(1, 8));
    assert_int_equal(profile->heap.peak_bytes, 64);
    const uint32_t site = block_row(profile, 3)->site;
    assert_int_equal(g_array_index(profile->heap.sites, ProfileSite, site).reallocations, 2);
}

static void test_realloc_that_returns_null(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 8);
    reallocate(engine, A, 0, UINT64_MAX); /* This fails, and keeps the heap block. */
    load(engine, A);
    reallocate(engine, A, 0, 0); /* This frees it. */
    store(engine, A);
    const Profile *profile = finish(engine);
    assert_int_equal(profile->heap.allocations->len, 1);
    assert_int_equal(block_row(profile, 1)->size, 8);
    assert_true(block_row(profile, 1)->freed);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 8));
}

static void test_address_reused_before_realloc_returns(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    const uint64_t caller = return_address_in(engine, "kernel");
    allocate(engine, A, 8);
    load(engine, A);
    emit(engine, (Event){EVENT_RESIZE, .address = A});
    switch_to(engine, 2);
    allocate(engine, A, 8);
    enter(engine, "kernel");
    load(engine, A);
    switch_to(engine, 1);
    emit(engine, (Event){EVENT_ALLOCATE, .allocation = {"realloc", B, 64, A, 1, &caller}});
    load(engine, A);
    const Profile *profile = finish(engine);
    assert_int_equal(block_row(profile, 3)->replaces, 1);
    assert_int_equal(block_row(profile, 2)->thread, 2);
    assert_false(block_row(profile, 2)->freed);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 8));
    assert_traffic(block_row(profile, 2)->traffic, READS(2, 16));
}

static void test_nested_allocators_make_one_block(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    const uint64_t frames[] = {return_address_in(engine, "allocator"),
                               return_address_in(engine, "kernel")};
    for (int i = 0; i < 2; i++) {
        emit(engine, (Event){EVENT_ALLOCATE, .allocation = {"malloc", A, 24, 0, 2, frames}});
        emit(engine,
             (Event){EVENT_ALLOCATE, .allocation = {"operator new", A, 24, 0, 1, frames + 1}});
        store(engine, A);
        release(engine, A); /* This is operator delete. */
        release(engine, A); /* This is the free that it calls. */
    }
    const Profile *profile = finish(engine);
    assert_int_equal(profile->heap.totals.blocks, 2);
    assert_int_equal(profile->heap.peak_bytes, 24);
    assert_string_equal(block_row(profile, 2)->allocator, "operator new");
    assert_traffic(block_row(profile, 2)->traffic, WRITES(1, 8));
    assert_int_equal(profile->heap.sites->len, 1);
    assert_string_equal(g_array_index(profile->heap.sites, ProfileSite, 0).frame.function,
                        "kernel");
}

static void test_block_whose_free_was_not_seen(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 32);
    load(engine, A);
    allocate(engine, A, 32);
    store(engine, A);
    const Profile *profile = finish(engine);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 8));
    assert_traffic(block_row(profile, 2)->traffic, WRITES(1, 8));
    assert_int_equal(profile->heap.peak_blocks, 1);
}

static void test_large_block_where_small_ones_were(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A + 64, 16);
    release(engine, A + 64);
    load(engine, A + 512);
    allocate(engine, A, 1 << 20);
    store(engine, A + 512);
    const Profile *profile = finish(engine);
    assert_traffic(area_traffic(profile, "other"), READS(1, 8));
    assert_traffic(block_row(profile, 2)->traffic, WRITES(1, 8));
}

static void test_block_in_a_stack_that_is_newer_than_the_last_block(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 16);
    emit(engine, (Event){EVENT_THREAD_STACK, .stack = {A + 0x10000, A + 0x20000}});
    load(engine, A + 0x18000);
    allocate(engine, A + 0x18000, 16);
    store(engine, A + 0x18000);
    const Profile *profile = finish(engine);
    assert_traffic(area_traffic(profile, "stack"), READS(1, 8));
    assert_traffic(block_row(profile, 2)->traffic, WRITES(1, 8));
}

static void test_only_the_most_accessed_keep_their_rows(void **state)
{
    FakeEngine *engine = start(state, (RecorderOptions){.max_allocations = 2});
    enter(engine, "kernel");
    work(engine, 1);
    /* 7 * id mod 31 takes each value from 1 to 30 once: 30 for id 22, and 29 for id 13. */
    for (int64_t id = 1; id <= 30; id++) {
        allocate(engine, A, 128);
        fill(engine, A, 7 * id % 31);
        release(engine, A);
    }
    const Profile *profile = finish(engine);
    assert_int_equal(profile->heap.allocations->len, 2);
    assert_int_equal(block_row(profile, 22)->traffic.stores, 30);
    assert_int_equal(block_row(profile, 13)->traffic.stores, 29);
    assert_int_equal(profile->heap.totals.blocks, 30);
    assert_int_equal(profile->heap.totals.traffic.stores, 30 * 31 / 2);
}

/* The loop makes 200 loads, 16 bytes apart. The first heap block has the 64 from A + 0 to A + 1008,
 * and the second the 32 from A + 2048 to A + 2544. */
static void test_loop_over_several_owners(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 1024);
    allocate(engine, A + 2048, 512);
    load(engine, A);
    repeat(engine, 199, 16);
    const Profile *profile = finish(engine);
    assert_traffic(block_row(profile, 1)->traffic, READS(64, 64 * 8));
    assert_traffic(block_row(profile, 2)->traffic, READS(32, 32 * 8));
    assert_traffic(area_traffic(profile, "other"), READS(104, 104 * 8));
    assert_function(profile, "kernel", 1 + 200, 1 + 200, 1);
}

static void test_loop_in_an_allocator(void **state)
{
    FakeEngine *engine = start_in_kernel(state);
    call(engine, "allocator");
    store(engine, A);
    repeat(engine, 149, 8);
    assert_traffic(area_traffic(finish(engine), "allocator"), WRITES(150, 150 * 8));
}

/* An operand that takes turns between two heap blocks is never cached, so each block's 160,000
 * bytes go through its 16-bit pending counts. The runs also fill several of the queue's buffers. */
static void test_many_accesses_that_take_turns(void **state)
{
    enum { TURNS = 20000 };
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 8);
    allocate(engine, B, 8);
    for (uint32_t i = 0; i < 2 * TURNS; i++)
        update(engine, i % 2 ? A : B);
    const Profile *profile = finish(engine);
    for (uint64_t id = 1; id <= 2; id++)
        assert_traffic(block_row(profile, id)->traffic, READS(TURNS, 8 * TURNS),
                       WRITES(TURNS, 8 * TURNS));
}

/* Of the loads at each gigabyte from 0 to 19, the heap block has those up to 9. */
static void test_block_of_more_than_four_gigabytes(void **state)
{
    const uint64_t gigabyte = 1 << 30;
    FakeEngine *engine = start_in_kernel(state);
    allocate(engine, A, 10 * gigabyte);
    for (uint64_t i = 0; i < 20; i++) {
        load(engine, A + i * gigabyte);
        repeat(engine, 9, 8);
    }
    const Profile *profile = finish(engine);
    assert_traffic(block_row(profile, 1)->traffic, READS(100, 800));
    assert_traffic(area_traffic(profile, "other"), READS(100, 800));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_areas),
        cmocka_unit_test(test_access_across_two_variables),
        cmocka_unit_test(test_stack_lasts_as_long_as_its_thread),
        cmocka_unit_test(test_allocator_has_its_own_area),
        cmocka_unit_test(test_clipping),
        cmocka_unit_test(test_loop_over_several_owners),
        cmocka_unit_test(test_loop_in_an_allocator),
        cmocka_unit_test(test_many_accesses_that_take_turns),
        cmocka_unit_test(test_block_of_more_than_four_gigabytes),
        cmocka_unit_test(test_repeated_stores_go_by_element),
        cmocka_unit_test(test_inactive_lanes_touch_nothing),
        cmocka_unit_test(test_one_address_in_two_lives),
        cmocka_unit_test(test_listed_if_made_or_touched),
        cmocka_unit_test(test_realloc_chain),
        cmocka_unit_test(test_realloc_that_returns_null),
        cmocka_unit_test(test_address_reused_before_realloc_returns),
        cmocka_unit_test(test_nested_allocators_make_one_block),
        cmocka_unit_test(test_block_whose_free_was_not_seen),
        cmocka_unit_test(test_large_block_where_small_ones_were),
        cmocka_unit_test(test_block_in_a_stack_that_is_newer_than_the_last_block),
        cmocka_unit_test(test_only_the_most_accessed_keep_their_rows),
    };
    return run_with_fake_engine(tests, G_N_ELEMENTS(tests));
}
