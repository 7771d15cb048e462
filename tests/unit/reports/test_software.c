/* Operations in software: their names, their derivation from call edges, and what is priced. */
#include "reports/diff/build.h"
#include "reports/diff/condition.h"
#include "reports/models/estimate.h"
#include "reports/models/open.h"
#include "reports/profile/maths_functions.h"
#include "reports/profile/merge/merge.h"
#include "reports/profile/software_operations.h"
#include "tests/unit/reports/sample.h"

#include <string.h>

enum { KERNEL, SUB, ADD, PART, STUB, DIV };

static void helpers_are_known_by_name(void **state)
{
    static const char *const rows[][2] = {{"__aeabi_fmul", "mul f32"},
                                          {"__aeabi_drsub", "sub f64"},
                                          {"__aeabi_lmul", "mul i64"},
                                          {"__aeabi_uidivmod", "div i32"},
                                          {"__aeabi_uldivmod", "div i64"},
                                          {"__aeabi_cdrcmple", "compare f64"},
                                          {"__aeabi_ulcmp", "compare i64"},
                                          {"__aeabi_d2uiz", "convert i32"},
                                          {"__aeabi_ul2f", "convert f32"},
                                          {"__gnu_f2h_ieee", "convert f16"},
                                          {"__aeabi_llsr", "shift i64"},
                                          {"__multf3", "mul f128"},
                                          {"__multi3", "mul i128"},
                                          {"__umodsi3", "div i32"},
                                          {"__udivmoddi4", "div i64"},
                                          {"__divdf3@plt", "div f64"},
                                          {"__negdi2", "sub i64"},
                                          {"__negsf2", "logic f32"},
                                          {"__gesf2", "compare f32"},
                                          {"__truncdfsf2", "convert f32"},
                                          {"__fixunsdfdi", "convert i64"},
                                          {"__floatunsitf", "convert f128"},
                                          {"__popcountdi2", "bitcount i64"},
                                          {"__aeabi_idiv0", ""},
                                          {"__aeabi_memcpy", ""},
                                          {"__mulsc3", ""},
                                          {"mulsf3", ""},
                                          {"__mulsf3_table", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *op = NULL, *type = NULL;
        const bool is_helper = software_find_helper(rows[i][0], &op, &type);
        g_autofree char *found = g_strjoin(" ", op, type, NULL);
        assert_string_equal(found, rows[i][1]);
        assert_true(!is_helper || model_is_operation(op, type));
    }
}

static void mathematical_functions_are_known_by_name(void **state)
{
    static const char *const rows[][3] = {{"exp", "x86-64", "1 exp f64"},
                                          {"exp2f@plt", "x86-64", "1 exp2 f32"},
                                          {"log@GLIBC_2.2.5", "x86-64", "1 log f64"},
                                          {"erf", "x86-64", "1 erf f64"},
                                          {"erff", "x86-64", "1 erf f32"},
                                          {"sinl", "x86-64", "1 sin f80"},
                                          {"sinl", "aarch64", "1 sin f128"},
                                          {"sinl", "arm", "1 sin f64"},
                                          {"cosf32x", "x86-64", "1 cos f64"},
                                          {"powf128", "x86-64", "1 pow f128"},
                                          {"__sincosf_sse2", "x86-64", "1 sincos f32"},
                                          {"__ieee754_atan2_fma4", "x86-64", "1 atan2 f64"},
                                          {"__log10f_finite", "x86-64", "1 log10 f32"},
                                          {"__GI___exp", "aarch64", "1 exp f64"},
                                          {"lgammaf_r", "arm", "1 lgamma f32"},
                                          {"_ZGVdN8v_expf@plt", "x86-64", "8 exp f32"},
                                          {"_ZGVeN16vv_powf_skx", "x86-64", "16 pow f32"},
                                          {"_ZGVnN2v_cos", "aarch64", "2 cos f64"},
                                          {"_ZGVsMxv_cos", "aarch64", ""},
                                          {"log(char const*)", "x86-64", ""},
                                          {"log_message", "x86-64", ""},
                                          {"cexp", "x86-64", ""},
                                          {"sqrtf", "x86-64", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        ProfileOperation call = {0};
        const bool is_known = maths_parse_name(rows[i][0], rows[i][1], &call);
        g_autofree char *found =
            is_known ? g_strdup_printf("%u %s %s", (unsigned)call.count, call.op, call.type)
                     : g_strdup("");
        assert_string_equal(found, rows[i][2]);
        assert_true(!is_known || model_is_operation(call.op, call.type));
    }
}

static void add_edge(Profile *profile, uint32_t from, uint32_t to, uint64_t count, uint64_t cost)
{
    APPEND(profile->call_edges, ProfileCall, from, to, count, {cost});
}

/* The kernel subtracts 10 times and adds 5, and divides twice through the PLT. A subtraction is 1
 * instruction, and falls into the addition, which is 20 and a function of 4. A division is 1 + 50.
 */
static Profile *soft_profile(void)
{
    static const ProfileCount functions[] = {{"kernel", 17},        {"__aeabi_fsub", 10},
                                             {"__addsf3", 15 * 20}, {"normalize", 15 * 4},
                                             {"__divdi3@plt", 2},   {"__divdi3", 2 * 50}};
    Profile *profile = profile_new();
    profile->arch = "arm";
    profile->has[PART_CALLS] = profile->has[PART_ADDRESSES] = true;
    for (uint32_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        ProfileInstruction *row =
            sample_add_function(profile, functions[i].name, functions[i].count);
        row->module = ROW(profile->functions, ProfileFunction, i)->module = PROFILE_NONE;
        sample_add_operation(row, "add", "i32", functions[i].count);
    }
    add_edge(profile, KERNEL, SUB, 10, 10 * 25);
    add_edge(profile, KERNEL, ADD, 5, 5 * 24);
    add_edge(profile, KERNEL, STUB, 2, 2 * 51);
    add_edge(profile, SUB, ADD, 10, 10 * 24);
    add_edge(profile, ADD, PART, 15, 15 * 4);
    add_edge(profile, STUB, DIV, 2, 2 * 50);
    profile_derive(profile);
    software_derive(profile);
    return profile;
}

static void only_calls_from_outside_count(void **state)
{
    g_autoptr(Profile) profile = soft_profile();
    g_autofree char *table = sample_table(profile, "csv", "software");
    assert_contains(table, "\nsub,f32,10,250,25");
    assert_contains(table, "\nadd,f32,5,120,24");
    assert_contains(table, "\ndiv,i64,2,102,51");
    assert_int_equal(profile->software_operations->len, 3);
    assert_int_equal(software_helper_instructions(profile), 250 + 120 + 102);
}

static void a_saved_sum_has_twice_as_many(void **state)
{
    g_autoptr(Profile) profile = soft_profile();
    g_autoptr(Profile) sum = profile_merge((const Profile *[]){profile, profile}, 2, 0, NULL);
    g_autofree char *json = sample_screen(sum, "json");
    g_autoptr(Profile) loaded = sample_load(json, strlen(json), NULL);
    g_autofree char *table = sample_table(loaded, "csv", "software");
    assert_contains(table, "\nsub,f32,20,500,25");
    assert_true(software_is_accounted_for(loaded));
}

static void an_accelerator_pays_for_what_is_stood_for(void **state)
{
    g_autoptr(Profile) profile = soft_profile();
    g_autoptr(Model) model = model_open("asic-45nm", NULL);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    assert_true(G_APPROX_VALUE(estimate->energy_pj, 15 * 0.9 + 2 * 88.04 + 17 * 0.1, 1e-6));
    assert_int_equal(estimate->profile->totals.flops, 15);
    assert_int_equal(estimate->unpriced, 0);
}

static void its_own_processor_pays_for_the_instructions(void **state)
{
    g_autoptr(Profile) profile = soft_profile();
    g_autoptr(Model) model = model_open("cortex-m4", NULL);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    assert_true(G_APPROX_VALUE(estimate->cycles, 17 + 250 + 120 + 102, 1e-6));
    assert_int_equal(estimate->warnings->len, 0);
}

static void shared_code_is_not_exchanged(void **state)
{
    g_autoptr(Profile) profile = soft_profile();
    add_edge(profile, KERNEL, PART, 1, 4);
    software_derive(profile);
    g_autoptr(Model) model = model_open("asic-45nm", NULL);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    assert_true(
        G_APPROX_VALUE(estimate->energy_pj, 15 * 0.9 + 2 * 88.04 + (17 + 15 * 4) * 0.1, 1e-6));
    assert_contains(estimate->warnings->pdata[0], "also prices 60 instructions");
}

static void a_part_that_calls_itself_is_a_helper(void **state)
{
    g_autoptr(Profile) profile = soft_profile();
    add_edge(profile, PART, PART, 1, 0);
    software_derive(profile);
    assert_true(ROW(profile->functions, ProfileFunction, PART)->is_helper);
}

static void helpers_with_no_calls_are_priced_as_instructions(void **state)
{
    g_autoptr(Profile) profile = soft_profile();
    g_array_remove_index(profile->call_edges, 0);
    software_derive(profile);
    g_autoptr(Model) model = model_open("asic-45nm", NULL);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    assert_true(G_APPROX_VALUE(estimate->energy_pj, (17 + 250 + 120 + 102) * 0.1, 1e-6));
    assert_contains(estimate->warnings->pdata[0], "priced as their own");
}

static void a_diff_and_its_conditions_see_them(void **state)
{
    g_autoptr(Profile) old = soft_profile();
    g_autoptr(Profile) new = profile_merge((const Profile *[]){old, old}, 2, 0, NULL);
    g_autoptr(Diff) diff = diff_new((DiffInput[]){{old, "old"}, {new, "new"}}, false, NULL, NULL);
    const DiffRow *row = diff_row(&diff->sections[DIFF_SOFTWARE], 0);
    assert_string_equal(row->name, "sub");
    assert_int_equal(diff_change(row), 10);

    g_autoptr(DiffCondition) parsed = diff_condition_parse("div>0", NULL);
    assert_true(diff_condition_judge(parsed, diff, NULL));
    assert_int_equal(diff_change(&parsed->row), 2);
    g_array_set_size(old->software_operations, 0); /* as with --counts-only */
    assert_false(diff_condition_judge(parsed, diff, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(helpers_are_known_by_name),
        cmocka_unit_test(mathematical_functions_are_known_by_name),
        cmocka_unit_test(only_calls_from_outside_count),
        cmocka_unit_test(a_saved_sum_has_twice_as_many),
        cmocka_unit_test(an_accelerator_pays_for_what_is_stood_for),
        cmocka_unit_test(its_own_processor_pays_for_the_instructions),
        cmocka_unit_test(shared_code_is_not_exchanged),
        cmocka_unit_test(a_part_that_calls_itself_is_a_helper),
        cmocka_unit_test(helpers_with_no_calls_are_priced_as_instructions),
        cmocka_unit_test(a_diff_and_its_conditions_see_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
