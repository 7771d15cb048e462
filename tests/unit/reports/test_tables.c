/* What each table holds, read through CSV. The sample has 4,005 instructions and 2,067 accesses. */
#include "tests/unit/reports/sample.h"

#define TRAFFIC "accesses,loads,stores,percent,bytes_read,bytes_written"
#define COST "loads,stores,bytes_read,bytes_written,branches,branches_taken,flops"

static void assert_table(const Profile *profile, const char *table, const char *expected)
{
    g_autofree char *csv = sample_table(profile, "csv", table);
    assert_string_equal(csv, expected);
}

static void summary(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    /* 1,000 / (16,016 + 72) = 0.0622 */
    assert_table(profile, "summary",
                 "command,region,arch,engine,complete,exit_status,uncounted_threads,calls,"
                 "instructions,branches,branches_taken,taken_percent,loads,stores,bytes_read,"
                 "bytes_written,flops,flops_per_byte\n"
                 "./app 'two words',product,x86-64,step,true,0,0,1,"
                 "4005,1000,999,99.9000,2002,65,16016,72,1000,0.0622\n");
}

static void counts_by_name(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    assert_table(profile, "operations",
                 "op,type,count,percent\nadd,i64,1000,50.0000\nmul,f64,1000,50.0000\n");
    APPEND(profile->system_calls, ProfileCount, "read", 1);
    APPEND(profile->system_calls, ProfileCount, "write", 3);
    APPEND(profile->vdso_calls, ProfileCount, "time", 2);
    assert_table(profile, "syscalls", "name,count,percent\nwrite,3,75.0000\nread,1,25.0000\n");
    assert_table(profile, "vdso", "name,count,percent\ntime,2,100.0000\n");
}

static void functions(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    /* 4,003 / 4,005 = 99.9501% */
    assert_table(
        profile, "functions",
        "function,instructions,percent,inclusive_instructions,inclusive_percent,calls," COST
        ",module,file,line\n"
        "product,4003,99.9501,4005,100.0000,1,2001,1,16008,8,1000,999,1000,"
        "/build/app,/src/app.c,2\n"
        "memset,2,0.0499,2,0.0499,1,1,64,8,64,0,0,0,/lib/libc.so.6,,\n");

    profile->has[PART_CALLS] = false;
    g_autofree char *csv = sample_table(profile, "csv", "functions");
    assert_contains(csv, "product,4003,99.9501,,,,2001,");
}

static void code_in_no_function_has_a_row(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    ROW(profile->instructions, ProfileInstruction, 0)->function = PROFILE_NONE;
    profile_derive(profile);
    g_autofree char *csv =
        sample_render(profile, "csv", (ReportOptions){.tables = TABLES("functions"), .top = 1});
    assert_contains(csv, "\nproduct,4002,");
    assert_contains(csv, "\n(no function),1,");
    assert_lacks(csv, "memset");
}

static void lines(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    /* Line 3 is in two pieces: xor once, and inc and jne 1,000 times each. */
    assert_table(profile, "lines",
                 "file,line,instructions,percent," COST ",source,function\n"
                 "/src/app.c,3,2001,49.9625,0,0,0,0,1000,999,0,\"for (i = 0; i < n; i++)\",\n"
                 "/src/app.c,4,2000,49.9376,2000,0,16000,0,0,0,1000,\"p = a[i] * b[i];\",\n"
                 ",,2,0.0499,1,64,8,64,0,0,0,,memset\n"
                 "/src/app.c,5,2,0.0499,1,1,8,8,0,0,0,\"memset(t, 0, 64);\",\n");
}

static void threads_and_memory(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    assert_table(profile, "threads",
                 "thread,calls,instructions,percent," COST "\n"
                 "1,1,4005,100.0000,2002,65,16016,72,1000,999,1000\n");
    /* 2,000, 64 and 3 of 2,067 */
    assert_table(profile, "memory",
                 "name," TRAFFIC "\nheap,2000,2000,0,96.7586,16000,0\n"
                 "globals,64,0,64,3.0963,0,64\nstack,3,2,1,0.1451,16,8\n");
    assert_table(profile, "globals",
                 "name,size," TRAFFIC ",module\nt,64,64,0,64,3.0963,0,64,/build/app\n");

    profile->has[PART_HEAP] = false;
    g_autofree char *csv = sample_table(profile, "csv", "memory");
    assert_contains(csv, "With --no-heap");
}

static void heap(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    g_autofree char *csv =
        sample_render(profile, "csv", (ReportOptions){.tables = TABLES("allocations"), .top = 1});
    assert_string_equal(csv, "id,size," TRAFFIC ",site,function,file,line,allocator,address\n"
                             "1,8000,1000,1000,0,48.3793,8000,0,app.c:12,main,/src/app.c,12,"
                             "malloc,0xffff800000010000\n");
    assert_table(profile, "sites",
                 "blocks,bytes," TRAFFIC ",reallocations,site,function,file,line\n"
                 "2,16000,2000,2000,0,96.7586,16000,0,0,app.c:12,main,/src/app.c,12\n"
                 "3,112,0,0,0,0.0000,0,0,2,libc.so.6+0x7700,,,\n");
    assert_table(profile, "sizes",
                 "min_size,max_size,blocks,bytes," TRAFFIC ",untouched_blocks\n"
                 "16,64,3,112,0,0,0,0.0000,0,0,3\n"
                 "4097,8192,2,16000,2000,2000,0,96.7586,16000,0,0\n");
    /* 16 + 32 + 64 bytes */
    assert_table(profile, "untouched",
                 "untouched_blocks,untouched_bytes,blocks,site,function,file,line\n"
                 "3,112,3,libc.so.6+0x7700,,,\n");
}

static void realloc_chains(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    /* 3 became 4 in place, and 4 moved to become 5. */
    assert_table(profile, "reallocs",
                 "first_id,last_id,reallocations,moves,first_size,last_size,loads,stores,"
                 "site,function,file,line\n3,5,2,1,16,64,0,0,libc.so.6+0x7700,,,\n");

    g_array_remove_index(profile->heap.allocations, 2);
    g_autofree char *csv = sample_table(profile, "csv", "reallocs");
    assert_contains(csv, "\n3,5,2,,,64,");
    assert_contains(csv, "only the 4 most accessed of 5 blocks");
}

static void annotation(void **state)
{
    g_autoptr(Profile) profile = sample_profile();
    g_autofree char *csv = sample_table(profile, "csv", "annotate");
    assert_true(g_str_has_prefix(csv, "function,module,count,loads,stores,taken_percent,offset,"
                                      "instruction,class,bytes_not_run_before,file,line,source\n"));
    assert_contains(csv, "\nproduct,/build/app,1000,0,0,99.9000,0x110f,jne 0x1102,branch,0,");
    /* jne ends at 0x110f + 2, which is 7 before 0x1118. */
    assert_contains(csv, "\nproduct,/build/app,1,0,1,,0x1118,call 0x9000,call,7,/src/app.c,5,");
    assert_true(g_str_has_suffix(csv, "\nmemset,/lib/libc.so.6,1,1,0,,0x9002,ret,return,0,,,\n"));
    assert_lacks(csv, "...");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summary),    cmocka_unit_test(counts_by_name),
        cmocka_unit_test(functions),  cmocka_unit_test(code_in_no_function_has_a_row),
        cmocka_unit_test(lines),      cmocka_unit_test(threads_and_memory),
        cmocka_unit_test(heap),       cmocka_unit_test(realloc_chains),
        cmocka_unit_test(annotation),
    };
    return cmocka_run_group_tests_name("tables", tests, NULL, NULL);
}
