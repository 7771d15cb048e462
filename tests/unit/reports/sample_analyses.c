/* What the further analyses add to the sample run.
 *
 * a[] is 125 struct item of 64 bytes, of which movsd reads x 900 times and y 100 times. b[] has no
 * type, and mulsd walks it backwards. The D1 misses are 125 in a[], 370 + 4 in b[] and 1 in t: 500.
 * The LL misses are 125 + 125 + 1, and 2 for the 2 I1 misses. */
#include "tests/unit/reports/sample.h"

enum { APP, LIBC };
enum { A, B, T, STACK };
enum { MOVSD = 1, MULSD, JNE = 4, CALL, STOSB = 7 };

uint32_t sample_add_layout(Profile *profile, const char *name, uint64_t size, uint32_t alignment,
                           uint64_t instances)
{
    APPEND(profile->fields.layouts, ProfileLayout, profile_string(profile, name), false, size,
           alignment, PROFILE_NONE, 0, instances, g_array_new(false, true, sizeof(ProfileMember)));
    return profile->fields.layouts->len - 1;
}

void sample_add_member(Profile *profile, ProfileMember member, uint64_t loads)
{
    const uint32_t index = profile->fields.layouts->len - 1;
    const ProfileLayout *layout = ROW(profile->fields.layouts, ProfileLayout, index);
    member.name = profile_string(profile, member.name);
    APPEND(profile->fields.rows, ProfileField, layout->name, member.name, member.type, index,
           layout->members->len, PROFILE_NONE, member.offset, member.size, member.bit_offset,
           member.bit_size, {loads});
    g_array_append_val(layout->members, member);
}

static void add_misses(Profile *profile)
{
    ProfileInstruction *code = ROW(profile->instructions, ProfileInstruction, 0);
    code[0].counters = (Counters){.cache.i1 = 1, .cache.ll = 1, .cache.ll_fetches = 1};
    code[MOVSD].counters = (Counters){.cache.d1 = 125, .cache.ll = 125};
    code[MULSD].counters = (Counters){.cache.d1 = 374, .cache.ll = 125};
    code[JNE].counters = (Counters){.branch.mispredicts = 10};
    code[CALL].counters =
        (Counters){.branch.indirect_branches = 1, .branch.indirect_mispredicts = 1};
    code[STOSB].counters =
        (Counters){.cache = {1, 1, 2, .d1_stores = 1, .ll_stores = 1, .ll_fetches = 1}};
    profile->cache = (ProfileCaches){{32768, 8, 64}, {32768, 8, 64}, {8388608, 16, 64}};
    profile->branch = (ProfilePredictors){16384, 7, 512};

    const DataMisses heap = {499, 250}, global = {1, 1};
    ROW(profile->addresses.areas, ProfileArea, 1)->misses = heap;
    ROW(profile->addresses.areas, ProfileArea, 2)->misses = global;
    ROW(profile->addresses.globals, ProfileGlobal, 0)->misses = global;
    ROW(profile->heap.sites, ProfileSite, 0)->totals.misses = heap;
    ROW(profile->heap.size_classes, ProfileSizeClass, 1)->totals.misses = heap;
    profile->heap.totals.misses = heap;
    ROW(profile->heap.allocations, ProfileAllocation, 0)->misses = (DataMisses){125, 125};
    ROW(profile->heap.allocations, ProfileAllocation, 1)->misses = (DataMisses){374, 125};
}

static GArray *two_ranges(Heat first, Heat second, uint64_t width)
{
    GArray *ranges = g_array_new(false, true, sizeof(ProfileRange));
    APPEND(ranges, ProfileRange, 0, width, first);
    APPEND(ranges, ProfileRange, width, width, second);
    return ranges;
}

static void add_objects(Profile *profile)
{
    const Traffic array = {1000, 0, 8000, 0};
    const ProfileFrame in_main = {"main", APP, 0, 12, 0x1200};
    APPEND(profile->objects.rows, ProfileObject, "heap", "a", in_main, 0, 1, 8000, "struct item",
           "received by a at app.c:12", array, {125, 125}, 2000, 125,
           two_ranges((Heat){512, 0, {64, 64}}, (Heat){488, 0, {61, 61}}, 4096));
    APPEND(profile->objects.rows, ProfileObject, "heap", "b", in_main, 0, 1, 8000, NULL, NULL,
           array, {374, 125}, 8000, 125,
           two_ranges((Heat){512, 0, {200, 64}}, (Heat){488, 0, {174, 61}}, 4096));
    APPEND(profile->objects.rows, ProfileObject, "globals", "t", {NULL, APP, 0, 1}, PROFILE_NONE, 1,
           64, "char[64]", "declared", {0, 64, 0, 64}, {1, 1}, 64, 1,
           two_ranges((Heat){0, 32, {1, 1}}, (Heat){0, 32}, 32));
    APPEND(profile->objects.rows, ProfileObject, "stack", NULL, {NULL, PROFILE_NONE, PROFILE_NONE},
           PROFILE_NONE, .traffic = {2, 1, 16, 8}, .touched_bytes = 16, .touched_lines = 1);
    profile->objects.working_set = (ProfileWorkingSet){10080, 252, 64};

    APPEND(profile->objects.strides, ProfileStride, MOVSD, A, "load", true, 64, 992, {124, 124});
    APPEND(profile->objects.strides, ProfileStride, MOVSD, A, "load", false, 0, 8, {1, 1});
    APPEND(profile->objects.strides, ProfileStride, MULSD, B, "load", true, -3200, 600, {370, 121});
    APPEND(profile->objects.strides, ProfileStride, MULSD, B, "load", false, 0, 400, {4, 4});
    APPEND(profile->objects.strides, ProfileStride, CALL, STACK, "store", false, 0, 1);
    APPEND(profile->objects.strides, ProfileStride, STOSB, T, "store", true, 1, 63);
    APPEND(profile->objects.strides, ProfileStride, STOSB, T, "store", false, 0, 1, {1, 1});
}

static void add_fields(Profile *profile)
{
    sample_add_layout(profile, "struct item", 64, 8, 125);
    sample_add_member(profile, (ProfileMember){"tag", "char", 0, 1, 1}, 0);
    sample_add_member(profile, (ProfileMember){"x", "double", 8, 8, 8}, 900);
    sample_add_member(profile, (ProfileMember){"name", "char[32]", 16, 32, 1}, 0);
    sample_add_member(profile, (ProfileMember){"y", "double", 48, 8, 8}, 100);
    sample_add_member(profile, (ProfileMember){"seen", "unsigned", 56, 1, 4, 0, 3}, 0);
    ROW(profile->fields.rows, ProfileField, 1)->heat.misses = (DataMisses){125, 125};
    APPEND(profile->fields.rows, ProfileField, "(no type)", "+0", NULL, PROFILE_NONE, PROFILE_NONE,
           B, 0, 8000, .heat = {1000, 0, {374, 125}});
}

static GArray *two_inputs(ProfileInterval first, ProfileInterval second)
{
    return g_array_append_vals(g_array_new(false, true, sizeof first),
                               (ProfileInterval[]){first, second}, 2);
}

static void add_value_ranges(Profile *profile)
{
    const ProfileInterval reals = {scalar_real(-0.1), scalar_real(3), scalar_integer(-4),
                                   scalar_integer(1), .has_nan = true};
    const ProfileInterval small = {scalar_integer(-8), scalar_integer(7)};
    const ProfileInterval large = {scalar_integer(INT64_MIN), scalar_integer(0)};
    APPEND(profile->ranges.rows, ProfileValueRange, "mul", "f64", MULSD, 0, 5, 1000,
           .inputs = two_inputs(reals, reals), reals);
    APPEND(profile->ranges.rows, ProfileValueRange, "mul", "i64", MULSD, 0, 5, 10, {2, {4, 64}},
           two_inputs(small, large));
}

Profile *sample_analysed(void)
{
    Profile *profile = sample_profile();
    profile->has[PART_OBJECTS] = profile->has[PART_FIELDS] = profile->has[PART_CACHE] =
        profile->has[PART_BRANCH] = profile->has[PART_RANGES] = true;
    add_misses(profile);
    add_objects(profile);
    add_fields(profile);
    add_value_ranges(profile);
    profile_derive(profile);
    return profile;
}
