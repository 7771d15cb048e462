/* The sample run. Its sums:
 *
 *   instructions  1 + 4 * 1000 + 1 + 1 in product, 1 + 1 in memset = 4,005
 *   loads         2 * 1000 + 2 returns = 2,002, of 8 bytes each = 16,016 bytes
 *   stores        1 call + 64 by rep stosb = 65, of 8 + 64 = 72 bytes
 *   branches      1,000, of which 999 taken; flops 1,000 */
#include "tests/unit/reports/sample.h"

#include "reports/schedule/accelerator.h"

#include "reports/profile/json/read.h"

#include <glib/gstdio.h>
#include <string.h>

enum { APP, LIBC };
enum { PRODUCT, MEMSET };

void sample_add_operation(ProfileInstruction *instruction, const char *op, const char *type,
                          uint64_t count)
{
    if (!instruction->operations)
        instruction->operations = g_array_new(false, false, sizeof(ProfileOperation));
    APPEND(instruction->operations, ProfileOperation, op, type, count);
}

static void add_code(Profile *profile)
{
    /* clang-format off */
    static const ProfileInstruction code[] = {
        {APP, PRODUCT, 0, 3, 0x1100, "31c0", "xor eax, eax", "xor", "move",
         .cost = {.instructions = 1}},
        {APP, PRODUCT, 0, 4, 0x1102, "f20f1004c7", "movsd xmm0, [rdi + rax*8]", "movsd", "move",
         .cost = {1000, .traffic = {1000, 0, 8000, 0}}},
        {APP, PRODUCT, 0, 4, 0x1107, "f20f5904c6", "mulsd xmm0, [rsi + rax*8]", "mulsd", "float",
         .cost = {1000, {1000, 0, 8000, 0}, .flops = 1000}},
        {APP, PRODUCT, 0, 3, 0x110c, "48ffc0", "inc rax", "inc", "integer",
         .cost = {.instructions = 1000}},
        {APP, PRODUCT, 0, 3, 0x110f, "75f1", "jne 0x1102", "jne", "branch",
         .cost = {1000, .branches = 1000, .branches_taken = 999}},
        {APP, PRODUCT, 0, 5, 0x1118, "e8e37e0000", "call 0x9000", "call", "call",
         .cost = {1, .traffic = {0, 1, 0, 8}}},
        {APP, PRODUCT, 0, 5, 0x111d, "c3", "ret", "ret", "return",
         .cost = {1, .traffic = {1, 0, 8, 0}}},
        {LIBC, MEMSET, PROFILE_NONE, 0, 0x9000, "f3aa", "rep stosb", "rep stosb", "string",
         .cost = {1, .traffic = {0, 64, 0, 64}}},
        {LIBC, MEMSET, PROFILE_NONE, 0, 0x9002, "c3", "ret", "ret", "return",
         .cost = {1, .traffic = {1, 0, 8, 0}}},
    };
    /* clang-format on */
    g_array_append_vals(profile->instructions, code, G_N_ELEMENTS(code));
    sample_add_operation(ROW(profile->instructions, ProfileInstruction, 2), "mul", "f64", 1000);
    sample_add_operation(ROW(profile->instructions, ProfileInstruction, 3), "add", "i64", 1000);

    APPEND(profile->modules, ProfileModule, "/build/app");
    APPEND(profile->modules, ProfileModule, "/lib/libc.so.6");
    GArray *lines = g_array_new(false, false, sizeof(ProfileSourceLine));
    APPEND(lines, ProfileSourceLine, 3, "\tfor (i = 0; i < n; i++)");
    APPEND(lines, ProfileSourceLine, 4, "\t\tp = a[i] * b[i];");
    APPEND(lines, ProfileSourceLine, 5, "\tmemset(t, 0, 64);");
    APPEND(profile->files, ProfileFile, "/src/app.c", lines);

    const Cost all = {4005, {2002, 65, 16016, 72}, 1000, 999, 1000};
    const Cost clearing = {2, .traffic = {1, 64, 8, 64}};
    APPEND(profile->functions, ProfileFunction, "product", APP, 0, 2, .inclusive = all, .calls = 1);
    APPEND(profile->functions, ProfileFunction, "memset", LIBC, PROFILE_NONE, 0,
           .inclusive = clearing, .calls = 1);
    APPEND(profile->jumps, ProfileJump, 4, 1, 999);
    APPEND(profile->call_edges, ProfileCall, 5, MEMSET, 1, clearing);
    APPEND(profile->threads, ProfileThread, 1, 1, all);
}

/* Blocks 1 and 2 are a[] and b[]. Block 3 grew into 4 and then, elsewhere, into 5: all unused. */
static void add_memory(Profile *profile)
{
    const Traffic none = {0}, array = {1000, 0, 8000, 0}, arrays = {2000, 0, 16000, 0};
    APPEND(profile->addresses.areas, ProfileArea, "stack", {2, 1, 16, 8});
    APPEND(profile->addresses.areas, ProfileArea, "heap", arrays);
    APPEND(profile->addresses.areas, ProfileArea, "globals", {0, 64, 0, 64});
    APPEND(profile->addresses.areas, ProfileArea, "other", none);
    APPEND(profile->addresses.globals, ProfileGlobal, "t", APP, 64, {0, 64, 0, 64});

    const ProfileFrame in_main = {"main", APP, 0, 12, 0x1200};
    const ProfileFrame unnamed = {NULL, LIBC, PROFILE_NONE, 0, 0x7700};
    const HeapBlockTotals used = {2, 16000, 0, 0, arrays}, unused = {3, 112, 3, 112, none};
    APPEND(profile->heap.sites, ProfileSite, in_main, used, 0);
    APPEND(profile->heap.sites, ProfileSite, unnamed, unused, 2);
    APPEND(profile->heap.size_classes, ProfileSizeClass, 16, 64, unused);
    APPEND(profile->heap.size_classes, ProfileSizeClass, 4097, 8192, used);
    GArray *frames = g_array_new(false, false, sizeof(ProfileFrame));
    g_array_append_val(frames, in_main);
    APPEND(profile->heap.stacks, ProfileStack, frames);
    profile->heap.totals = (HeapBlockTotals){5, 16112, 3, 112, arrays};
    profile->heap.peak_bytes = 16064;
    profile->heap.peak_blocks = 3;

    const ProfileAllocation blocks[] = {
        {1, 0xffff800000010000, 8000, "malloc", 0, 0, 1, 0, 0, 4005, false, false, array},
        {2, 0x20000, 8000, "malloc", 0, 0, 1, 0, 0, 4005, false, false, array},
        {3, 0x30000, 16, "malloc", 1, PROFILE_NONE, 1, 0, 1, 2, true, true, none},
        {4, 0x30000, 32, "realloc", 1, PROFILE_NONE, 1, 3, 2, 3, true, true, none},
        {5, 0x40000, 64, "realloc", 1, PROFILE_NONE, 1, 4, 3, 4005, true, false, none},
    };
    g_array_append_vals(profile->heap.allocations, blocks, G_N_ELEMENTS(blocks));
}

Profile *sample_profile(void)
{
    Profile *profile = profile_new();
    profile->engine = "step";
    profile->arch = "x86-64";
    profile->calls = 1;
    profile->has[PART_CALLS] = profile->has[PART_ADDRESSES] = profile->has[PART_HEAP] = true;
    profile->has[PART_CALL_DETAILS] = profile->has[PART_EACH_CALL] = true;
    profile->run.stepcount_version = "0.1.0";
    g_ptr_array_add(profile->run.command, (gpointer) "./app");
    g_ptr_array_add(profile->run.command, (gpointer) "two words");
    g_ptr_array_add(profile->run.functions, (gpointer) "product");
    add_code(profile);
    add_memory(profile);
    profile_derive(profile);
    return profile;
}

ProfileInstruction *sample_add_function(Profile *profile, const char *name, uint64_t count)
{
    uint32_t function = profile->functions->len, index = profile->instructions->len;
    APPEND(profile->functions, ProfileFunction, profile_string(profile, name), LIBC, PROFILE_NONE,
           .inclusive = {.instructions = count}, .calls = 1);
    APPEND(profile->instructions, ProfileInstruction, LIBC, function, PROFILE_NONE, 0,
           0x10000 + index, "90", "nop", "nop", "nop", .cost = {.instructions = count});
    return ROW(profile->instructions, ProfileInstruction, index);
}

char *sample_render(const Profile *profile, const char *format, ReportOptions options)
{
    options.format = report_format_find(format, NULL);
    assert_non_null(options.format);
    accelerators_prepare(&options.hardware, profile, NULL);
    G_GNUC_UNUSED g_autoptr(GPtrArray) accelerators = options.hardware.accelerators;
    GString *out = g_string_new(NULL);
    report_render(profile, &options, out);
    return g_string_free(out, false);
}

char *sample_table(const Profile *profile, const char *format, const char *table)
{
    return sample_render(profile, format, (ReportOptions){.tables = TABLES(table), .top = -1});
}

char *sample_screen(const Profile *profile, const char *format)
{
    return sample_render(profile, format, (ReportOptions){.top = -1, .width = 100});
}

Profile *sample_load(const char *text, size_t size, GError **error)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp("XXXXXX-profile.json", &path, NULL), NULL);
    assert_true(
        g_file_set_contents_full(path, text, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    Profile *profile = profile_load(path, error);
    g_unlink(path);
    return profile;
}

void sample_remove_directory(const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_remove(file);
    }
    assert_int_equal(g_rmdir(path), 0);
}

void check_contains(const char *text, const char *part, bool expected, const char *file, int line)
{
    if ((strstr(text, part) != NULL) != expected)
        fail_msg("%s:%d: '%s' is %s in:\n%s", file, line, part, expected ? "not" : "unwanted",
                 text);
}
