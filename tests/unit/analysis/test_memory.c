/* Which block, variable or area an access is charged to. Blocks are numbered from 1. */
#include "tests/unit/analysis/rows.h"

#define A FREE_MEMORY
#define B (FREE_MEMORY + 0x10000)

static Puppet *start_in_kernel(void **state)
{
    Puppet *puppet = start(state, (RecorderOptions){0});
    enter(puppet, "kernel");
    work(puppet, 1);
    return puppet;
}

static void test_areas(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    allocate(puppet, A, 64);
    update(puppet, A);
    store(puppet, STACK_TOP - 64);
    load(puppet, address_of_global(puppet, "first_global") + 8);
    store(puppet, address_of_global(puppet, "second_global"));
    load(puppet, address_of_global(puppet, "second_global") + 16); /* no symbol covers this */
    fill(puppet, B, 5);
    const Profile *profile = finish(puppet);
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
    Puppet *puppet = start_in_kernel(state);
    load(puppet, address_of_global(puppet, "first_global") + 13);
    const Profile *profile = finish(puppet);
    assert_traffic(global_traffic(profile, "first_global"), READS(1, 3));
    assert_traffic(global_traffic(profile, "second_global"), READS(1, 5));
    assert_traffic(area_traffic(profile, "globals"), READS(1, 8));
}

static void test_stack_lasts_as_long_as_its_thread(void **state)
{
    Puppet *puppet = start(state, (RecorderOptions){0});
    switch_to(puppet, 2);
    enter(puppet, "kernel");
    load(puppet, STACK_TOP - 8); /* thread 1's */
    switch_to(puppet, 1);
    emit(puppet, (Event){EVENT_THREAD_EXIT});
    switch_to(puppet, 2);
    load(puppet, STACK_TOP - 8);
    const Profile *profile = finish(puppet);
    assert_traffic(area_traffic(profile, "stack"), READS(1, 8));
    assert_traffic(area_traffic(profile, "other"), READS(1, 8));
}

static void test_allocator_has_its_own_area(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    allocate(puppet, A, 64);
    call(puppet, "allocator");
    load(puppet, A);
    call(puppet, "helper");
    fill(puppet, A, 16);
    ret(puppet);
    ret(puppet);
    load(puppet, A);
    const Profile *profile = finish(puppet);
    /* A load and two returns; a call and the fill. */
    assert_traffic(area_traffic(profile, "allocator"), READS(3, 24), WRITES(1 + 16, 8 + 64));
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 8));
}

static void test_clipping(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    allocate(puppet, A, 10);
    allocate(puppet, A + 12, 20);
    load(puppet, A - 3);   /* 3 before, 5 in the first */
    store(puppet, A + 7);  /* 3 in the first, 2 between, 3 in the second */
    load(puppet, A - 8);   /* ends where the first begins */
    store(puppet, A + 32); /* begins where the second ends */
    const Profile *profile = finish(puppet);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 5), WRITES(1, 3));
    assert_traffic(block_row(profile, 2)->traffic, WRITES(1, 3));
    assert_traffic(area_traffic(profile, "heap"), READS(1, 5), WRITES(1, 3 + 3));
    assert_traffic(area_traffic(profile, "other"), READS(1, 3 + 8), WRITES(1, 2 + 8));
}

static void test_repeated_stores_go_by_element(void **state)
{
    for (int downwards = 0; downwards < 2; downwards++) {
        Puppet *puppet = start_in_kernel(state);
        allocate(puppet, A, 10);      /* elements 0, 1 and half of 2 */
        allocate(puppet, A + 16, 64); /* elements 4 to 9 */
        fill(puppet, downwards ? A + 9 * 4 : A, downwards ? -10 : 10);
        const Profile *profile = finish(puppet);
        assert_traffic(block_row(profile, 1)->traffic, WRITES(3, 10));
        assert_traffic(block_row(profile, 2)->traffic, WRITES(6, 24));
        assert_traffic(area_traffic(profile, "other"), WRITES(1, 6));
    }
}

static void test_inactive_lanes_touch_nothing(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    allocate(puppet, A, 8);       /* lanes 0 and 1 */
    allocate(puppet, A + 8, 8);   /* 2 and 3 */
    allocate(puppet, A + 16, 16); /* 4 to 7 */
    load_masked(puppet, A, 1 << 0 | 1 << 5 | 1 << 7);
    load_masked(puppet, A, 0);
    const Profile *profile = finish(puppet);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 4));
    assert_traffic(block_row(profile, 2)->traffic, 0);
    assert_traffic(block_row(profile, 3)->traffic, READS(1, 8));
    assert_traffic(area_traffic(profile, "heap"), READS(1, 12));
}

static void test_one_address_in_two_lives(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    load(puppet, A);
    allocate(puppet, A, 32);
    load(puppet, A);
    release(puppet, A);
    load(puppet, A);
    allocate(puppet, A, 16);
    load(puppet, A);
    load(puppet, A);
    const Profile *profile = finish(puppet);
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
    Puppet *puppet = start(state, (RecorderOptions){0});
    allocate(puppet, A, 100);
    allocate(puppet, A + 100, 16);
    enter(puppet, "kernel");
    load(puppet, A + 100);
    allocate(puppet, B, 17);
    allocate(puppet, 0, 1000); /* fails */
    ret(puppet);
    release(puppet, A);
    allocate(puppet, A, 50);
    const Profile *profile = finish(puppet);
    assert_int_equal(profile->allocations->len, 2);
    assert_false(block_row(profile, 2)->made_in_region);
    assert_true(block_row(profile, 3)->made_in_region);
    assert_int_equal(profile->heap.totals.bytes, 16 + 17);
    assert_int_equal(profile->heap.totals.untouched_bytes, 17);
    assert_int_equal(profile->heap.peak_bytes, 100 + 16 + 17);
    assert_int_equal(profile->heap.peak_blocks, 3);
    assert_int_equal(profile->size_classes->len, 2);
    assert_int_equal(g_array_index(profile->size_classes, ProfileSizeClass, 0).max_size, 16);
    assert_int_equal(g_array_index(profile->size_classes, ProfileSizeClass, 1).min_size, 17);
}

static void test_realloc_chain(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    allocate(puppet, A, 8);
    store(puppet, A);
    reallocate(puppet, A, A, 16);
    store(puppet, A);
    store(puppet, A + 8);
    reallocate(puppet, A, B, 64);
    store(puppet, A);
    load(puppet, B);
    const Profile *profile = finish(puppet);
    for (uint64_t id = 1; id <= 3; id++) {
        assert_int_equal(block_row(profile, id)->replaces, id - 1);
        assert_int_equal(block_row(profile, id)->freed, id < 3);
    }
    assert_traffic(block_row(profile, 1)->traffic, WRITES(1, 8));
    assert_traffic(block_row(profile, 2)->traffic, WRITES(2, 16));
    assert_traffic(block_row(profile, 3)->traffic, READS(1, 8));
    assert_int_equal(profile->heap.peak_bytes, 64);
    const uint32_t site = block_row(profile, 3)->site;
    assert_int_equal(g_array_index(profile->sites, ProfileSite, site).reallocations, 2);
}

static void test_realloc_that_returns_null(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    allocate(puppet, A, 8);
    reallocate(puppet, A, 0, UINT64_MAX); /* fails, and keeps the block */
    load(puppet, A);
    reallocate(puppet, A, 0, 0); /* frees it */
    store(puppet, A);
    const Profile *profile = finish(puppet);
    assert_int_equal(profile->allocations->len, 1);
    assert_int_equal(block_row(profile, 1)->size, 8);
    assert_true(block_row(profile, 1)->freed);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 8));
}

static void test_address_reused_before_realloc_returns(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    const uint64_t caller = return_address_in(puppet, "kernel");
    allocate(puppet, A, 8);
    load(puppet, A);
    emit(puppet, (Event){EVENT_RESIZE, .address = A});
    switch_to(puppet, 2);
    allocate(puppet, A, 8);
    enter(puppet, "kernel");
    load(puppet, A);
    switch_to(puppet, 1);
    emit(puppet, (Event){EVENT_ALLOCATE, .allocation = {"realloc", B, 64, A, 1, &caller}});
    load(puppet, A);
    const Profile *profile = finish(puppet);
    assert_int_equal(block_row(profile, 3)->replaces, 1);
    assert_int_equal(block_row(profile, 2)->thread, 2);
    assert_false(block_row(profile, 2)->freed);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 8));
    assert_traffic(block_row(profile, 2)->traffic, READS(2, 16));
}

static void test_nested_allocators_make_one_block(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    const uint64_t frames[] = {return_address_in(puppet, "allocator"),
                               return_address_in(puppet, "kernel")};
    for (int i = 0; i < 2; i++) {
        emit(puppet, (Event){EVENT_ALLOCATE, .allocation = {"malloc", A, 24, 0, 2, frames}});
        emit(puppet,
             (Event){EVENT_ALLOCATE, .allocation = {"operator new", A, 24, 0, 1, frames + 1}});
        store(puppet, A);
        release(puppet, A); /* operator delete */
        release(puppet, A); /* and the free that it calls */
    }
    const Profile *profile = finish(puppet);
    assert_int_equal(profile->heap.totals.blocks, 2);
    assert_int_equal(profile->heap.peak_bytes, 24);
    assert_string_equal(block_row(profile, 2)->allocator, "operator new");
    assert_traffic(block_row(profile, 2)->traffic, WRITES(1, 8));
    assert_int_equal(profile->sites->len, 1);
    assert_string_equal(g_array_index(profile->sites, ProfileSite, 0).frame.function, "kernel");
}

static void test_block_whose_free_was_not_seen(void **state)
{
    Puppet *puppet = start_in_kernel(state);
    allocate(puppet, A, 32);
    load(puppet, A);
    allocate(puppet, A, 32);
    store(puppet, A);
    const Profile *profile = finish(puppet);
    assert_traffic(block_row(profile, 1)->traffic, READS(1, 8));
    assert_traffic(block_row(profile, 2)->traffic, WRITES(1, 8));
    assert_int_equal(profile->heap.peak_blocks, 1);
}

static void test_only_the_most_accessed_keep_their_rows(void **state)
{
    Puppet *puppet = start(state, (RecorderOptions){.max_allocations = 2});
    enter(puppet, "kernel");
    work(puppet, 1);
    /* 7 id mod 31 takes each value from 1 to 30 once: 30 for block 22, and 29 for block 13. */
    for (int64_t id = 1; id <= 30; id++) {
        allocate(puppet, A, 128);
        fill(puppet, A, 7 * id % 31);
        release(puppet, A);
    }
    const Profile *profile = finish(puppet);
    assert_int_equal(profile->allocations->len, 2);
    assert_int_equal(block_row(profile, 22)->traffic.stores, 30);
    assert_int_equal(block_row(profile, 13)->traffic.stores, 29);
    assert_int_equal(profile->heap.totals.blocks, 30);
    assert_int_equal(profile->heap.totals.traffic.stores, 30 * 31 / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_areas),
        cmocka_unit_test(test_access_across_two_variables),
        cmocka_unit_test(test_stack_lasts_as_long_as_its_thread),
        cmocka_unit_test(test_allocator_has_its_own_area),
        cmocka_unit_test(test_clipping),
        cmocka_unit_test(test_repeated_stores_go_by_element),
        cmocka_unit_test(test_inactive_lanes_touch_nothing),
        cmocka_unit_test(test_one_address_in_two_lives),
        cmocka_unit_test(test_listed_if_made_or_touched),
        cmocka_unit_test(test_realloc_chain),
        cmocka_unit_test(test_realloc_that_returns_null),
        cmocka_unit_test(test_address_reused_before_realloc_returns),
        cmocka_unit_test(test_nested_allocators_make_one_block),
        cmocka_unit_test(test_block_whose_free_was_not_seen),
        cmocka_unit_test(test_only_the_most_accessed_keep_their_rows),
    };
    return run_with_puppet(tests, G_N_ELEMENTS(tests));
}
