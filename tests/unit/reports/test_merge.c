/* Merges of the sample run, whose sums are in sample.c, and of seeded random runs. */
#include "reports/profile/json/write.h"
#include "reports/profile/merge/merge.h"
#include "tests/unit/reports/sample.h"

#include <string.h>

#define INSTRUCTION(profile, index) ROW((profile)->instructions, ProfileInstruction, index)
#define FUNCTION(profile, index) ROW((profile)->functions, ProfileFunction, index)
#define BLOCK(profile, index) ROW((profile)->heap.allocations, ProfileAllocation, index)
#define SITE(profile, index) ROW((profile)->heap.sites, ProfileSite, index)
#define GLOBAL(profile, index) ROW((profile)->addresses.globals, ProfileGlobal, index)
#define AREA(profile, index) ROW((profile)->addresses.areas, ProfileArea, index)
#define assert_row(array, Type, index, ...)                                                        \
    assert_memory_equal(ROW(array, Type, index), (&(Type){__VA_ARGS__}), sizeof(Type))

enum { SEEDS = 100, RUNS = 5 };
#define ALL UINT32_MAX

/* Takes ownership of the profiles. */
static Profile *merge_two(Profile *first, Profile *second, uint32_t max_allocations)
{
    Profile *sum = profile_merge((const Profile *[]){first, second}, 2, max_allocations, NULL);
    assert_non_null(sum);
    profile_free(first);
    profile_free(second);
    return sum;
}

static char *json_of(const Profile *profile)
{
    GString *out = g_string_new(NULL);
    profile_to_json(profile, out);
    return g_string_free(out, false);
}

static void assert_same(const Profile *first, const Profile *second)
{
    g_autofree char *a = json_of(first), *b = json_of(second);
    assert_string_equal(a, b);
}

static Profile *reload(const Profile *profile)
{
    g_autofree char *json = json_of(profile);
    Profile *loaded = sample_load(json, strlen(json), NULL);
    assert_non_null(loaded);
    return loaded;
}

static void a_run_twice_counts_double(void **state)
{
    g_autoptr(Profile) sum = merge_two(sample_profile(), sample_profile(), ALL);
    const Cost twice = {8010, {4004, 130, 32032, 144}, 2000, 1998, 2000};
    assert_memory_equal(&sum->totals, &twice, sizeof twice);
    assert_memory_equal(&FUNCTION(sum, 0)->inclusive, &twice, sizeof twice);
    assert_int_equal(FUNCTION(sum, 0)->self.instructions, 2 * 4003);
    assert_int_equal(FUNCTION(sum, 1)->calls, 2);
    assert_int_equal(sum->calls, 2);
    assert_int_equal(sum->instructions->len, 9);
    assert_int_equal(ROW(INSTRUCTION(sum, 2)->operations, ProfileOperation, 0)->count, 2000);
    assert_row(sum->jumps, ProfileJump, 0, 4, 1, 2 * 999);
    assert_row(sum->call_edges, ProfileCall, 0, 5, 1, 2, {4, {2, 128, 16, 128}});
    assert_int_equal(AREA(sum, 1)->traffic.loads, 4000);
    assert_int_equal(GLOBAL(sum, 0)->traffic.stores, 128);
    assert_int_equal(GLOBAL(sum, 0)->size, 64);
    assert_int_equal(SITE(sum, 1)->reallocations, 4);
    assert_row(sum->heap.size_classes, ProfileSizeClass, 0, 16, 64, {6, 224, 6, 224});
    const ProfileHeap heap = {{10, 32224, 6, 224, {4000, 0, 32000, 0}}, 16064, 3};
    assert_memory_equal(&sum->heap, &heap, offsetof(ProfileHeap, allocations));
    assert_string_equal(sum->engine, "step");
    assert_true(sum->complete);
    assert_int_equal(sum->notes->len, 0);
}

static void new_code_goes_in_its_place(void **state)
{
    Profile *other = sample_profile();
    INSTRUCTION(other, 0)->offset = 0x1000;
    INSTRUCTION(other, 1)->bytes = "ff";
    FUNCTION(other, 0)->line = 1;
    ROW(other->modules, ProfileModule, 1)->path = "/lib/musl.so";
    *ROW(ROW(other->files, ProfileFile, 0)->lines, ProfileSourceLine, 0) =
        (ProfileSourceLine){1, "int i;"};
    g_autoptr(Profile) sum = merge_two(sample_profile(), other, ALL);

    /* 0x1000, 0x1100, the short 0x1102, the long one, five more in app, and two in each library. */
    assert_int_equal(sum->instructions->len, 13);
    assert_int_equal(INSTRUCTION(sum, 0)->offset, 0x1000);
    assert_string_equal(INSTRUCTION(sum, 2)->bytes, "ff");
    assert_int_equal(INSTRUCTION(sum, 11)->module, 2);
    assert_int_equal(INSTRUCTION(sum, 11)->function, 2);
    assert_row(sum->jumps, ProfileJump, 0, 6, 2, 999);
    assert_row(sum->jumps, ProfileJump, 1, 6, 3, 999);
    assert_row(sum->call_edges, ProfileCall, 1, 7, 2, 1, {2, {1, 64, 8, 64}});
    assert_int_equal(FUNCTION(sum, 0)->line, 1);
    GArray *lines = ROW(sum->files, ProfileFile, 0)->lines;
    assert_int_equal(lines->len, 4);
    assert_string_equal(ROW(lines, ProfileSourceLine, 0)->text, "int i;");
}

static void namesakes_stay_apart(void **state)
{
    Profile *other = sample_profile();
    ROW(other->files, ProfileFile, 0)->path = "/src/other.c";
    APPEND(other->addresses.globals, ProfileGlobal, "t", 0, 64, {.loads = 7});
    g_autoptr(Profile) sum = merge_two(sample_profile(), other, ALL);
    assert_int_equal(sum->functions->len, 3);
    assert_int_equal(FUNCTION(sum, 2)->file, 1);
    assert_int_equal(sum->addresses.globals->len, 2);
    assert_int_equal(GLOBAL(sum, 0)->traffic.stores, 128);
    assert_int_equal(GLOBAL(sum, 1)->traffic.loads, 7);
}

static void a_site_is_a_line_or_else_an_offset(void **state)
{
    Profile *other = sample_profile();
    SITE(other, 0)->frame.offset++;
    SITE(other, 1)->frame.offset++;
    g_autoptr(Profile) sum = merge_two(sample_profile(), other, ALL);
    assert_int_equal(sum->heap.sites->len, 3);
    assert_int_equal(SITE(sum, 0)->totals.blocks, 4);
    assert_int_equal(BLOCK(sum, 5)->site, 0);
    assert_int_equal(BLOCK(sum, 7)->site, 2);
}

static void threads_and_blocks_follow_the_earlier_ones(void **state)
{
    Profile *first = sample_profile();
    first->uncounted_threads = 1;
    BLOCK(first, 0)->thread = 2;
    first->heap.peak_blocks = 9;
    Profile *second = sample_profile();
    second->heap.peak_bytes = 20000;
    g_autoptr(Profile) sum = merge_two(first, second, ALL);
    assert_int_equal(ROW(sum->threads, ProfileThread, 1)->number, 3);
    assert_int_equal(sum->uncounted_threads, 1);
    assert_int_equal(sum->heap.peak_blocks, 9);
    assert_int_equal(sum->heap.peak_bytes, 20000);
    assert_int_equal(BLOCK(sum, 5)->replaces, 0);
    assert_int_equal(BLOCK(sum, 5)->stack, 1);
    const ProfileAllocation *grown = BLOCK(sum, 8);
    assert_int_equal(grown->id, 5 + 4);
    assert_int_equal(grown->replaces, 5 + 3);
    assert_int_equal(grown->thread, 3);
    assert_int_equal(grown->born, 4005 + 2);
    assert_int_equal(grown->died, 4005 + 3);
}

static void dropped_blocks_keep_their_sums_and_lose_their_stacks(void **state)
{
    Profile *other = sample_profile();
    BLOCK(other, 1)->traffic.stores = 1;
    g_autoptr(Profile) sum = merge_two(sample_profile(), other, 1);
    assert_int_equal(sum->heap.allocations->len, 1);
    assert_int_equal(BLOCK(sum, 0)->id, 5 + 2);
    assert_int_equal(BLOCK(sum, 0)->stack, 0);
    assert_int_equal(sum->heap.stacks->len, 1);
    assert_int_equal(sum->heap.totals.blocks, 10);
}

static void the_description_covers_all(void **state)
{
    Profile *first = sample_profile(), *second = sample_profile();
    g_ptr_array_add(first->notes, (gpointer) "Both.");
    g_ptr_array_add(second->notes, (gpointer) "One.");
    g_ptr_array_add(second->notes, (gpointer)profile_string(second, "Both."));
    second->engine = "fast";
    second->complete = false;
    second->incomplete_reason = profile_string(second, "killed");
    second->run.exit_status = 137;
    APPEND(first->system_calls, ProfileCount, "read", 3);
    APPEND(first->system_calls, ProfileCount, "write", 2);
    APPEND(second->system_calls, ProfileCount, "write", 2);
    APPEND(second->vdso_calls, ProfileCount, "time", 1);
    g_autoptr(Profile) sum = merge_two(first, second, ALL);
    assert_string_equal(sum->engine, "mixed");
    assert_false(sum->complete);
    assert_string_equal(sum->incomplete_reason, "killed");
    assert_int_equal(sum->run.exit_status, 0);
    assert_int_equal(sum->notes->len, 2);
    assert_string_equal(sum->notes->pdata[1], "One.");
    assert_string_equal(ROW(sum->system_calls, ProfileCount, 0)->name, "write");
    assert_int_equal(ROW(sum->system_calls, ProfileCount, 0)->count, 4);
    assert_int_equal(sum->vdso_calls->len, 1);
}

static void a_profile_of_totals_alone_still_counts(void **state)
{
    Profile *bare = profile_new();
    bare->arch = "x86-64";
    bare->totals.instructions = 5;
    g_autoptr(Profile) alone = profile_merge((const Profile *[]){bare}, 1, ALL, NULL);
    assert_same(alone, bare);

    g_autoptr(Profile) sum = merge_two(sample_profile(), bare, ALL);
    assert_int_equal(sum->totals.instructions, 4005 + 5);
    assert_false(sum->has[PART_CALLS] || sum->has[PART_ADDRESSES] || sum->has[PART_HEAP]);
    assert_int_equal(sum->jumps->len + sum->addresses.areas->len + sum->heap.sites->len, 0);
    assert_int_equal(FUNCTION(sum, 0)->inclusive.instructions, 0);
    assert_int_equal(sum->notes->len, 3);
}

static void a_heap_that_is_left_out_counts_as_other(void **state)
{
    Profile *other = sample_profile();
    other->has[PART_HEAP] = false;
    AREA(other, 3)->traffic = AREA(other, 1)->traffic;
    g_array_remove_index(other->addresses.areas, 1);
    g_autoptr(Profile) sum = merge_two(sample_profile(), other, ALL);
    assert_int_equal(sum->notes->len, 1);
    assert_contains(sum->notes->pdata[0], "Heap allocations are left out");
    assert_int_equal(sum->addresses.areas->len, 3);
    assert_string_equal(AREA(sum, 2)->name, "other");
    assert_int_equal(AREA(sum, 2)->traffic.loads, 4000);
}

static void assert_refused(const Profile *first, const Profile *second, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(profile_merge((const Profile *[]){first, second}, first ? 2 : 0, ALL, &error));
    assert_contains(error->message, message);
}

static void what_cannot_be_summed_is_refused(void **state)
{
    g_autoptr(Profile) first = sample_profile();
    g_autoptr(Profile) second = sample_profile();
    assert_refused(NULL, NULL, "no profiles");

    uint64_t *const counts[] = {
        &second->calls,
        &second->totals.flops,
        &INSTRUCTION(second, 1)->cost.traffic.loads,
        &ROW(second->operations, ProfileOperation, 0)->count,
        &ROW(second->jumps, ProfileJump, 0)->count,
        &SITE(second, 0)->totals.bytes,
        &BLOCK(second, 4)->id,
        &BLOCK(second, 4)->died,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        const uint64_t saved = *counts[i];
        *counts[i] = INT64_MAX;
        assert_refused(first, second, "overflows when profile 2 is added");
        *counts[i] = UINT64_MAX;
        assert_refused(first, second, "overflows when profile 2 is added");
        *counts[i] = saved;
    }
    second->calls = INT64_MAX - 1;
    g_autoptr(Profile) full = profile_merge((const Profile *[]){first, second}, 2, ALL, NULL);
    g_autoptr(Profile) loaded = reload(full);
    assert_int_equal(loaded->calls, INT64_MAX);

    BLOCK(second, 0)->thread = UINT32_MAX - 1;
    assert_refused(first, second, "overflows");
    second->arch = "aarch64";
    assert_refused(first, second, "profile 1 is for x86-64 and profile 2 for aarch64");
}

/* The sample with other paths, counts and code. It is loaded, so that it owns all its strings. */
static Profile *random_profile(GRand *random)
{
    static const char *const names[] = {"a", "b", "c", SAMPLE_ODD_NAME};
    g_autoptr(Profile) profile = sample_profile();
    const int app = g_rand_int_range(random, 0, 4);
    ROW(profile->modules, ProfileModule, 0)->path = names[app];
    ROW(profile->modules, ProfileModule, 1)->path =
        names[(app + g_rand_int_range(random, 1, 4)) % 4];
    for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_rand_boolean(random))
            continue;
        const uint64_t count = g_rand_int(random);
        ProfileInstruction *row = sample_add_function(profile, names[i], count);
        row->offset = 0x10000 + i;
        sample_add_operation(row, "add", names[g_rand_int_range(random, 0, 4)], count);
        APPEND(profile->jumps, ProfileJump, profile->instructions->len - 1, 7, count);
    }
    for (uint32_t i = 0; i < profile->heap.allocations->len; i++)
        BLOCK(profile, i)->traffic = (Traffic){.loads = g_rand_int_range(random, 0, 6)};
    profile_derive(profile);
    return reload(profile);
}

static int compare_texts(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

#define LIST(lines, name, module, number, count)                                                   \
    g_ptr_array_add(lines, g_strdup_printf("%s %s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, name, \
                                           ROW(profile->modules, ProfileModule, module)->path,     \
                                           number, count))

/* The sums by name, since indexes depend on the order of the inputs. */
static char *list_sums(const Profile *profile)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row = INSTRUCTION(profile, i);
        LIST(lines, row->bytes, row->module, row->offset, row->cost.instructions);
        assert_true(i == 0 || row[-1].module < row->module ||
                    (row[-1].module == row->module && row[-1].offset < row->offset));
    }
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        const ProfileFunction *row = FUNCTION(profile, i);
        LIST(lines, row->name, row->module, row->self.instructions, row->inclusive.instructions);
    }
    for (uint32_t i = 0; i < profile->jumps->len; i++) {
        const ProfileJump *row = ROW(profile->jumps, ProfileJump, i);
        const ProfileInstruction *from = INSTRUCTION(profile, row->from);
        LIST(lines, INSTRUCTION(profile, row->to)->text, from->module, from->offset, row->count);
    }
    for (uint32_t i = 0; i < profile->heap.sites->len; i++) {
        const ProfileSite *row = SITE(profile, i);
        LIST(lines, "site", row->frame.module, row->frame.offset, row->totals.bytes);
    }
    g_ptr_array_sort(lines, compare_texts);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

/* A block is kept if fewer than `limit` others beat it. */
static void assert_best_kept(const Profile *all, const Profile *cut, uint32_t limit)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < all->heap.allocations->len; i++) {
        uint32_t better = 0;
        for (uint32_t k = 0; k < all->heap.allocations->len; k++)
            better += BLOCK(all, k)->traffic.loads + (k < i) > BLOCK(all, i)->traffic.loads;
        if (better >= limit)
            continue;
        assert_true(kept < cut->heap.allocations->len);
        assert_int_equal(BLOCK(cut, kept++)->id, BLOCK(all, i)->id);
    }
    assert_int_equal(cut->heap.allocations->len, kept);
}

static void one_profile_merges_into_itself(void **state)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Profile) profile = random_profile(random);
        g_autoptr(Profile) sum = profile_merge((const Profile *[]){profile}, 1, ALL, NULL);
        assert_same(sum, profile);
    }
}

static void random_runs_merge_in_any_order_and_reload(void **state)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const Profile *runs[RUNS], *shuffled[RUNS] = {0};
        for (int i = 0; i < RUNS; i++) {
            const int place = g_rand_int_range(random, 0, i + 1);
            shuffled[i] = shuffled[place];
            shuffled[place] = runs[i] = random_profile(random);
        }
        const uint32_t limit = seed % (5 * RUNS + 2);
        g_autoptr(Profile) sum = profile_merge(runs, RUNS, ALL, NULL);
        g_autoptr(Profile) cut = profile_merge(runs, RUNS, limit, NULL);
        g_autoptr(Profile) reordered = profile_merge(shuffled, RUNS, ALL, NULL);
        g_autoptr(Profile) in_stages = merge_two(profile_merge(runs, 2, ALL, NULL),
                                                 profile_merge(runs + 2, RUNS - 2, ALL, NULL), ALL);
        for (int i = 0; i < RUNS; i++)
            profile_free((Profile *)runs[i]);

        g_autofree char *sums = list_sums(sum), *reordered_sums = list_sums(reordered);
        assert_string_equal(sums, reordered_sums);
        assert_memory_equal(&sum->totals, &reordered->totals, sizeof sum->totals);
        assert_same(sum, in_stages);
        assert_best_kept(sum, cut, limit);
        g_autoptr(Profile) loaded = reload(cut);
        assert_same(loaded, cut);
        profile_derive(loaded);
        assert_same(loaded, cut);
    }
}

static void a_thousand_large_profiles(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    while (profile->instructions->len < 10000) {
        ProfileInstruction row = *INSTRUCTION(profile, profile->instructions->len - 1);
        row.offset++;
        g_array_append_val(profile->instructions, row);
    }
    profile_derive(profile);
    const Profile *runs[1000];
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        runs[i] = profile;
    g_autoptr(Profile) sum = profile_merge(runs, G_N_ELEMENTS(runs), 100, NULL);
    assert_int_equal(sum->instructions->len, 10000);
    assert_int_equal(INSTRUCTION(sum, 9999)->cost.instructions, 1000);
    assert_int_equal(sum->totals.instructions, 1000 * (4005 + 9991));
    assert_int_equal(sum->heap.stacks->len, 100 / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_twice_counts_double),
        cmocka_unit_test(new_code_goes_in_its_place),
        cmocka_unit_test(namesakes_stay_apart),
        cmocka_unit_test(a_site_is_a_line_or_else_an_offset),
        cmocka_unit_test(threads_and_blocks_follow_the_earlier_ones),
        cmocka_unit_test(dropped_blocks_keep_their_sums_and_lose_their_stacks),
        cmocka_unit_test(the_description_covers_all),
        cmocka_unit_test(a_profile_of_totals_alone_still_counts),
        cmocka_unit_test(a_heap_that_is_left_out_counts_as_other),
        cmocka_unit_test(what_cannot_be_summed_is_refused),
        cmocka_unit_test(one_profile_merges_into_itself),
        cmocka_unit_test(random_runs_merge_in_any_order_and_reload),
        cmocka_unit_test(a_thousand_large_profiles),
    };
    return cmocka_run_group_tests_name("merge", tests, NULL, NULL);
}
